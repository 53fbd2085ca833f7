"""WebHdfsSensor and MultipleFilesWebHdfsSensor: a path, or several names in one directory."""

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family
from advisor.sensors.resources import file_arrived


def connected(call: Call) -> tuple[str, tuple[str]]:
    call.info("If airflow.cfg set `security = kerberos`, use the hdfs package's KerberosClient in `webhdfs_client`.")
    hdfs = call.local("hdfs")
    return hdfs, (f"{hdfs} = {called('webhdfs_client', call.connection('webhdfs_conn_id', 'webhdfs_default'))}",)


def check_path(call: Call) -> Check:
    (hdfs, setup), path = connected(call), call.required("filepath")
    return Check(f"{hdfs}.status({path}, strict=False)", path, setup)


def check_names(call: Call) -> Check:
    (hdfs, setup), path = connected(call), call.required("directory_path")
    return Check(f"set({hdfs}.list({path})).issuperset({call.required('expected_filenames')})", path, setup)


WEB_HDFS = Family(
    "WebHdfsSensor",
    check_path,
    templated=("filepath", "webhdfs_conn_id"),
    event=lambda call: file_arrived("hdfs", call.value("filepath")),
    example="""WebHdfsSensor(task_id="clicks_sealed", filepath="/data/clicks/_SUCCESS", timeout=600)
""",
)
MULTIPLE_FILES = Family(
    "MultipleFilesWebHdfsSensor",
    check_names,
    templated=("directory_path", "expected_filenames", "webhdfs_conn_id"),
    event=lambda call: file_arrived("hdfs", call.value("directory_path")),
    example="""MultipleFilesWebHdfsSensor(
    task_id="regions_in",
    directory_path="/data/sales",
    expected_filenames=["north.csv", "south.csv"],
    timeout=600,
)
""",
)
