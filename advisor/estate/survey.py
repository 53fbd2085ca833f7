"""The few facts about each sensor that an overview of thousands needs, so that it need not load their DAGs."""

from typing import Literal

import msgspec

from advisor.estate.ranking import cut_off, runs_a_day
from advisor.model import Dag, Target, Task
from advisor.schedules import schedule_of
from advisor.values import known_start, seconds_of

STORES = {"S3KeySensor", "GCSObjectExistenceSensor", "GCSObjectsWithPrefixExistenceSensor"}
BUCKETS = ("bucket_name", "bucket", "container_name")


class Facts(msgspec.Struct, frozen=True, array_like=True, gc=False):
    runs_a_day: float
    cut_off: float | None
    system: str  # what it asks, where the source says: a bucket or a connection
    starts: Literal["", "upstream", "object"]  # what could start the flow in place of this wait
    upstream_unknown: bool  # it waits for a DAG whose id is worked out at run time


def survey(dag: Dag, target: Target) -> list[Facts]:
    """One for each of the DAG's sensors."""
    runs = runs_a_day(schedule_of(dag, target))
    roots = [task for task in dag.tasks if not task.upstream]
    # Starting later would hold up any other first task. Several events can start one flow only if each has a date.
    starts = {starter(task) for task in roots}
    gated = not dag.bare and (starts == {"upstream"} or len(roots) == 1)
    return [
        Facts(
            runs,
            cut_off(sensor),
            system_of(sensor),
            starter(sensor) if gated and not sensor.upstream else "",
            (upstream := sensor.arguments.get("external_dag_id")) is not None and not isinstance(upstream.data, str),
        )
        for sensor in dag.sensors
    ]


def starter(task: Task) -> Literal["", "upstream", "object"]:
    if task.repeats or task.only_if or (task.custom and {"poke", "execute"}.intersection(task.custom.methods)):
        return ""
    given = {name: value for name, value in task.arguments.items() if value.code != "None"}
    if "soft_fail" in given and given["soft_fail"].data is not False:
        return ""  # the run goes on without its input, which no event would announce
    if task.base in STORES:
        return "object"
    fixed_lag = "execution_delta" not in given or seconds_of(given["execution_delta"]) is not None
    return "upstream" if task.base == "ExternalTaskSensor" and fixed_lag and "execution_date_fn" not in given else ""


def system_of(sensor: Task) -> str:
    for name, value in sorted(sensor.arguments.items(), key=lambda pair: pair[0].endswith("conn_id")):
        start, whole = known_start(value.rendered or value)
        if name == "bucket_key" and start.count("/") > 2 and "://" in start:
            return start.split("/")[2]
        if whole and isinstance(value.data, str) and name.endswith((*BUCKETS, "conn_id")) and not value.inherited:
            return start
    return ""
