"""What follows from a person's answer. Both sides are handed it at once; tests/flows/ gives it on a real server."""

from tests.conformance.case import Case, dag

IMPORTS = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import (
    ApprovalOperator, HITLBranchOperator, HITLEntryOperator, HITLOperator,
)
from airflow.sdk import Param, task
"""
STUBS = """
from datetime import UTC, datetime

def execute(self, context):
    record(f"{self.subject} {self.body or ''}")
    now = datetime.now(UTC).replace(microsecond=0)
    event = {"chosen_options": chosen, "params_input": inputs, "responded_at": now, "responded_by_user": None}
    return self.execute_complete(context, event)

def pause(wait_for_input, **_):
    record(wait_for_input._description.replace("**", "").replace("\\n\\n", " "))
    given = {"params_input": inputs} if inputs else {}
    return wait_for_input(choice=chosen if len(chosen) > 1 else chosen[0], **given)

if side == "airflow":
    patch("airflow.providers.standard.operators.hitl.HITLOperator.execute", execute)
else:
    patch("prefect.flow_runs.pause_flow_run", pause)
"""
AROUND = """
    @task
    def count():
        return 7

    @task
    def publish(response):
        return [response["chosen_options"], response["params_input"]]

    wait = OPERATOR
    count() >> wait >> EmptyOperator(task_id="hold")
    publish(wait.output) >> EmptyOperator(task_id="tidy", trigger_rule="none_failed")
"""


def case(name, operator, arguments, chosen, states, inputs=None, **dag_arguments):
    made = f'{operator}(task_id="wait", subject="Publish {{{{ ds }}}}?", {arguments})'
    return Case(
        name,
        dag(AROUND.replace("OPERATOR", made), IMPORTS, **dag_arguments),
        dict(zip(("wait", "publish", "hold", "tidy"), states.split(), strict=True)),
        proves=(operator,),
        versions=("3",),
        status="review" if operator == "HITLBranchOperator" else "ready",  # `publish` reads what a branch passes on
        stubs=f"chosen, inputs = {chosen!r}, {inputs or {}!r}\n{STUBS}",
    )


ALL_RAN = "success success success success"
FAILED = "failed upstream_failed upstream_failed upstream_failed"
CASES = [
    case("approved", "ApprovalOperator", "body=\"{{ ti.xcom_pull(task_ids='count') }} rows\"", ["Approve"], ALL_RAN),
    case("reject-skips-children", "ApprovalOperator", "", ["Reject"], "success skipped skipped success"),
    case(
        "reject-skips-everything",
        "ApprovalOperator",
        "ignore_downstream_trigger_rules=True",
        ["Reject"],
        "success skipped skipped skipped",
    ),
    case("fail-on-reject", "ApprovalOperator", "fail_on_reject=True", ["Reject"], FAILED),
    case(
        "no-soft-fail", "ApprovalOperator", "fail_on_reject=True", ["Reject"], FAILED, default_args={"soft_fail": True}
    ),
    case("one-option", "HITLOperator", 'options=["a", "b"]', ["b"], ALL_RAN),
    case("several-options", "HITLOperator", 'options=["a", "b", "c"], multiple=True', ["a", "c"], ALL_RAN),
    case("entry", "HITLEntryOperator", 'params={"rate": Param(1.5, type="number")}', ["OK"], ALL_RAN, {"rate": 2.5}),
    case("branch", "HITLBranchOperator", 'options=["publish", "hold"]', ["hold"], "success skipped success success"),
    case(
        "branch-by-mapping",
        "HITLBranchOperator",
        'options=["Wait", "hold"], options_mapping={"Wait": "hold"}',
        ["Wait"],
        "success skipped success success",
    ),
]
