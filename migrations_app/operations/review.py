"""A sensor's assignee, stage, rationale and comments."""

from django.contrib.auth.models import User

from advisor.limits import Refused
from migrations_app.models import Approval, Change, Comment, Sensor, Stage
from migrations_app.operations import approvals
from migrations_app.operations.answers import check_seen
from migrations_app.operations.history import diff_of
from migrations_app.operations.results import work_for
from migrations_app.operations.writes import editing


def review(
    sensor: Sensor, by: User, *, stage: Stage, assignee: User | None, rationale: str, seen: int | None = None
) -> None:
    project = sensor.plan.project
    with editing(project):
        check_seen(sensor, seen)
        notes = []
        if assignee != sensor.assignee:
            if assignee and not project.memberships.filter(user=assignee).exists():
                raise Refused(f"{assignee} is not a member of this project.")
            notes.append(f"Assigned to {assignee or 'nobody'}.")
        if rationale != sensor.rationale:
            notes.append(f"Rationale: {rationale}" if rationale else "Rationale removed.")
        if stage != sensor.stage:
            notes.insert(0, f"Stage: {Stage(sensor.stage).label} → {stage.label}.")
            _enter_stage(sensor, stage, by)
        if notes:
            sensor.assignee, sensor.rationale = assignee, rationale
            sensor.version += 1
            sensor.edited_in = ""
            sensor.save(update_fields=["stage", "assignee", "rationale", "version", "edited_in"])
            Change.objects.create(sensor=sensor, by=by, kind=Change.Kind.REVIEW, summary=" ".join(notes), diff="")


def _enter_stage(sensor: Sensor, stage: Stage, by: User) -> None:
    sensor.stage = stage
    approval = Approval.objects.filter(sensor=sensor)
    if stage == Stage.APPROVED and not approval.exists():
        if sensor.stored_dag_id is None:
            raise Refused("This sensor is no longer in the source, so there is no code to approve.")
        approvals.freeze(work_for(sensor), sensor, by)
    elif not sensor.may_be_frozen and approval.delete()[0] and sensor.stored_dag_id:
        approvals.refill([work_for(sensor)])


def newer_diff(sensor: Sensor) -> str:
    """From the approved flow to the one that today's engine writes."""
    approval = Approval.objects.filter(sensor=sensor).first()
    if approval is None or sensor.stored_dag_id is None:
        return ""
    return diff_of(approval.result.flow, work_for(sensor).flow)


def take_newer_result(sensor: Sensor, by: User, seen: int | None = None) -> None:
    """Lets today's engine write the sensor's flow. What it writes differently must be approved again."""
    with editing(sensor.plan.project):
        check_seen(sensor, seen)
        if sensor.stored_dag_id:
            approvals.reassess([work_for(sensor)], by, "a newer result was taken", {sensor.pk})
            check_seen(sensor, None)


def comment(sensor: Sensor, by: User, text: str) -> None:
    Comment.objects.create(sensor=sensor, by=by, text=text)
