"""Uploads of several files."""

import os
import sys

import pytest

from advisor.reading import intake, pool
from tests.reading.source import HEADER, argument, definitions, evaluate, levels, only_sensor, read, read_files

FACTORY = HEADER + "def wait_for(path):\n    return FileSensor(task_id='wait', filepath=path)\n"


@pytest.mark.parametrize(
    ("path", "imports", "expression"),
    [
        ("dags__settings", "from settings import PATH", "PATH"),
        ("dags__settings", "from .settings import *", "PATH"),
        ("dags__lib__settings", "from lib import settings as s", "s.PATH"),
        ("dags__lib__settings", "import dags.lib.settings", "dags.lib.settings.PATH"),
        ("plugins__settings", "import settings", "settings.PATH"),
        ("include__settings", "from include.settings import PATH", "PATH"),
        ("settings", "from company.shared.settings import PATH", "PATH"),
    ],
)
def test_an_imported_constant_is_known(path, imports, expression):
    assert argument(imports, expression, **{path: "PATH = '/in'"})[1].data == "/in"


def test_a_file_named_like_a_library_does_not_stand_in_for_it():
    _, value = argument("import json, requests", "[json.X, requests.X]", dags__json="X = 1", dags__requests="X = 1")

    assert value.code == "[json.X, requests.X]"


def test_a_factorys_sensor_is_listed_once_where_another_file_calls_it():
    sensor = only_sensor("from waits import wait_for\nwith DAG('d'):\n    wait_for('/in')", dags__waits=FACTORY)

    assert (sensor.file, sensor.called_from[0].file) == ("dags/waits.py", "dags/main.py")
    assert sensor.arguments["filepath"].data == "/in"


def test_a_dag_that_one_file_makes_and_another_fills_is_listed_once():
    reading = read("from base import made\nFileSensor(task_id='w', dag=made)", dags__base=HEADER + "made = DAG('d')")

    assert [(dag.key, len(dag.tasks)) for dag in reading.dags] == [("d", 1)]


def test_two_dags_with_one_id_get_their_own_keys():
    assert len({dag.key for dag in read("DAG('d')", dags__other=HEADER + "DAG('d')").dags}) == 2


def test_one_files_changes_to_a_shared_module_do_not_reach_another():
    user = HEADER + "from shared import ARGS\n{}\nFileSensor(task_id='w', **ARGS)"
    files = {"a.py": user.format("ARGS['timeout'] = 2"), "b.py": user.format(""), "shared.py": "ARGS = {'timeout': 1}"}

    assert [sensor.arguments["timeout"].data for _, sensor in read_files(files).sensors()] == [2, 1]


def test_a_plugin_is_found_in_airflows_own_namespace():
    plugin = f"""{HEADER}from airflow.plugins_manager import AirflowPlugin
class Monitor(BaseSensorOperator): pass
class Plugin(AirflowPlugin):
    name = "ours"
    operators = [Monitor]
"""
    for module in ("airflow.operators", "airflow.operators.ours"):
        assert (
            only_sensor(f"from {module} import Monitor\nMonitor(task_id='w')", plugins__p=plugin).custom.name
            == "Monitor"
        )


def test_a_module_free_of_airflow_stays_an_import_and_is_copied():
    reading = read(
        "from lib.checks import ready\nPythonSensor(task_id='w', python_callable=ready)",
        dags__lib__checks="from .sizes import LIMIT\ndef ready(size): return size > LIMIT",
        dags__lib__sizes="LIMIT = 1",
    )

    (definition,) = reading.dags[0].definitions
    assert definition.code == "from lib.checks import ready"
    assert set(definition.project_files) == set(reading.modules) == {"lib/checks.py", "lib/sizes.py"}
    assert reading.dags[0].tasks[0].arguments["python_callable"].signature.parameters == ("size",)


def test_from_a_module_that_needs_airflow_the_definitions_are_lifted():
    dag, value = argument(
        "import checks\ndef f():\n    limit = checks.limit\n    return checks.double(limit)",
        "f",
        dags__checks="import tied\nlimit = 2\ndef double(n): return n * 2",
        dags__tied="import airflow",
    )

    assert "import" not in definitions(dag)
    assert evaluate(dag, value)() == 4


def test_a_missing_import_is_kept_and_named():
    dag, value = argument("from common.paths import PATH\nimport boto3", "[PATH, boto3]")

    assert definitions(dag) == "from common.paths import PATH\nimport boto3"
    assert levels(dag, value) == {"review"}
    assert "add this file (common/paths.py)" in dag.definitions[0].findings[0].message


def test_a_broken_file_is_reported_and_the_rest_is_read():
    reading = read("from bad import X\nFileSensor(task_id='w', filepath=X)", dags__bad="X = 1\nif X\n    pass")

    (error,) = reading.errors
    assert (error.file, error.line, error.message) == ("dags/bad.py", 2, "This is not valid Python: expected ':'.")
    assert len(list(reading.sensors())) == 1


@pytest.mark.parametrize(
    ("path", "sql"),
    [
        ("dags/sql/q.sql", "'sql/q.sql'"),
        ("include/queries/q.sql", "'q.sql'"),
        ("dags/sql/q.sql", "(Path(__file__).parent / 'sql' / 'q.sql').read_text()"),
        ("dags/q.sql", "open(os.path.join(os.path.dirname(__file__), 'q.sql')).read()"),
    ],
)
def test_sql_is_read_from_its_file(path, sql):
    source = f"with DAG('d', template_searchpath='/opt/include/queries'):\n    SqlSensor(task_id='w', sql={sql})"
    (dag,) = read_files({"dags/main.py": source, path: "SELECT '{{ ds }}'"}).dags

    assert evaluate(dag, dag.tasks[0].arguments["sql"].rendered, ds="x") == "SELECT 'x'"


