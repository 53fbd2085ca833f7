"""Sensors in their DAG: order, skips, branches, values and the tasks around them."""

from advisor.model import Answers
from tests.conformance.case import Case, Run, dag

IMPORTS = """
from urllib.request import urlopen

from airflow.decorators import task, task_group
from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.models import Variable
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator, get_current_context
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.base import PokeReturnValue
from airflow.utils.task_group import TaskGroup
from airflow.utils.trigger_rule import TriggerRule

def visit(name):
    urlopen(f"<WEB>/work?{name}").close()
    return name

def work(name, **settings):
    return PythonOperator(task_id=name, python_callable=visit, op_args=[name], **settings)

def sensor(endpoint, name="wait", **settings):
    return HttpSensor(task_id=name, endpoint=endpoint, poke_interval=60, timeout=180, **settings)
"""
PARKED = Answers(pattern="reschedule")


def given(world):
    """Each piece of work calls the server, so work that is repeated or cut off shows in the requests."""
    for path in ("/work", "/met"):
        world.web.reply(path, 200)
    world.web.reply("/late", 404, 404, 200)
    world.web.reply("/later", 404, 404, 404, 200)
    world.web.reply("/flaky", 500, 200)
    world.variables.update(region="north", limits='{"rows": 5}')


def case(name, body, expect="success", dag_arguments=(), **fields):
    return Case(name, dag(body, IMPORTS, **dict(dag_arguments)), expect, given, **fields)


def in_both_patterns(name, body, expect="success"):
    yield case(f"{name}-polled", body.replace("MODE", '"poke"'), expect)
    yield case(f"{name}-parked", body.replace("MODE", '"reschedule"'), expect, answers=PARKED)


def python(name, definition, expect="success", arguments="", **fields):
    body = (
        f'{definition}\nsensor("met") >> PythonOperator(task_id="job", python_callable=job, {arguments}) >> work("end")'
    )
    return case(f"python-{name}", body, {"job": expect}, **fields)


def bash(name, arguments, expect="success"):
    return case(
        f"bash-{name}", f'sensor("met") >> BashOperator(task_id="job", {arguments}) >> work("end")', {"job": expect}
    )


def branch(name, chosen, expect):
    body = f"""
        choose = BranchPythonOperator(task_id="choose", python_callable=lambda: {chosen})
        join = work("join", trigger_rule=TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS)
        choose >> sensor("late") >> work("load") >> join
        choose >> work("other") >> join
    """
    return case(f"branch-{name}", body, expect)


def short_circuit(name, arguments, expect):
    body = f"""
        gate = ShortCircuitOperator(task_id="gate", {arguments})
        gate >> sensor("met") >> work("load") >> work("tidy", trigger_rule="all_done")
    """
    return case(f"short-circuit-{name}", body, expect)


READS_THE_BRANCH = """
choose = BranchPythonOperator(task_id="choose", python_callable=lambda: ["wait", "met"])
choose >> [sensor("{{ (ti.xcom_pull(task_ids='choose') or ['never'])[-1] }}"), work("met"), work("other")]
"""

