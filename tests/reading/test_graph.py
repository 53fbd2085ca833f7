import pytest

from advisor.model import pull_code
from tests.reading.source import edges, only_dag, only_sensor, read

FOUR = """
from airflow.models.baseoperator import chain, chain_linear, cross_downstream
from airflow.utils.edgemodifier import Label
d_ = DAG("d")
a, b, c, d = [EmptyOperator(task_id=name, dag=d_) for name in "abcd"]
"""


@pytest.mark.parametrize(
    ("wiring", "expected"),
    [
        ("a >> [b, c] >> d", "a>b a>c b>d c>d"),
        ("d << c << a", "c>d a>c"),
        ("a.set_downstream([b, c]); d.set_upstream(a)", "a>b a>c a>d"),
        ("chain([a, b], [c, d])", "a>c b>d"),
        ("chain_linear([a, b], [c, d])", "a>c a>d b>c b>d"),
        ("cross_downstream([a], [b, c])", "a>b a>c"),
        ("a >> Label('yes') >> b; d << Label('no') << c", "a>b c>d"),
        ("chain(a, [Label('x'), Label('y')], [b, c])", "a>b a>c"),
        ("last = a\nfor each in (b, c):\n    last >>= each", "a>b b>c"),
        ("d_.get_task('a') >> d_.task_dict['b']; d_.set_dependency('c', 'd')", "a>b c>d"),
        ("a >> d.as_teardown(setups=b)", "a>d b>d"),
    ],
)
def test_edges(wiring, expected):
    assert edges(only_dag(FOUR + wiring)) == set(expected.split())


def test_groups_prefix_ids_and_their_edges_reach_tasks():
    dag = only_dag("""
        @task_group
        def pair():
            EmptyOperator(task_id="x") >> EmptyOperator(task_id="y")
        with DAG("d"):
            with TaskGroup("outer") as outer:
                with TaskGroup("plain", prefix_group_id=False):
                    EmptyOperator(task_id="p")
            EmptyOperator(task_id="start") >> outer >> pair() >> pair()
    """)

    assert edges(dag) == {"start>p", "p>pair.x", "pair.x>pair.y", "pair.y>pair__1.x", "pair__1.x>pair__1.y"}
    assert dag.tasks[0].groups == ("outer", "outer.plain")


def test_an_output_is_a_pull_and_an_edge():
    dag = only_dag("""
        @task
        def find(): ...
        with DAG("d"):
            first, found = EmptyOperator(task_id="first"), find()
            FileSensor(task_id="wait", filepath=first.output, fs_conn_id=found["conn"])
    """)

    arguments = dag.sensors[0].arguments
    assert edges(dag) == {"first>wait", "find>wait"}
    assert (arguments["filepath"].code, arguments["filepath"].pulls) == (pull_code("first"), ("first",))
    assert arguments["fs_conn_id"].code == "xcom.pull('find', key='conn')"


def test_a_teardown_block_encloses_its_tasks():
    dag = only_dag("""
        with DAG("d"):
            with EmptyOperator(task_id="down").as_teardown(setups=EmptyOperator(task_id="up")):
                EmptyOperator(task_id="work")
    """)

    assert edges(dag) == {"up>work", "work>down", "up>down"}
    assert dag.tasks[0].arguments["trigger_rule"].data == "all_done_setup_success"


def test_a_factory_in_a_loop_gives_each_dag_and_task():
    reading = read("""
        def wait_for(table):
            return FileSensor(task_id=f"wait_{table}")
        def build(name, tables):
            with DAG(name, schedule_interval="@daily") as made:
                [wait_for(table) for table in tables]
            return made
        for name, tables in {"a": ["x", "y"], "b": ["z"]}.items():
            globals()[name] = build(name, tables)
    """)

    assert [(dag.key, task.key) for dag, task in reading.sensors()] == [
        ("a", "wait_x"),
        ("a", "wait_y"),
        ("b", "wait_z"),
    ]
    sensor = reading.dags[0].tasks[0]
    assert [place.line - sensor.line for place in sensor.called_from] == [3, 6]
    assert reading.dags[0].arguments["schedule"].data == "@daily"


def test_a_decorated_dags_parameters_are_its_params():
    dag = only_dag("""
        from airflow.models.param import Param
        @dag(params={"size": Param(3, type="integer")})
        def nightly(folder="/in"):
            FileSensor(task_id="wait", filepath=folder)
        nightly()
    """)

    assert dag.arguments["params"].code == "{'size': 3, 'folder': '/in'}"
    assert dag.sensors[0].arguments["filepath"].code == "params['folder']"


