"""The approval and human-input operators: the run is suspended until someone fills in a form."""

import re
from dataclasses import replace

import msgspec

from advisor.sensors.call import Call, called
from advisor.sensors.context import task_name
from advisor.sensors.family import Check, Family
from advisor.sensors.results import review_if_read

# These are operators, so such default_args never reached them.
SENSORS_ONLY = ("poke_interval", "timeout", "mode", "deferrable", "soft_fail", "silent_fail", "never_fail")


def asking(call: Call, options: str, *preset: str) -> Check:
    kept = {name: v for name, v in call.task.arguments.items() if not (v.inherited and name in SENSORS_ONLY)}
    call.task = msgspec.structs.replace(call.task, arguments=kept)
    settings = call.keywords("body", "defaults", "multiple", "params")
    form = called("choice_form", call.required("subject"), options, *settings, *preset)
    limit = next((name for name in ("response_timeout", "execution_timeout") if call.value(name)), None)
    if limit == "response_timeout":
        call.dropped("execution_timeout", "It does not limit the wait for an answer.")
    report_differences(call, limit)
    return Check("response_to(answer)", "", gives="result", limit=limit, form=form)


def report_differences(call: Call, limit: str | None) -> None:
    dag = call.around.dag
    if call.task.repeats:
        call.manual("One form is asked for each round of a loop. Give each round's `ask` a key of its own.")
    if call.value("assigned_users"):
        call.review("Prefect cannot assign the answer: anyone who may resume the run can give it.", "assigned_users")
    if call.value("notifiers"):
        call.review("Nobody is notified. Add an automation on `prefect.flow-run.Suspended`.", "notifiers")
    if (params := call.value("params")) and re.search(r"\b(enum|min\w+|max\w+|pattern|format)=", params.source):
        call.review("The form checks each field's type, but not the other rules of its `Param`.", "params")
    if any("responded_by_user" in each.code for each in dag.definitions) or any(
        "responded_by_user" in value.source for task in dag.tasks for value in task.arguments.values()
    ):
        call.review("Prefect does not say who answered, so `responded_by_user` is None.")
    if call.peek("retries") and (limit or call.peek("fail_on_reject")):
        call.review("Airflow asked again after a rejection or a timeout. Here both are final.", "retries")
    if limit and has_default(call):
        call.review("With no answer in time, Airflow went on with the default. Prefect fails the run.", limit)
    elif limit and any("trigger_rule" in task.arguments for task in dag.tasks):
        call.review(
            "With no answer in time Prefect fails the whole run, so no task that follows a failure runs.", limit
        )


def has_default(call: Call) -> bool:
    return bool(call.value("defaults")) or (call.task.base == "HITLEntryOperator" and not call.value("options"))


def check_choice(call: Call) -> Check:
    return asking(call, call.required("options"))


def check_entry(call: Call) -> Check:
    if call.value("options"):
        return check_choice(call)
    return asking(call, '["OK"]', *([] if call.value("defaults") else ['defaults="OK"']))


def check_branch(call: Call) -> Check:
    mapping = [call.code("options_mapping")] if call.value("options_mapping") else []
    test = called("follow_choice", "xcom", task_name(call), "answer", *mapping)
    review_if_read(call, "Airflow passed on the chosen tasks if it skipped none. This passes on nothing.")
    return replace(check_choice(call), test=test, gives="nothing", after="branches_not_followed(graph.xcom)")


def check_approval(call: Call) -> Check:
    check, everything = asking(call, '["Approve", "Reject"]'), call.flag("ignore_downstream_trigger_rules")
    if call.flag("fail_on_reject"):
        return replace(check, test="if_approved(answer, fail_on_reject=True)")
    if not any(call.task.key in task.upstream for task in call.around.dag.tasks):
        call.info("A rejection does not fail this step, and no task follows it. Test `chosen_options` in its result.")
        return check
    return replace(check, test="if_approved(answer)", after="all_below_if_false" if everything else "children_if_false")


EXAMPLES = {
    "ApprovalOperator": (check_approval, 'task_id="signed_off", subject="Publish the new prices?"'),
    "HITLOperator": (check_choice, 'task_id="region", subject="Where to first?", options=["Europe", "Asia"]'),
    "HITLEntryOperator": (check_entry, 'task_id="rate", subject="Enter the rate", params={"rate": 1.0}'),
    "HITLBranchOperator": (check_branch, 'task_id="route", subject="What next?", options=["publish", "hold"]'),
}
HUMAN_INPUT = tuple(
    Family(name, check, f"{name}({arguments})\n", templated=("subject", "body"), human=True)
    for name, (check, arguments) in EXAMPLES.items()
)