CASES = [
    case(
        "sla-changes-no-outcome",
        'sensor("never", soft_fail=True) >> work("load")',
        "skipped",
        {"schedule": '"0 6 * * *"', "default_args": '{"sla": timedelta(minutes=1)}'},
    ),
    *in_both_patterns("chain", 'work("first") >> sensor("late", mode=MODE) >> work("last")'),
    *in_both_patterns("chain-fails", 'work("first") >> sensor("never", mode=MODE) >> work("last")', "failed"),
    *in_both_patterns("chain-skips", 'sensor("never", soft_fail=True, mode=MODE) >> work("a") >> work("b")', "skipped"),
    *in_both_patterns("own-deadlines", 'sensor("later", "first", mode=MODE) >> sensor("never", mode=MODE)', "failed"),
    *in_both_patterns("side-by-side", '[sensor("late", mode=MODE), sensor("later", "b", mode=MODE)] >> work("both")'),
    *in_both_patterns(
        "independent-branches",
        'sensor("never", mode=MODE) >> work("a")\nsensor("late", "other", mode=MODE) >> work("b")\nwork("c")',
        {"wait": "failed", "a": "upstream_failed", "b": "success"},
    ),
    *in_both_patterns(
        "value-outlives-the-wait",
        """
        @task
        def batch():
            return {"id": visit("batch"), "parts": [1, 2]}

        @task
        def load(found):
            return found["parts"]

        found = batch()
        found >> sensor("late", mode=MODE) >> load(found)
        """,
    ),
    *in_both_patterns(
        "date-outlives-the-wait",
        """
        @task
        def cutoff(logical_date):
            return {"at": logical_date.add(hours=1)}

        @task
        def load(found):
            return found["at"].add(days=1).isoformat()

        found = cutoff()
        found >> sensor("late", mode=MODE) >> load(found)
        """,
    ),
    case(
        "teardown",
        'work("open").as_setup() >> sensor("never") >> work("close").as_teardown()',
        {"close": "success"},
    ),
    case("parked-beside-polled", '[sensor("late"), sensor("later", "b", mode="reschedule")] >> work("both")'),
    case("first-of-two", '[sensor("late"), sensor("never", "b")] >> work("either", trigger_rule="one_success")'),
    case("sensor-with-a-rule", 'sensor("never", "a") >> sensor("late", trigger_rule="all_done")'),
    case("tidy-up-hides-a-failure", 'sensor("never") >> work("tidy", trigger_rule="all_done")', "failed"),
    case(
        "rule-in-default-args",
        'sensor("never") >> work("b")',
        {"b": "success"},
        {"default_args": '{"trigger_rule": "all_done"}'},
    ),
    case("empty-tasks", 'EmptyOperator(task_id="start") >> sensor("late") >> EmptyOperator(task_id="end")'),
    case(
        "empty-task-is-skipped", 'sensor("never", soft_fail=True) >> EmptyOperator(task_id="end")', {"end": "skipped"}
    ),
    case("chain-function", 'chain(work("a"), [sensor("late"), work("b")], [work("c"), work("d")], work("e"))'),
    case("set-upstream", 'last = work("last")\nlast.set_upstream(sensor("never"))\nlast << work("first")', "failed"),
    case(
        "loop",
        'for name in ["met", "late", "never"]:\n    sensor(name, name) >> work(f"load_{name}")',
        {"late": "success"},
    ),
    case(
        "group-default-args",
        """
        with TaskGroup("inputs", default_args={"soft_fail": True}) as inputs:
            sensor("never") >> work("load")
        work("first") >> inputs >> work("last", trigger_rule="none_failed")
        """,
        {"inputs.wait": "skipped", "last": "success"},
    ),
    case(
        "decorated-group",
        """
        @task_group
        def inputs(endpoint):
            sensor(endpoint) >> work("load")

        inputs("met") >> inputs("late")
        """,
        {"inputs.wait": "success", "inputs__1.wait": "success"},
    ),
    branch("to-the-sensor", '"wait"', {"wait": "success", "other": "skipped", "join": "success"}),
    branch("past-the-sensor", '"other"', {"wait": "skipped", "load": "skipped", "join": "success"}),
    branch("to-both", '["wait", "other"]', {"wait": "success", "other": "success"}),
    branch("to-neither", "None", {"wait": "skipped", "join": "skipped"}),
    branch("to-no-such-task", '"gone"', {"choose": "failed", "wait": "upstream_failed"}),
    case(
        "branch-keeps-its-join",
        """
        @task.branch
        def choose():
            return "wait"

        chosen, join = choose(), work("join", trigger_rule="none_failed")
        chosen >> sensor("late") >> join
        chosen >> join
        """,
        {"join": "success"},
    ),
    case("branch-result-on-2", READS_THE_BRANCH, versions=("2",)),
    case("branch-result-on-3", READS_THE_BRANCH, "failed", versions=("3",), status="review", differs="lost the result"),
    short_circuit("open", "python_callable=lambda: [1]", {"tidy": "success"}),
    short_circuit("shut", "python_callable=lambda: False", {"wait": "skipped", "tidy": "skipped"}),
    short_circuit(
        "children-only", "python_callable=lambda: 0, ignore_downstream_trigger_rules=False", {"tidy": "success"}
    ),
    python("raises", "def job():\n    raise ValueError('no')", "failed"),
    python("skips", "def job():\n    raise AirflowSkipException('no')", "skipped"),
    python(
        "retries", "def job():\n    urlopen('<WEB>/flaky')", arguments="retries=1, retry_delay=timedelta(minutes=2)"
    ),
    python("fails-for-good", "def job():\n    raise AirflowFailException('no')", "failed", "retries=2"),
    python("returns-false", "def job():\n    return False"),
    python(
        "arguments", "def job(a, b, c=3):\n    return [a, b, c]", arguments='op_args=["{{ ds }}"], op_kwargs={"b": [2]}'
    ),
    python("context-beats-a-default", "def job(ds='never'):\n    return ds"),
    python("keywords", "def job(**context):\n    return [context['ds_nodash'], context['ti'].task_id]"),
    python("current-context", "def job():\n    return get_current_context()['ds']"),
    python(
        "templates-dict",
        "def job(templates_dict):\n    return templates_dict",
        arguments='templates_dict={"d": "{{ ds }}"}',
    ),
    python(
        "variables", "def job():\n    return [Variable.get('region'), Variable.get('limits', deserialize_json=True)]"
    ),
    python("variable-default", "def job():\n    return Variable.get('unset', default_var='none')"),
    python("variable-missing", "def job():\n    return Variable.get('unset')", "failed"),
    python("params", "def job(params):\n    return params['n']", dag_arguments={"params": '{"n": 3}'}),
    python(
        "params-overridden",
        "def job(params):\n    return params['n']",
        dag_arguments={"params": '{"n": 3}'},
        runs=(Run(conf={"n": 4}),),
    ),
    python("conf", "def job(dag_run):\n    return dag_run.conf.get('file')", runs=(Run(conf={"file": "a.csv"}),)),
    bash("last-line", 'bash_command="echo one; echo {{ ds }}"'),
    bash("fails", 'bash_command="exit 3"', "failed"),
    bash("skips-on-99", 'bash_command="exit 99"', "skipped"),
    bash("own-skip-code", 'bash_command="exit 3", skip_on_exit_code=3', "skipped"),
    bash("no-set-e", 'bash_command="false; echo on"'),
    bash("env", """bash_command='echo "$DAY:${HOME:-none}"', env={"DAY": "{{ ds }}"}"""),
    bash("append-env", """bash_command='echo "$DAY:$LANG"', env={"DAY": "{{ ds }}"}, append_env=True"""),
    bash("own-directory", 'bash_command="ls -A | wc -l"'),
    bash("given-directory", 'bash_command="pwd", cwd="<FOLDER>"'),
    case("xcom-in-a-template", """work("late") >> sensor("{{ ti.xcom_pull(task_ids='late') }}")"""),
    case("xcom-as-an-argument", '@task\ndef where():\n    return "late"\n\nsensor(where())'),
    case("xcom-as-output", 'sensor(work("late").output)'),
    case(
        "xcom-under-a-key",
        """
        def push(ti):
            ti.xcom_push(key="path", value="late")

        def pull(ti):
            return [ti.xcom_pull(task_ids="push", key="path"), ti.xcom_pull(task_ids="push", key="other")]

        wait = sensor("{{ ti.xcom_pull(task_ids='push', key='path') }}")
        PythonOperator(task_id="push", python_callable=push) >> wait
        wait >> PythonOperator(task_id="pull", python_callable=pull)
        """,
    ),
    case(
        "xcom-from-the-sensor",
        """
        @task
        def double(code):
            return code * 2

        double(sensor("late", response_check=lambda reply: PokeReturnValue(True, reply.status_code)).output)
        """,
    ),
    case(
        "multiple-outputs",
        """
        @task(multiple_outputs=True)
        def plan():
            return {"path": "late", "rows": 2}

        @task
        def load(rows):
            return rows + 1

        planned = plan()
        sensor(planned["path"]) >> load(planned["rows"])
        """,
    ),
    case(
        "task-called-twice",
        '@task\ndef add(n):\n    return n + 1\n\nsensor("met") >> add(add(1))',
        {"add": "success", "add__1": "success"},
    ),
    case(
        "mapped-sensor",
        'HttpSensor.partial(task_id="wait", timeout=180).expand(endpoint=["met", "late"]) >> work("b")',
        "success,success",
    ),
]
