"""The export of a project, a plan or one DAG: the same bytes for the same input."""

import io
import zipfile
from collections.abc import Mapping

import msgspec
from django.db.models import QuerySet

from advisor.writing.export import export
from migrations_app.models import Plan, Project, StoredDag, Upload
from migrations_app.operations.approvals import approvals_in
from migrations_app.operations.results import work_on


def export_files(project: Project, dags: QuerySet[StoredDag] | None = None) -> dict[str, str]:
    """Of these DAGs, or of all the project's. A DAG with an approved sensor comes as it was approved."""
    works = work_on(project, dags)
    modules: dict[str, str] = {}
    for plan in dict.fromkeys(work.plan for work in works):
        modules |= modules_of(plan)
    approvals, frozen, keys = approvals_in(works), {}, set[str]()
    for work in works:
        if work.stored.dag.key in keys:  # a key is distinct only within its plan
            work.stored.dag = msgspec.structs.replace(work.stored.dag, key=f"{work.stored.dag.key} {len(keys)}")
        keys.add(work.stored.dag.key)
        if approval := next((approvals[sensor.pk] for sensor in work.sensors if sensor.pk in approvals), None):
            frozen[work.stored.dag.key] = approval.result.flow
    return export([work.conversion for work in works], modules, frozen)


def modules_of(plan: Plan) -> dict[str, str]:
    stored = Upload.objects.values_list("modules", flat=True).get(plan=plan, version=plan.version)
    return msgspec.json.decode(stored, type=dict[str, str])


def zipped(files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in sorted(files.items()):
            entry = zipfile.ZipInfo(path)  # dated 1980, whenever it is made
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
