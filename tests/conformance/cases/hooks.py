"""The stand-in hooks. Each sensor passes on what its hook's methods gave, which is compared with the real hook's."""

import os
from textwrap import dedent, indent

from tests.conformance.case import Case, dag
from tests.services.sftp import sftp_server
from tests.services.web import Reply

SENSOR = """
from airflow.exceptions import AirflowException, AirflowNotFoundException
from airflow.sensors.base import BaseSensorOperator, PokeReturnValue
{imports}

def error_of(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__

class Own(BaseSensorOperator):
    def __init__(self, conn_id=None, **kwargs):
        super().__init__(**kwargs)
        self.conn_id = conn_id

    def poke(self, context):
{body}
        return PokeReturnValue(True, seen)
"""
# The real hooks keep clients and sessions, and ask for some things twice.
OTHER_REQUESTS = "the stand-in need not make the very same requests"


def case(name, imports, body, given=None, conn_id=None, expect="success", uncounted=OTHER_REQUESTS, **fields):
    definitions = SENSOR.format(imports=dedent(imports), body=indent(dedent(body).strip(), " " * 8))
    source = dag(f'Own(task_id="wait", conn_id={conn_id!r})', definitions)
    return Case(name, source, expect, given, proves=("BaseSensorOperator",), uncounted=uncounted, **fields)


def stocked(store):
    def given(world):
        service = getattr(world, store)
        service.bucket("landing")
        for key in ("day/a.csv", "day/b.csv", "day/late/c.csv", "top.txt"):
            service.put("landing", key, f"text of {key}")

    return given


def with_rows(world):
    world.database.run("CREATE TABLE sales (day TEXT, total INT); INSERT INTO sales VALUES ('mon', 1), ('tue', 2);")


def with_replies(world):
    world.web.reply("/jobs", Reply(200, {"done": True}))
    world.web.reply("/broken", 503)


def with_partner(world):
    world.connections["partner"] = "postgres://ann:s3%2Fcret@partner.invalid:8443/v2?team=north"


def with_remote_files(world):
    sftp = world.service(sftp_server)
    world.connections["sftp_default"] = sftp.connection()
    world.connections["bastion"] = sftp.connection() | {"conn_type": "ssh"}
    for name in ("in/a.csv", "in/b.txt"):
        sftp.put(name, f"text of {name}")
    os.utime(sftp.path / "in/a.csv", (1e9, 1e9))


