import pytest

from advisor.model import SourceFile
from advisor.reading.intake_screening import screen
from advisor.reading.version import settle_version

OLD = 'from airflow import DAG\ndag = DAG(\n    "a",\n    schedule_interval="@daily",\n)\n'
NEW = "from airflow.sdk import DAG\n"


def settled(files):
    sources = [SourceFile(path, text) for path, text in files.items()]
    return settle_version([evidence for result in screen(sources) for evidence in result.evidence], sources)


def version(files):
    evidence, _ = settled(files)
    return evidence and evidence.version


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("requirements.txt", "apache-airflow[amazon,google]==2.9.3", "2.9"),
        ("requirements/base.in", "apache_airflow ~= 2.10.1 ; python_version < '3.12'", "2.10"),
        ("requirements.txt", "apache-airflow~=2.7", "2"),
        ("requirements.txt", "apache-airflow==2.*", "2"),
        ("requirements.txt", "apache-airflow>=2.7,<3", "2"),
        ("requirements.txt", "apache-airflow>=3.0.2", "3"),
        ("requirements.txt", "apache-airflow==1.10.15", "1.10"),
        ("requirements.txt", "apache-airflow>=2.7", None),
        ("requirements.txt", "apache-airflow", None),
        ("requirements.txt", "# apache-airflow==2.9.3\napache-airflow-providers-http==3.0.0", None),
        ("pyproject.toml", 'dependencies = ["apache-airflow==3.1.0", "x<2"]', "3.1"),
        ("pyproject.toml", 'apache-airflow = {extras = ["s3"], version = "^2.8"}', "2"),
        ("Dockerfile", "FROM apache/airflow:slim-2.8.1-python3.11", "2.8"),
        ("Dockerfile", "FROM apache/airflow:latest-python3.11", None),
        ("Dockerfile", "FROM astronomer/astro-runtime:12.1.0", "2"),
        ("Dockerfile", "FROM astronomer/astro-runtime:3.0-2", "3.0"),
        ("docker-compose.yaml", "image: ${AIRFLOW_IMAGE_NAME:-apache/airflow:3.0.6}", "3.0"),
    ],
)
def test_pins(path, text, expected):
    assert version({path: text}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OLD, "2"),
        (OLD + 'x = f"{y["z"]}"\n', "2"),
        ("import airflow.decorators as d\n@d.dag(schedule_interval=None)\ndef f(): ...", "2"),
        ("  with DAG('a', schedule_interval=None):\n    pass", "2"),
        ('DateTimeSensor(target_time="{{ execution_date.add(hours=1) }}")', "2"),
        ('FileSensor(filepath=f"{root}/{{{{ next_ds }}}}")', "2"),
        ("import airflow\ndef f(**context):\n    return context['execution_date']", "2"),
        (NEW, "3"),
        ("from airflow.providers.standard.operators.hitl import ApprovalOperator", "3"),
        ("from airflow.sensors.filesystem import FileSensor", None),
        ("from airflow.providers.standard.sensors.filesystem import FileSensor", None),
        ('import airflow\n"""{{ execution_date }}"""\n# DAG(schedule_interval=1)\n# from airflow.sdk import DAG', None),
        ("schedule_interval = '@daily'\nexecution_date = 1\nDAG('a', schedule=schedule_interval)", None),
        ("from mine import DAG\nDAG(schedule_interval=1)\nmake_dag(schedule_interval=1)", None),
        ("FileSensor(filepath=\"execution_date={{ params.execution_date }}/{{ x['next_ds'] }}\")", None),
        ('FileSensor(filepath="{% set execution_date = ds %}{{ execution_date }}")', None),
        ('DAG(user_defined_macros={"next_ds": f})\nFileSensor(filepath="{{ next_ds }}")', None),
        ("PythonSensor(op_kwargs={'execution_date': 1})\ndef f(**kwargs): kwargs['execution_date']", None),
        ("ExternalTaskSensor(execution_date_fn=lambda execution_date: execution_date)", None),
        ("try:\n    from airflow.sdk import DAG\nexcept ImportError:\n    from airflow import DAG", None),
        ("if AIRFLOW_V_3_0_PLUS:\n    from airflow.sdk import DAG", None),
    ],
)
def test_source(text, expected):
    assert version({"dag.py": text}) == expected


def test_the_evidence_names_its_line():
    evidence, _ = settled({"dag.py": OLD})
    assert (evidence.file, evidence.line) == ("dag.py", 4)


def test_a_template_file_counts_only_if_code_names_it():
    template = {"sql/q.sql": "select '{{ execution_date }}'"}
    assert version(template) is None
    assert version(template | {"dag.py": "SqlSensor(sql='sql/q.sql')"}) == "2"


def test_agreeing_evidence_gives_the_most_exact_version():
    assert version({"a.py": OLD, "requirements.txt": "apache-airflow==2.9.3"}) == "2.9"
    assert version({"a.py": OLD, "requirements.txt": "apache-airflow==1.10.15"}) == "1.10"
    assert version({"Dockerfile": "FROM apache/airflow:2.8.0", "requirements.txt": "apache-airflow==2.9.3"}) == "2"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": OLD, "b.py": NEW},
        {"a.py": NEW + 'FileSensor(filepath="{{ execution_date }}")'},
        {"a.py": OLD, "requirements.txt": "apache-airflow==3.0.0"},
        {"Dockerfile": "FROM apache/airflow:2.8.0", "requirements.txt": "apache-airflow==1.10.15"},
    ],
)
def test_conflicting_evidence_settles_nothing_and_says_so(files):
    evidence, [finding] = settled(files)
    assert evidence is None and "not settled" in finding.message
