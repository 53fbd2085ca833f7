"""What the provider sensors' rules decide, where a run against Airflow cannot show it."""

import pytest
import yaml

from advisor.model import Answers
from tests.converting import convert, only_sensor, read

HEADER = "import pendulum\nfrom datetime import time\n"


def in_dag(body, schedule='"@daily"', zone="UTC"):
    start = f'pendulum.datetime(2024, 1, 1, tz="{zone}")'
    return f'{HEADER}with DAG("d", schedule={schedule}, start_date={start}):\n    {body}\n'


@pytest.mark.parametrize(
    ("sensor", "zone", "cron"),
    [
        ("TimeSensor(task_id='w', target_time=time(9, 30))", "Asia/Tokyo", "30 9 * * *"),
        ("TimeDeltaSensor(task_id='w', delta=timedelta(hours=2))", "UTC", "0 2 * * *"),
        ("TimeDeltaSensor(task_id='w', delta=timedelta(hours=30))", "UTC", "0 0 * * *"),
        ("WaitSensor(task_id='w', time_to_wait=120)", "UTC", "0 0 * * *"),
    ],
)
def test_the_schedule_moves_only_where_a_cron_line_ends_the_wait(sensor, zone, cron):
    _, snippet = only_sensor(in_dag(sensor, zone=zone), airflow="2")
    [schedule] = yaml.safe_load(snippet.prefect_yaml)["deployments"][0]["schedules"]
    assert (schedule["cron"], schedule["timezone"]) == (cron, zone)


@pytest.mark.parametrize(("at", "asks"), [("time(9)", False), ("time(23, 30)", True)])
def test_a_time_of_day_needs_the_version_only_near_midnight(at, asks):
    assessment, _ = only_sensor(in_dag(f"TimeSensor(task_id='w', target_time={at}, poke_interval=3600)", "None"))
    assert assessment.needs_version == asks


@pytest.mark.parametrize(
    ("sensor", "resource"),
    [
        ("GCSObjectsWithPrefixExistenceSensor(bucket='b', prefix='in/part', PACE)", "gs://b/in/part*"),
        ("GCSObjectUpdateSensor(bucket='b', object='in/a.csv', PACE)", "gs://b/in/a.csv"),
        ("S3PrefixSensor(bucket_name='b', prefix='in/{{ ds }}', PACE)", "s3://b/in/*"),
        ("SFTPSensor(path='/out', file_pattern='*.csv', PACE)", "sftp:/out*"),
    ],
)
def test_an_event_is_filtered_to_what_the_sensor_awaits(sensor, resource):
    _, snippet = only_sensor(sensor.replace("PACE", "task_id='w'"), Answers(push=True))
    assert resource in snippet.prefect_yaml


def test_a_sensor_that_remembers_its_checks_is_never_rescheduled():
    source = "S3KeysUnchangedSensor(task_id='w', bucket_name='b', prefix='in/', deferrable=True)"
    assert only_sensor(source, Answers(pattern="reschedule"))[0].decision.pattern == "poll"


@pytest.mark.parametrize(
    ("module", "sensor", "block"),
    [
        (
            "bigquery_sensor",
            "BigQueryTableSensor(project_id='p', dataset_id='d', table_id='t', task_id='w')",
            "bigquery-default",
        ),
        (
            "gcs_sensor",
            "GoogleCloudStoragePrefixSensor(bucket='b', prefix='p', delegate_to=None, task_id='w')",
            "google-cloud-default",
        ),
        ("pubsub_sensor", "PubSubPullSensor(project='p', subscription='s', task_id='w')", "google-cloud-default"),
        ("aws_sqs_sensor", "SQSSensor(sqs_queue='q', aws_conn_id='shop', task_id='w')", "shop"),
        (
            "aws_glue_catalog_partition_sensor",
            "AwsGlueCatalogPartitionSensor(table_name='t', task_id='w')",
            "aws-default",
        ),
    ],
)
def test_airflow_1_10_spellings_convert_with_their_own_connections(module, sensor, block):
    source = f"from airflow.contrib.sensors.{module} import {sensor.partition('(')[0]}\n{sensor}"
    assessment, snippet = only_sensor(source, airflow="1.10")
    assert assessment.status == "ready"
    assert f'"{block}"' in snippet.code


@pytest.mark.parametrize(
    ("sensor", "status", "words"),
    [
        ("ApprovalOperator(subject='s', assigned_users=[{'id': '1', 'name': 'a'}], ID)", "review", "cannot assign"),
        ("ApprovalOperator(subject='s', defaults='Approve', response_timeout=timedelta(1), ID)", "review", "default"),
        ("HITLEntryOperator(subject='s', params={'n': Param(1, minimum=0)}, ID)", "review", "other rules"),
        ("BashSensor(bash_command='airflow dags state d', ID)", "review", "command line"),
        ("DayOfWeekSensor(week_day='Mon', ID)", "manual", "named in full"),
        ("DatabricksSqlSensor(http_path='p', sql='USE a; SELECT 1', ID)", "manual", "Several statements"),
        ("SqsSensor(sqs_queue='q', message_filtering='mine', ID)", "manual", "filter"),
    ],
)
def test_what_does_not_carry_over_is_a_finding(sensor, status, words):
    assessment, _ = only_sensor(sensor.replace("ID", "task_id='w'"))
    assert assessment.status == status
    assert words in assessment.findings[0].message


@pytest.mark.parametrize(("command", "status"), [("true", "ready"), ("{{ ti.xcom_pull(task_ids='w') }}", "review")])
def test_a_different_result_matters_only_where_a_task_reads_it(command, status):
    sensor = "BigQueryTableExistenceSensor(task_id='w', project_id='p', dataset_id='d', table_id='t', deferrable=True)"
    [conversion] = convert(
        read(in_dag(f"{sensor} >> BashOperator(task_id='b', bash_command={command!r})")), airflow="3"
    )
    assert conversion.assess("w").status == status
