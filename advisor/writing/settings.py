"""The arguments that every Airflow task takes."""

from advisor.durations import in_words
from advisor.lifting import index
from advisor.schedules import end_of
from advisor.sensors.call import Call, called
from advisor.values import UNKNOWN, known
from advisor.writing.callbacks import callback_hooks
from advisor.writing.functions import run_time_names
from advisor.writing.slas import sla_hooks

NO_MEANING = {
    "It only labels the task in Airflow's pages.": "owner doc doc_md doc_json doc_yaml doc_rst task_display_name "
    "map_index_template inlets ui_color description",
    "Prefect places whole runs, by work pool and queue, not single tasks.": "pool pool_slots queue priority_weight "
    "weight_rule executor executor_config resources max_active_tis_per_dagrun",
    "In Prefect, mail is an automation on failed runs, not a setting of each task.": "email email_on_failure "
    "email_on_retry",
    "Airflow's own bookkeeping.": "start_date do_xcom_push xcom_push provide_context show_return_value_in_logs "
    "logger_name allow_nested_operators ignore_first_depends_on_past templates_exts start_from_trigger trigger_kwargs",
    "The templates that read it are now plain Python.": "params",
}
NOT_CARRIED = {
    "`{}` is not called. Attach it to the task as a hook, or use an automation.": (
        "on_failure_callback on_success_callback on_retry_callback on_execute_callback on_skipped_callback "
        "pre_execute post_execute"
    ),
    "`{}` is not enforced: this run does not look at the one before it.": "depends_on_past wait_for_downstream "
    "wait_for_past_depends_before_skipping",
    "`{}` is not enforced. A global concurrency limit does this in Prefect.": "max_active_tis_per_dag task_concurrency",
    "`{}` is not watched. A proactive automation does this in Prefect.": "sla",
    "`{}` is not applied.": "end_date run_as_user",
    "`{}` emits no event. Emit one here for the flows that this asset started.": "outlets",
}
REASONS = {name: why for why, names in NO_MEANING.items() for name in names.split()}
DIFFERENCES = {name: why.format(name) for why, names in NOT_CARRIED.items() for name in names.split()}
IDLE = {"retries", "retry_delay", "retry_exponential_backoff", "max_retry_delay", "max_wait", "multiple_outputs"}
OLD_RULES = {"none_failed_or_skipped": "none_failed_min_one_success", "dummy": "always"}


def fixed(call: Call, name: str) -> bool:
    """Whether an argument is settled when the file loads, as a decorator needs."""
    value = call.value(name)
    return value is None or not run_time_names(call, set(value.names))


def retry_options(call: Call) -> list[str]:
    """Options of @task that retry errors as Airflow did."""
    if not has_retries(call):
        return []
    if not all(fixed(call, name) for name in ("retries", "retry_delay")):
        call.review("The number of retries is known only inside the run, so it is not applied.", "retries")
        return []
    code, delay = call.duration("retry_delay", 300)
    seconds = f"{code}.total_seconds()" if delay is None else f"{delay:.15g}"
    retries = call.known("retries")
    if delay and isinstance(retries, int) and call.known("retry_exponential_backoff") not in (None, False, 0):
        ceiling = call.duration("max_retry_delay", 86400)[1] or 86400
        seconds = repr([min(delay * 2**count, ceiling) for count in range(min(retries, 50))])
    return [f"retries={call.code('retries')}", f"retry_delay_seconds={seconds}", "retry_condition_fn=unless_fatal"]


def has_retries(call: Call) -> bool:
    return call.known("retries") not in (None, 0)


def time_limit(call: Call) -> list[str]:
    if not call.value("execution_timeout") or not fixed(call, "execution_timeout"):
        return []
    code, seconds = call.duration("execution_timeout", 0)
    if seconds is not None:
        call.changed("execution_timeout", f"Each try is cut off after {in_words(seconds)}, and may be retried.")
    return [f"timeout_seconds={code}.total_seconds()" if seconds is None else f"timeout_seconds={seconds:.15g}"]


def task_decorator(call: Call, *options: str, can_skip: bool = False) -> str:
    call.changed("task_id", "The task's name.")
    hooks = callback_hooks(call, "task_callback", can_skip=can_skip)
    hooks["on_completion"] = [*sla_hooks(call), *hooks.get("on_completion", ())]
    return called("task", f"name={call.task.key!r}", *options, *hook_options(hooks), "cache_policy=NO_CACHE")


def hook_options(hooks: dict[str, list[str]]) -> list[str]:
    return [f"{option}=[{', '.join(each)}]" for option, each in hooks.items() if each]


def graph_settings(call: Call) -> dict[str, str]:
    """Keywords for Graph.add."""
    rule = call.known("trigger_rule", "all_success")
    rule = OLD_RULES.get(rule, rule) if isinstance(rule, str) else rule
    if rule == "all_done_setup_success":
        call.review("A teardown runs when its upstreams are done, even if its setup failed.", "trigger_rule")
        return {"rule": "all_done"} | ({} if call.flag("on_failure_fail_dagrun") else {"teardown": "True"})
    if not isinstance(rule, str) or (rule_piece := index()[0].get(rule)) is None or rule_piece.order[0] != "rules.py":
        call.manual("The trigger rule is not one that the source settles or that Airflow knows.", "trigger_rule")
        return {}
    return {} if rule == "all_success" else {"rule": rule}


def could_not_apply(call: Call, name: str) -> bool:
    """Whether Airflow had no occasion to act on this argument."""
    dag, target = call.around.dag, call.around.target
    if name == "sla":  # Airflow 2 watched only scheduled runs, and 3 has no SLAs
        return bool(target.airflow and not target.airflow_before(3)) or not (dag.bare or call.around.schedule.exists)
    if name == "max_active_tis_per_dag" and not any(repeat.mapped for repeat in call.task.repeats):
        runs, limit = known(given) if (given := dag.arguments.get("max_active_runs")) else None, call.peek(name)
        return isinstance(runs, int) and isinstance(limit, int) and 0 < runs <= limit
    return False


def account_for_the_rest(call: Call) -> None:
    """Give a fate to each argument that no rule took."""
    for name, value in call.task.arguments.items():
        if name in call.fates:
            continue
        is_off = (known(value) is not UNKNOWN and not known(value)) or could_not_apply(call, name)
        if name == "end_date" and (end := end_of(value)) and end == call.around.schedule.end:
            call.changed(name, "A run for a later date ends at once.")
        elif name in REASONS:
            call.dropped(name, REASONS[name])
        elif name in DIFFERENCES and not is_off:
            call.review(DIFFERENCES[name], name)
            call.account(name, "manual", DIFFERENCES[name])
        elif name in DIFFERENCES or name in IDLE or value.code == "None":
            call.dropped(name, "It had no effect here.")
        elif not value.inherited:  # Airflow, too, ignores default_args that a task does not take
            call.manual(f"`{name}` is not an argument of {call.task.base} that is known here.", name)
    if call.value("email") and known(call.task.arguments.get("email_on_failure", call.task.arguments["email"])):
        call.info("Airflow mailed on failure. In Prefect, add one automation that notifies on failed runs.", "email")
