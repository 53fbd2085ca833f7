"""FileSensor: a glob under the connection's base path."""

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, EventSource, Family
from advisor.sensors.resources import file_arrived
from advisor.values import known_start


def check(call: Call) -> Check:
    path = call.required("filepath")
    value = call.value("filepath")
    located = path
    if value and known_start(value)[0].startswith("/"):
        call.dropped("fs_conn_id", "The path is absolute, so the connection's base path never applied.")
    else:
        located = called("under_base_path", call.connection("fs_conn_id", "fs_default"), path)
    call.info("The check reads the worker's own disk, so the worker needs the mount that Airflow's workers had.")
    return Check(called("file_exists", located, *call.keywords("recursive")), path)


def event(call: Call) -> EventSource | None:
    return file_arrived("file", call.value("filepath"))


FILE = Family(
    "FileSensor",
    check,
    templated=("filepath", "fs_conn_id"),
    event=event,
    example="""FileSensor(
    task_id="returns_dropped",
    filepath="/srv/drop/returns_*.csv",
    poke_interval=60,
    timeout=3600,
)
""",
)
