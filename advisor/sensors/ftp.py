"""FTPSensor and FTPSSensor: the server gives a modification time for the exact path."""

from dataclasses import replace

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family
from advisor.sensors.resources import file_arrived


def check(call: Call) -> Check:
    path, secure = call.required("path"), ["secure=True"] * (call.task.base == "FTPSSensor")
    call.dropped("fail_on_transient_errors", "It had no effect: Airflow raises on a 4xx reply either way.")
    return Check(called("ftp_file_exists", call.connection("ftp_conn_id", "ftp_default"), path, *secure), path)


FTP = Family(
    "FTPSensor",
    check,
    templated=("path", "ftp_conn_id"),
    event=lambda call: file_arrived("ftp", call.value("path")),
    example="""FTPSensor(task_id="prices_sent", ftp_conn_id="supplier", path="/out/prices.csv", timeout=600)
""",
)
FTPS = replace(FTP, name="FTPSSensor", example=FTP.example.replace("FTPSensor", "FTPSSensor"))