def test_a_missing_template_file_is_named():
    (finding,) = only_sensor("SqlSensor(task_id='w', sql='q.sql')").arguments["sql"].rendered.findings

    assert (finding.level, finding.message) == (
        "manual",
        "The template file q.sql is not in the upload. Add this file.",
    )


def test_reading_leaves_no_side_effect(tmp_path, monkeypatch):
    folder, marks = tmp_path / "dags", tmp_path / "marks"
    folder.mkdir()
    marks.mkdir()
    (marks / "kept").touch()
    (folder / "noisy.py").write_text(f"open({str(marks / 'imported')!r}, 'w').close()\nPATH = '/in'")
    (folder / "main.py").write_text(f"""{HEADER}
import pathlib, subprocess
from noisy import PATH
MARKS = {str(marks)!r}
open(MARKS + "/opened", "w").write("x")
pathlib.Path(MARKS, "touched").touch()
os.system("touch " + MARKS + "/shell")
subprocess.run(["touch", MARKS + "/process"])
os.remove(MARKS + "/kept")
exec("open(MARKS + '/executed', 'w')")
os.environ["LEFT_BEHIND"] = "1"
FileSensor(task_id="w", filepath=PATH, timeout=eval("open(MARKS + '/evaluated', 'w') and 5"))
""")
    monkeypatch.syspath_prepend(folder)
    upload = intake.from_paths([folder])

    for reading in (pool.read(upload), read_files({file.path: file.text for file in upload.files})):
        assert reading.dags[0].tasks[0].arguments["filepath"].data == "/in"
    assert [path.name for path in marks.iterdir()] == ["kept"]
    assert "noisy" not in sys.modules
    assert "LEFT_BEHIND" not in os.environ


@pytest.mark.parametrize(
    "load",
    [
        "with open(Path(__file__).parent / 'feeds' / 'a.yaml') as file:\n    feeds = [yaml.safe_load(file)]",
        "feeds = [json.load(open('/opt/airflow/dags/feeds/b.json'))]",
        "feeds = [json.load(open(os.path.dirname(__file__) + '/feeds/b.json'))]",
        "feeds = [yaml.safe_load(each.read_text()) for each in (Path(__file__).parent / 'feeds').glob('*.yaml')]",
        "feeds = [json.load(open(each)) for each in glob.glob(os.environ['HOME'] + '/dags/feeds/*.json')]",
        "top = '/x/dags/feeds'\nfeeds = [json.load(open(f'{top}/{each}')) for each in os.listdir(top) if 'j' in each]",
    ],
)
def test_settings_in_the_upload_are_read(load):
    source = f"import yaml\n{load}\nwith DAG('d'):\n    [FileSensor(**feed) for feed in feeds]"
    settings = {"dags/feeds/a.yaml": "task_id: w\ntimeout: 5", "dags/feeds/b.json": '{"task_id": "w", "timeout": 5}'}
    (dag,) = read_files({"dags/main.py": source, **settings}).dags

    assert [(task.task_id, task.arguments["timeout"].data, task.findings) for task in dag.tasks] == [("w", 5, ())]
    assert [finding.level for finding in dag.findings] == (["review", "info"] if " for each in " in load else ["info"])


def test_a_file_that_the_upload_lacks_is_flagged():
    assert levels(*argument("", "json.load(open('/etc/feeds.json'))['path']")) == {"review"}


def test_settings_that_expand_hugely_are_refused():
    bomb = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    source = "import yaml\nDAG('d', **yaml.safe_load(open('dags/bomb.yaml')))"

    assert "more than" in read_files({"dags/main.py": source, "dags/bomb.yaml": bomb}).errors[0].message


def test_a_masked_secret_is_joined_but_not_looked_into():
    assert argument("KEY = '__secret_key__'", "f'Bearer {KEY}'")[1].data == "Bearer __secret_key__"
    for expression in ("KEY.upper()", "KEY[:3]", "len(KEY)", "KEY == 'a'", "'s' in KEY"):
        assert argument("KEY = '__secret_key__'", expression)[1].kind == "code"


def test_a_bash_sensors_script_is_no_template():
    assert (
        only_sensor("BashSensor(task_id='w', bash_command='/opt/ready.sh')").arguments["bash_command"].rendered is None
    )


@pytest.mark.parametrize("imports", ["from {} import PATH", "from {} import *", "import {} as s; PATH = s.PATH"])
def test_settings_imported_under_a_condition_depend_on_it(imports, monkeypatch):
    setup = f"if os.getenv('LIVE'):\n    {imports.format('live')}\nelse:\n    {imports.format('trial')}"
    dag, value = argument(setup, "PATH", dags__live="PATH = '/live'", dags__trial="PATH = '/trial'")

    assert evaluate(dag, value) == "/trial"
    monkeypatch.setenv("LIVE", "1")
    assert evaluate(dag, value) == "/live"


def test_a_star_import_replaces_an_earlier_name():
    assert argument("PATH = '/old'\nfrom local import *", "PATH", dags__local="PATH = '/new'")[1].data == "/new"


def test_code_that_the_upload_lacks_may_add_tasks_or_change_one():
    (dag,) = read("from ours import fill, tune\nd = DAG('d')\nfill(d)\ntune(FileSensor(task_id='w', dag=d))").dags

    assert [(task.key, task.findings[-1].level) for task in dag.tasks] == [("fill", "review"), ("w", "review")]