S3 = "from airflow.providers.amazon.aws.hooks.s3 import S3Hook"
CASES = [
    case(
        "s3-looking",
        S3,
        """
        hook = S3Hook(aws_conn_id=self.conn_id)
        seen = [
            hook.check_for_key("day/a.csv", "landing"),
            hook.check_for_key("s3://landing/day/z.csv"),
            hook.check_for_bucket("landing"),
            hook.check_for_bucket("nowhere"),
            [hook.check_for_prefix(each, "/", "landing") for each in ("day", "day/late/", "da")],
            hook.list_keys("landing", prefix="day/"),
            hook.list_keys(bucket_name="landing", prefix="day/", delimiter="/", start_after_key="day/a.csv"),
            hook.list_keys("landing", prefix="none"),
            hook.list_prefixes("landing", "day/", "/"),
            [each["Size"] for each in hook.get_file_metadata("day/l", "landing")],
            [hook.check_for_wildcard_key(each, "landing") for each in ("*/c.csv", "*.json")],
            hook.get_wildcard_key("s3://landing/day/*.csv").key,
            hook.get_key("top.txt", bucket_name="landing").content_length,
            hook.read_key("top.txt", "landing"),
            hook.head_object("top.txt", "landing")["ContentLength"],
            list(S3Hook.parse_s3_url("s3://landing/day/a.csv")),
            hook.get_conn().list_objects_v2(Bucket="landing")["KeyCount"],
            error_of(lambda: hook.read_key("none", "landing")),
        ]
        """,
        stocked("aws"),
        "aws_default",
    ),
    case(
        "s3-writing",
        S3,
        """
        hook = S3Hook()
        hook.load_string("é", "new.txt", "landing")
        hook.load_bytes(b"again", "s3://landing/top.txt", replace=True)
        with open("<FOLDER>/up.txt", "w") as file:
            file.write("from disk")
        hook.load_file("<FOLDER>/up.txt", "up.txt", "landing")
        seen = [hook.read_key(key, "landing") for key in ("new.txt", "top.txt", "up.txt")]
        seen.append(error_of(lambda: hook.load_string("x", "new.txt", "landing")))
        """,
        stocked("aws"),
    ),
    case(
        "aws-client",
        "from airflow.providers.amazon.aws.hooks.base_aws import AwsBaseHook",
        'seen = [each["Name"] for each in AwsBaseHook(client_type="s3").conn.list_buckets()["Buckets"]]',
        stocked("aws"),
    ),
    case(
        "gcs",
        "from airflow.providers.google.cloud.hooks.gcs import GCSHook",
        """
        hook = GCSHook(gcp_conn_id=self.conn_id)
        seen = [
            [hook.exists("landing", name) for name in ("top.txt", "day")],
            sorted(hook.list("landing", prefix="day/")),
            hook.list("landing", prefix=["top", "none"]),
            sorted(hook.list("landing", prefix="day/", delimiter="/")),
            hook.get_size("landing", "top.txt"),
            hook.is_updated_after("landing", "top.txt", datetime(2001, 1, 1)),
            hook.download("landing", "top.txt").decode(),
            error_of(lambda: hook.get_size("landing", "none")),
        ]
        """,
        stocked("gcs"),
        "google_cloud_default",
    ),
    case(
        "http",
        "from airflow.providers.http.hooks.http import HttpHook",
        """
        seen = [HttpHook("GET").run("jobs", data={"day": "mon"}, headers={"X-Team": "north"}).json()]
        seen.append(HttpHook(http_conn_id="http_default").run("jobs", json={"id": 7}).status_code)
        seen.append(HttpHook("GET").run("broken", extra_options={"check_response": False}).status_code)
        try:
            HttpHook(method="GET").run("broken")
        except AirflowException as error:
            seen.append(str(error))
        """,
        with_replies,
        uncounted=None,
    ),
    case(
        "sql",
        "from airflow.providers.sqlite.hooks.sqlite import SqliteHook",
        """
        hook = SqliteHook(sqlite_conn_id=self.conn_id)
        hook.run(["INSERT INTO sales VALUES ('wed', 3)", "DELETE FROM sales WHERE day = 'mon'"])
        cursor = hook.get_conn().cursor()
        cursor.execute("SELECT SUM(total) FROM sales")
        seen = [
            [list(row) for row in hook.get_records("SELECT * FROM sales")],
            list(hook.get_first("SELECT total FROM sales WHERE day = ?", parameters=("tue",))),
            hook.get_first("SELECT 1 WHERE 0"),
            hook.get_records("SELECT 1 WHERE 0"),
            cursor.fetchone()[0],
            hook.get_df("SELECT day FROM sales")["day"].tolist(),
            error_of(lambda: hook.get_first("SELECT * FROM nowhere")),
        ]
        """,
        with_rows,
        "warehouse",
    ),
    case("file-system", "from airflow.hooks.filesystem import FSHook", "seen = FSHook().get_path()"),
    case(
        "sftp",
        "from airflow.providers.sftp.hooks.sftp import SFTPHook",
        """
        hook = SFTPHook()
        hook.retrieve_file("/in/a.csv", "<FOLDER>/a.csv")
        hook.store_file("/copy.csv", "<FOLDER>/a.csv")
        seen = [
            [hook.list_directory(each) for each in ("/", "/in", "/none")],
            [[hook.path_exists(each), hook.isfile(each), hook.isdir(each)] for each in ("/in", "/in/a.csv", "/none")],
            hook.get_files_by_pattern("/in", "*.csv"),
            [hook.get_file_by_pattern("/in", each) for each in ("*", "*.zip")],
            hook.get_mod_time("/in/a.csv"),
            error_of(lambda: hook.get_mod_time("/none")),
        ]
        other = SFTPHook(ssh_conn_id="sftp_default")
        seen.append(other.get_conn().stat("/copy.csv").st_size)
        other.close_conn()
        """,
        with_remote_files,
    ),
    case(
        "ssh",
        "from airflow.providers.ssh.hooks.ssh import SSHHook",
        """
        hook = SSHHook(ssh_conn_id=self.conn_id, cmd_timeout=120)
        with hook.get_conn() as client:
            status, output, errors = hook.exec_ssh_client_command(client, "squeue", False, None)
        seen = [status, output.decode(), errors.decode()]
        """,
        with_remote_files,
        "bastion",
    ),
    case(
        "own-hook-on-a-connection",
        """
        from airflow.hooks.base import BaseHook

        class PartnerHook(BaseHook):
            def __init__(self, conn_id):
                super().__init__()
                self.conn_id = conn_id

            def get_conn(self):
                saved = self.get_connection(self.conn_id)
                self.log.info("Using %s", saved.host)
                return [saved.host, saved.port, saved.schema, saved.login, saved.password, saved.extra_dejson]
        """,
        """
        seen = PartnerHook(self.conn_id).get_conn()
        seen.append(BaseHook.get_connection(self.conn_id).get_uri())
        seen.append(error_of(lambda: BaseHook.get_connection("absent").host))
        """,
        with_partner,
        "partner",
    ),
]
