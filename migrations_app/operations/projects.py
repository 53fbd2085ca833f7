"""Projects and their plans: making, saving, settings, renaming, deleting."""

import re
from typing import Any
from urllib.parse import urlsplit

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from advisor.limits import Refused
from advisor.model import Target
from migrations_app.estate.models import follow_draft
from migrations_app.models import Change, Plan, Project, Role
from migrations_app.operations.ahead import look_ahead
from migrations_app.operations.approvals import reassess, refill
from migrations_app.operations.history import differences, made_from
from migrations_app.operations.naming import name_flows
from migrations_app.operations.results import work_on
from migrations_app.operations.storing import reassess_dependants
from migrations_app.operations.uploads import reload
from migrations_app.operations.writes import Conflict, editing, insert_rows, update_rows

SETTINGS = {
    "prefect": "Prefect",
    "airflow": "Airflow version",
    "data_intervals": "Airflow 2 dates",
    "work_pool": "Work pool",
    "repository": "Repository",
    "branch": "Branch",
}


def new_draft(browser: str) -> Project:
    """Unsaved until a plan is started in it."""
    return Project(name="Unsaved", browser=browser, expires_at=timezone.now() + settings.DRAFT_LIFETIME)


@transaction.atomic
def create_project(name: str, owner: User, target: Target | None = None) -> Project:
    project = Project.objects.create(name=name, target_json=msgspec.to_builtins(checked(target or Target())))
    project.memberships.create(user=owner, role=Role.OWNER)
    return project


def save_as_project(plan: Plan, name: str, by: User) -> None:
    """The draft itself becomes the project, so its settings and every address stay."""
    project = plan.project
    with editing(project):
        if project.is_draft:
            project.name, project.browser, project.expires_at = name, "", None
            project.save()
            project.memberships.create(user=by, role=Role.OWNER)


def save_into(plan: Plan, project: Project, by: User) -> None:
    """Moves a draft's plan into a project, whose settings then hold for it."""
    draft = plan.project
    with editing(draft), editing(project):
        if not draft.is_draft:
            raise Conflict("This plan has been saved already.")
        if not project.plans.exists():  # an empty project takes the settings that it has left open
            project.target_json = {**draft.target_json, **project.target_json}
            project.save()
        Plan.objects.filter(pk=plan.pk).update(project=project)
        plan.project = project
        if not draft.plans.exists():
            follow_draft(draft, project)
            Project.objects.filter(pk=draft.pk).delete()
        reassess(work_on(project, plan.dags.all()), by, "its plan moved")
        _follow_plan(plan, by)


def checked(target: Target) -> Target:
    if target.airflow is not None and not re.fullmatch(r"[1-9](\.[0-9]{1,2}){0,2}", target.airflow):
        raise Refused("Write the Airflow version as 2, 2.9 or 3.")
    if not re.fullmatch(r"[^/%&<>{}\x00-\x1f]{1,200}", target.work_pool):
        raise Refused("A work pool needs a name of up to 200 characters, without / % & < > { or }.")
    for label, text in (("repository", target.repository), ("branch", target.branch)):
        if text is not None and not re.fullmatch(r"[^\s{}\x00-\x1f]{1,500}", text):
            raise Refused(f"The {label} cannot hold spaces or braces.")
    try:
        url = urlsplit(target.repository or "")
    except ValueError as error:
        raise Refused("The repository is not a valid URL.") from error
    if url.password or (url.username and url.scheme.startswith("http")):
        raise Refused("Leave credentials out of the repository URL: it is stored, and shown to everyone who can look.")
    return target


def change_settings(project: Project, changes: dict[str, Any], by: User | None, seen: int | None = None) -> None:
    """`changes` holds some of Target's fields. `seen` is the project's version that the caller was looking at."""
    if unknown := sorted(changes.keys() - SETTINGS.keys()):
        raise Refused(f"There is no setting named {unknown[0]!r}.")
    with editing(project):
        old = project.target
        try:
            new = checked(msgspec.convert({**project.target_json, **changes}, Target))
        except msgspec.ValidationError as error:
            raise Refused(f"That setting cannot be used: {error}.") from error
        if new == old:
            return
        if seen not in (None, project.version):
            raise Conflict("Someone changed the project's settings since you opened them. Your change was not saved.")
        works = work_on(project)
        before = {work.plan.pk: work.plan.target for work in works}
        project.target_json = msgspec.to_builtins(new)
        project.version += 1
        project.save()
        works = [work for work in works if work.plan.target != before[work.plan.pk]]
        summary = differences(old, new, SETTINGS, unset="not set")
        rows, history = [], []
        for work in works:
            target = work.plan.target
            for sensor in work.sensors:
                sensor.version, sensor.edited_in = sensor.version + 1, ""
                rows.append(sensor)
                history.append(
                    Change(
                        sensor=sensor,
                        by=by,
                        kind=Change.Kind.SETTINGS,
                        summary=summary,
                        before=made_from(sensor, work.stored.digest, before[work.plan.pk]),
                        after=made_from(sensor, work.stored.digest, target),
                    )
                )
        update_rows(rows, ["version", "edited_in"])
        insert_rows(history)
        reassess(works, by, "the project's settings changed its code")
        look_ahead(project)


def rename(named: Project | Plan, name: str, was: str | None = None) -> None:
    """`was` is the name that the caller was looking at."""
    rows = type(named).objects.filter(pk=named.pk)
    if not (rows if was is None else rows.filter(name__in=[was, name])).update(name=name):
        raise Conflict(f"Someone renamed this to “{rows.get().name}” since you opened it. Your change was not saved.")
    named.name = name


def delete_project(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(deleted_at=timezone.now())


def restore_project(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(deleted_at=None)


def set_plan_deleted(plan: Plan, deleted: bool, by: User | None) -> None:
    with editing(plan.project):
        reload(plan)
        plan.deleted_at = timezone.now() if deleted else None
        if deleted:
            plan.deleted_under = plan.project.version
        plan.save(update_fields=["deleted_at", "deleted_under"])
        if not deleted:
            works = work_on(plan.project, plan.dags.all())
            if plan.deleted_under == plan.project.version:
                refill(works)
            else:
                reassess(works, by, "the project's settings changed its code")
        _follow_plan(plan, by)


def _follow_plan(plan: Plan, by: User | None) -> None:
    name_flows(plan.project, by)
    look_ahead(plan.project)
    reassess_dependants(plan.project, plan, set(plan.dags.values_list("dag_id", flat=True)), by)


def discard(plan: Plan) -> None:
    """Unsaved work goes at once and for good."""
    with editing(plan.project):
        if plan.project.is_draft:
            Plan.objects.filter(pk=plan.pk).delete()
