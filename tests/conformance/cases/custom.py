"""Sensor classes of the user's own: their life cycle, templates, context and endings."""

from dataclasses import replace
from textwrap import dedent

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = """
import os

from airflow.exceptions import AirflowException, AirflowFailException, AirflowSkipException
from airflow.models import Variable
from airflow.operators.python import PythonOperator
from airflow.sensors.base import BaseSensorOperator, PokeReturnValue
from airflow.utils import timezone
from airflow.utils.log.logging_mixin import LoggingMixin
"""
DROP = """
class DropSensor(BaseSensorOperator):
    template_fields = ("name",)

    def __init__(self, name, folder="<FOLDER>", **kwargs):
        super().__init__(**kwargs)
        self.name, self.folder = name, folder

    def poke(self, context):
        self.log.info("%s looks for %s", self.task_id, self.name)
        return os.path.exists(os.path.join(self.folder, self.name))
"""
COUNTING = """
class Own(BaseSensorOperator):
    seen = 0

    def poke(self, context):
        self.seen += 1
        return PokeReturnValue(self.seen == 3, self.seen)
"""
AROUND = """
class Own(BaseSensorOperator):
    def pre_execute(self, context):
        self.steps = ["pre"]

    def execute(self, context):
        self.steps.append("before")
        found = super().execute(context)
        return [*self.steps, found]

    def poke(self, context):
        self.steps.append("poke")
        return PokeReturnValue(os.path.exists("<FOLDER>/go"), "found")
"""


def case(name, classes, expect="success", arguments="", checks=None, after="", settings=None, **fields):
    arguments = ", ".join(filter(None, ['task_id="wait", poke_interval=60, timeout=180', arguments]))
    source = dag(f"wait = Own({arguments})\n{dedent(after)}", IMPORTS + dedent(classes), **settings or {})
    return Case(name, source, expect, expect_checks=checks, **fields)


def poking(body):
    return f"class Own(BaseSensorOperator):\n    def poke(self, context):\n        {body}\n"


def go_after(checks):
    return lambda world: world.after_check(checks, lambda world: world.folder.put("go"))


CASES = [
    *met_late_never(
        "DropSensor",
        IMPORTS + DROP,
        'name="orders_{{ ds }}.csv"',
        arrive=lambda world: world.folder.put("orders_2024-03-10.csv"),
        name="plain",
    ),
    case("state-lasts", COUNTING, checks=3),
    case("state-is-forgotten-when-rescheduled", COUNTING, "failed", 'mode="reschedule"', checks=4),
    case(
        "state-from-the-constructor",
        """
        class Own(BaseSensorOperator):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.answers = iter([False, False, True])

            def poke(self, context):
                return next(self.answers)
        """,
        checks=3,
    ),
    case("around-the-wait", AROUND, given=go_after(2), checks=3),
    case("around-each-rescheduled-check", AROUND, arguments='mode="reschedule"', given=go_after(2), checks=3),
    case("around-a-soft-timeout", AROUND, "skipped", "soft_fail=True", checks=4),
    case(
        "prepared-once",
        """
        class Own(BaseSensorOperator):
            def pre_execute(self, context):
                self.before = set(os.listdir("<FOLDER>"))

            def poke(self, context):
                return bool(set(os.listdir("<FOLDER>")) - self.before)
        """,
        given=go_after(1),
        checks=2,
    ),
    case("skips", poking('raise AirflowSkipException("holiday")'), "skipped"),
    case("fails-for-good", poking('raise AirflowFailException("no")'), "failed", "retries=2", checks=1),
    case("fails-softly", poking('raise AirflowFailException("no")'), "skipped", "soft_fail=True", checks=1),
    case("error-is-retried", poking('raise AirflowException("no")'), "failed", "retries=2", checks=3),
    case(
        "an-error-in-a-short-rescheduled-wait",
        poking('return os.path.exists("<FOLDER>/go") and os.remove("<FOLDER>/go") is None and 1 / 0'),
        "failed",
        'mode="reschedule", retries=1, retry_delay=45',
        given=go_after(2),
    ),
    case(
        "reads-its-settings",
        poking(
            "return PokeReturnValue(True, [self.task_id, self.dag_id, self.timeout, self.reschedule, self.retries])"
        ),
        settings={"default_args": '{"retries": 2, "mode": "reschedule"}'},
    ),
    case(
        "reads-the-context",
        poking('return PokeReturnValue(True, [context["ds"], context["params"]["site"], self.params["site"]])'),
        settings={"params": '{"site": "lyon"}'},
    ),
    case(
        "knows-its-dag-and-date",
        poking('return PokeReturnValue(True, [self.dag.dag_id, context["ti"].execution_date.isoformat()])'),
        versions=("2",),
    ),
    case(
        "its-own-params-win",
        poking('return PokeReturnValue(True, [context["params"]["site"], self.params["site"], self.params["tier"]])'),
        arguments='params={"site": "nice"}',
        settings={"params": '{"site": "lyon", "tier": 1}'},
    ),
    case(
        "inherits-and-takes-default-args",
        """
        class Regional(BaseSensorOperator):
            template_fields = ["where"]

            def __init__(self, region, table, **kwargs):
                super().__init__(**kwargs)
                self.where = f"{region}.{table}"

            def poke(self, context):
                return PokeReturnValue(True, self.describe())

        class Own(Regional):
            def __init__(self, note, **kwargs):
                super().__init__(**kwargs)
                self.note = note

            def describe(self):
                return [self.where, self.note]
        """,
        arguments='table="sales_{{ ds_nodash }}", note="{{ not rendered }}"',
        settings={"default_args": '{"region": "north", "unrelated": 1}'},
    ),
    case(
        "templates-in-the-class",
        """
        class Own(BaseSensorOperator):
            template_fields = ("url", "days")

            def __init__(self, name, days=("{{ ds }}", "{{ macros.ds_add(ds, -1) }}"), **kwargs):
                super().__init__(**kwargs)
                self.url = "{{ var.value.api_root }}/%s" % name
                self.days = list(days)

            def poke(self, context):
                return PokeReturnValue(True, [self.url, self.days, Variable.get("api_root")])
        """,
        arguments='name="rain"',
        given=lambda world: world.variables.update(api_root="v2"),
    ),
    case(
        "passes-xcoms-both-ways",
        """
        class Own(BaseSensorOperator):
            def poke(self, context):
                job = context["ti"].xcom_pull(task_ids="submit")
                self.xcom_push(context, key="job", value=job + 1)
                return True
        """,
        {"wait": "success", "report": "success"},
        after="""
        submit = PythonOperator(task_id="submit", python_callable=lambda: 41)
        report = PythonOperator(task_id="report", python_callable=lambda ti: ti.xcom_pull(task_ids="wait", key="job"))
        submit >> wait >> report
        """,
        versions=("2",),  # an operator has no xcom_push in 3
    ),
    case(
        "time-zones-and-a-logging-mixin",
        """
        class Calendar(LoggingMixin):
            def moments(self):
                self.log.info("Working them out")
                noon = timezone.make_aware(datetime(2024, 3, 1, 12))
                east = timezone.parse("2024-03-01T12:00:00+09:00")
                times = [noon, east, timezone.convert_to_utc(east), timezone.make_naive(east)]
                return [*(each.isoformat() for each in times), timezone.is_localized(noon), timezone.utcnow() > noon]

        class Own(BaseSensorOperator):
            def poke(self, context):
                return PokeReturnValue(True, Calendar().moments())
        """,
        versions=("2",),
    ),
]
CASES = [replace(each, proves=("BaseSensorOperator",)) for each in CASES]
