"""The WebHDFS sensors: the hdfs client, against a scripted name node."""

from tests.conformance.case import Case, dag, met_late_never
from tests.services.cloud_api import cloud_api
from tests.services.web import Reply

IMPORTS = "from airflow.providers.apache.hdfs.sensors.web_hdfs import MultipleFilesWebHdfsSensor, WebHdfsSensor"
MANY = "MultipleFilesWebHdfsSensor"


def refusal(status, exception):
    return Reply(status, {"RemoteException": {"exception": exception, "message": exception}})


def holding(*names, root=None):
    def given(world):
        api = world.service(cloud_api)
        api.reply("/webhdfs/v1/", root or Reply(body={"FileStatus": {"type": "DIRECTORY"}}))
        api.reply("/webhdfs/v1/data", Reply(body={"FileStatuses": {"FileStatus": [{"pathSuffix": n} for n in names]}}))
        for name in ("a", "b"):
            found = Reply(body={"FileStatus": {"type": "FILE"}})
            api.reply(f"/webhdfs/v1/data/{name}", found if name in names else refusal(404, "FileNotFoundException"))
        world.connections["webhdfs_default"] = api.connection(conn_type="webhdfs", schema=None, login="etl")

    return given


def raises(name, sensor, arguments, given):
    source = dag(f'{sensor}(task_id="wait", {arguments}, timeout=60)', IMPORTS)
    return Case(name, source, "failed", given, (sensor,), expect_checks=1)


BOTH = 'directory_path="/data", expected_filenames=["a", "b"]'
CASES = [
    *met_late_never("WebHdfsSensor", IMPORTS, 'filepath="/data/b"', holding("a", "b"), holding("a")),
    *met_late_never(MANY, IMPORTS, BOTH, holding("a", "b", "c"), holding("a", "c"), "many")[:3],
    raises("refused", "WebHdfsSensor", 'filepath="/data/a"', holding("a", root=refusal(403, "SecurityException"))),
    raises("missing-directory", MANY, 'directory_path="/data/b", expected_filenames=["a"]', holding("a")),
]
