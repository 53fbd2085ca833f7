"""Flow and file names are settled over the whole project, so that a page shows what the export will hold."""

from django.contrib.auth.models import User

from advisor.convert import flow_names
from advisor.model import Dag
from migrations_app.models import Project, Sensor, StoredDag
from migrations_app.operations.approvals import reassess
from migrations_app.operations.results import dags_of, work_on
from migrations_app.operations.writes import update_rows


def name_flows(project: Project, by: User | None) -> None:
    """Where two DAGs want one name, the older plan's gets it."""
    live = StoredDag.objects.filter(plan__project=project, plan__deleted_at=None)
    rows = list(live.defer("json").order_by("plan__created_at", "key"))
    rows.sort(key=lambda row: not row.dag_id)
    names = flow_names(Dag(f"{rank:09}", row.wanted_name, "", 0, ()) for rank, row in enumerate(rows))
    renamed = []
    for rank, row in enumerate(rows):
        if (name := names[f"{rank:09}"]) != (row.flow_name, row.filename):
            row.flow_name, row.filename = name
            renamed.append(row)
    update_rows(renamed, ["flow_name", "filename"])
    approved = Sensor.objects.filter(stored_dag__in=renamed, approval__isnull=False)
    if approved.exists():
        reassess(work_on(project, dags_of(approved)), by, "its flow was renamed")
