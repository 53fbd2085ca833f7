"""Success and failure callbacks. Each one calls the server, so both sides must send the same, equally often."""

from advisor.model import Answers
from tests.conformance.case import Case, dag
from tests.conformance.cases import whole_flow

IMPORTS = (
    whole_flow.IMPORTS
    + """
from urllib.parse import quote

def tell(word, context):
    ti = context["task_instance"]
    visit(quote(f"{word} {context['dag'].dag_id} {ti.task_id} {context['ds']} {context['logical_date'].isoformat()}"))

def failed(context):
    tell("failed", context)

def succeeded(context):
    tell("succeeded", context)

def explain(context):
    visit(quote(f"{Variable.get('region')} {context['exception']!r}"))

def identify(context):
    visit(quote(f"{context['dag_run'].run_id} {hasattr(context['dag_run'], 'start_date')}"))

def count_siblings(context):
    visit(len(context["dag"].task_ids))

def conclude(context):
    visit(quote(f"{context['dag_run'].dag_id} {context['ds']} {context['reason']}"))

def broken(context):
    raise ValueError("no webhook")
"""
)
BOTH = '{"on_failure_callback": failed, "on_success_callback": succeeded}'
PARKED = Answers(pattern="reschedule")
# The suite does not run Airflow 3's DAG processor, which is what calls a DAG's own callbacks.
OF_THE_DAG = {
    "dag_arguments": {"on_failure_callback": "conclude", "on_success_callback": "conclude"},
    "versions": ("2",),
}


def case(name, body, expect, defaults=BOTH, dag_arguments=(), **fields):
    source = dag(body, IMPORTS, schedule='"0 6 * * *"', default_args=defaults, **dict(dag_arguments))
    return Case(name, source, expect, whole_flow.given, **fields)


CASES = [
    case("success", 'sensor("late") >> work("load")', "success"),
    case("success-parked", 'sensor("late", mode="reschedule") >> work("load")', "success", answers=PARKED),
    case("timeout", 'sensor("never")', "failed"),
    case("timeout-parked", 'sensor("never", mode="reschedule")', "failed", answers=PARKED),
    case("not-for-upstream-failures", 'sensor("never") >> [work("load"), work("mail")]', "failed"),
    case("skips", 'sensor("never", soft_fail=True) >> work("load")', "skipped"),
    case("not-for-a-retry", 'sensor("flaky", retries=1)', "success"),
    case(
        "once-after-retries",
        'sensor("met") >> BashOperator(task_id="job", bash_command="false", retries=2)',
        {"job": "failed"},
    ),
    case("several", 'sensor("never", on_failure_callback=[broken, failed, succeeded])', "failed"),
    case("switched-off", 'sensor("never", on_failure_callback=None)', "failed"),
    case("lambda", 'sensor("met", on_success_callback=lambda context: visit(context["ds_nodash"]))', "success"),
    case(
        "exception",
        'sensor("met") >> PythonOperator(task_id="job", python_callable=broken, op_args=[1])',
        {"job": "failed"},
        '{"on_failure_callback": explain}',
    ),
    case("dag-succeeds", 'sensor("late") >> work("load")', "success", **OF_THE_DAG),
    case("dag-fails", 'sensor("never") >> work("load")', "failed", **OF_THE_DAG),
    case("dag-skips", 'sensor("never", soft_fail=True)', "skipped", **OF_THE_DAG),
    case("run-id", 'sensor("met", on_success_callback=identify)', "success", status="review", says="run_id"),
    case(
        "beyond-a-hook",
        'sensor("never", on_failure_callback=count_siblings)',
        "failed",
        status="review",
        differs="is not called: it reads `task_ids`",
    ),
]