def test_a_dag_subclass_is_followed():
    dag = only_dag("""
        class TeamDag(DAG):
            def __init__(self, name):
                super().__init__(f"team_{name}", default_args={"timeout": 5})
        with TeamDag("a"):
            FileSensor(task_id="wait")
    """)

    assert (dag.dag_id, dag.sensors[0].arguments["timeout"].data) == ("team_a", 5)


def test_a_loop_over_unknown_values_is_carried_as_a_loop():
    dag = only_dag("""
        with DAG("d"):
            waits = []
            for name, folder in Variable.get("feeds", deserialize_json=True).items():
                path = folder.rstrip("/") + "/done"
                waits.append(FileSensor(task_id=f"wait_{name}", filepath=path))
            waits >> EmptyOperator(task_id="end")
    """)

    (sensor,) = dag.sensors
    (repeat,) = sensor.repeats
    assert (repeat.target, repeat.over.code) == ("name, folder", "Variable.get('feeds', deserialize_json=True).items()")
    assert (sensor.task_id, sensor.arguments["task_id"].code) == (None, 'f"wait_{name}"')
    assert sensor.arguments["filepath"].code == """f"{folder.rstrip('/')}/done\""""
    assert (edges(dag), dag.unknowns) == ({"wait_name>end"}, ())


def test_expand_is_a_mapped_repeat():
    sensor = only_sensor("FileSensor.partial(task_id='wait', timeout=5).expand(filepath=['/a', '/b'])")

    (repeat,) = sensor.repeats
    assert (repeat.mapped, repeat.over.code, sensor.arguments["filepath"].code) == (True, "['/a', '/b']", repeat.target)


def test_an_unsettled_condition_stays_on_the_task():
    dag = only_dag("""
        with DAG("d"):
            if os.getenv("WAIT"):
                first = FileSensor(task_id="wait")
            else:
                first = EmptyOperator(task_id="go")
            first >> EmptyOperator(task_id="end")
    """)

    assert [task.only_if and task.only_if.code for task in dag.tasks] == [
        "os.getenv('WAIT')",
        "not os.getenv('WAIT')",
        None,
    ]
    assert edges(dag) == {"wait>end", "go>end"}


def test_a_dag_made_in_an_unknown_loop_takes_the_variable_as_a_parameter():
    dag = only_dag("""
        for team in os.listdir("/teams"):
            with DAG(f"load_{team}"):
                FileSensor(task_id="wait", filepath=team)
    """)

    assert (dag.dag_id, dag.unknowns, dag.sensors[0].repeats) == (None, ("team",), ())
    assert [finding.level for finding in dag.findings] == ["review"]


def test_a_factory_that_the_upload_lacks_keeps_its_edges():
    dag = only_dag("from ours import load\nwith DAG('d'):\n    FileSensor(task_id='wait') >> load('x')")

    assert edges(dag) == {"wait>load"}
    assert "add this file" in dag.tasks[1].findings[0].message


def test_loose_tasks_stand_in_one_bare_dag_for_each_connected_group():
    reading = read("""
        FileSensor(task_id="a") >> EmptyOperator(task_id="after_a")
        FileSensor(task_id="b")
        EmptyOperator(task_id="alone")
    """)

    assert [(dag.bare, [task.key for task in dag.tasks]) for dag in reading.dags] == [
        (True, ["a", "after_a"]),
        (True, ["b"]),
    ]


def test_edges_that_are_only_possible_are_flagged_and_close_no_cycle():
    dag = only_dag(FOUR + "steps = [a, b, c]\nsteps[int(os.getenv('N'))] >> steps[int(os.getenv('M'))]")

    assert edges(dag) == {"a>b", "a>c", "b>c"}
    assert [finding.level for finding in dag.tasks[1].findings] == ["review"]


def test_a_link_to_something_unread_is_flagged():
    dag = only_dag(
        "from ours import steps\nwith DAG('d'):\n    first, last = steps()\n    last >> FileSensor(task_id='w')"
    )

    assert "dependencies are missing" in dag.sensors[0].findings[0].message


def test_tasks_gathered_under_a_condition_are_chained_in_order():
    dag = only_dag(FOUR + "steps = [a]\nif os.getenv('B'):\n    steps.append(b)\nchain(*steps, c)")

    assert edges(dag) == {"a>b", "b>c"}


def test_a_dag_opened_by_a_context_manager_holds_the_tasks_of_its_block():
    dag = only_dag("""
        from contextlib import contextmanager
        @contextmanager
        def team_dag(name):
            with DAG(name) as made:
                yield made
        with team_dag("d"):
            FileSensor(task_id="wait")
    """)

    assert (dag.dag_id, len(dag.sensors)) == ("d", 1)
