"""Differences that come from a sensor's place in its flow rather than from its own arguments."""

from advisor.model import Finding
from advisor.values import UNKNOWN, known
from advisor.writing.functions import DATE_NAMES, TaskFunction
from advisor.writing.plan import Plan
from advisor.writing.slas import sla_of


def flow_findings(plan: Plan, function: TaskFunction) -> list[Finding]:
    if (sensor := plan.sensors.get(function.key)) is None:
        return []
    task, arguments = function.call.task, plan.dag.arguments
    company = plan.company[function.key]
    found = []

    def review(message: str, dag_line: int | None = None) -> None:
        found.append(Finding("review", message, dag_line or task.line, plan.dag.file if dag_line else None))

    if company.held_up:
        review("A suspended run does nothing else, so this step is held up while another one waits for its answer.")
    limit = arguments.get("dagrun_timeout")
    if limit and known(limit) is not None and (company.leaves or known(limit) is UNKNOWN):
        review("`dagrun_timeout` is not applied to this flow. The sensor's own timeout still is.", limit.line)
    if (limit := arguments.get("max_active_runs")) and known(limit) is UNKNOWN:
        review("`max_active_runs` could not be read. Set `concurrency_limit` in prefect.yaml.", limit.line)
    for name in ("fail_stop", "fail_fast"):
        if (stops := arguments.get(name)) and known(stops):
            review(f"`{name}` is not applied: this wait goes on when another task fails.", stops.line)
    if sensor.decision.event_form == "start" and plan.schedule.ticks and "sla" in task.arguments:
        review("Only scheduled runs are watched for an SLA, and events start this flow.")
    if sla_of(function.call) and (callback := arguments.get("sla_miss_callback")) and known(callback) is not None:
        review("`sla_miss_callback` is not called. The SLA's automation sends a notification.", callback.line)
    for name, fate in plan.own.call.fates.items():
        message = fate.note if fate.outcome == "manual" else f"`{name}` is a hook of the whole flow."
        found.append(Finding("info", f"The DAG's own {message}", fate.line, fate.file or plan.dag.file))
    by_arrival = sensor.decision.event_form == "start" and sensor.event.kind != "upstream"
    if by_arrival and not plan.schedule.ticks and DATE_NAMES.intersection(function.parameters):
        review("A run that an event starts is dated by the day of its arrival, in UTC, and a day's work is done once.")
    if task.only_if:
        review(
            f"The flow tests `{task.only_if.source or task.only_if.code}` as it runs. Check the order around this task."
        )
    if sensor.decision.event_form == "wake" and not plan.schedule.exists:
        found.append(
            Finding("info", "The event only wakes a run that is waiting. Something else has to start it.", task.line)
        )
    if plan.schedule.data_intervals and {"data_interval_start", "data_interval_end"}.intersection(function.parameters):
        message = "A run that is given a tick as its `logical_date` is a backfill: its data interval starts there."
        found.append(Finding("info", message, task.line))
    for key in sorted(key for key in function.call.pulls if key in plan.tasks):
        if "skips" in plan.function(key).settings and key not in plan.sensors and not plan.target.airflow_before(3):
            review(f"Airflow 3 lost the result of `{key}` whenever that task skipped another. Here it is passed on.")
        if plan.function(key).placeholder:
            found.append(
                Finding("info", f"This reads the result of `{key}`, which has to be filled in first.", task.line)
            )
    if missing := sorted(key for key in function.call.pulls if key not in plan.tasks):
        review(f"This reads the result of `{missing[0]}`, which is not in the source. Add that task, or it gets None.")
    return found
