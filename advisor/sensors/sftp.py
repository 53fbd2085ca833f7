"""SFTPSensor and @task.sftp_sensor: a regular file, or names that fit a pattern in a directory."""

from dataclasses import replace

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family
from advisor.sensors.moments import kept_if_relative
from advisor.sensors.resources import file_arrived
from advisor.values import UNKNOWN

TEMPLATED = ("path", "file_pattern", "newer_than", "sftp_conn_id")


def check(call: Call) -> Check:
    if call.task.class_name == "task.sftp_sensor":
        call.templated = (*TEMPLATED, "op_args", "op_kwargs")
    path, options = call.required("path"), call.keywords(pattern="file_pattern")
    if since := call.use("newer_than"):
        options.append(f"newer_than={kept_if_relative(call, 'newer_than', since.code)}")
    call.dropped("use_managed_conn", "Each check opens one connection and closes it.")
    call.info(
        "The server's key must be in the worker's known_hosts or the connection's `host_key`, unless the connection "
        "sets `no_host_key_check`. Older SSH providers trusted any key."
    )
    files = called("sftp_files", call.connection("sftp_conn_id", "sftp_default"), path, *options)
    if call.value("python_callable") and not call.peek("deferrable"):
        return Check(called("with_files_found", files, follow_up(call)), path, gives="poke_value")
    for name in ("python_callable", "op_args", "op_kwargs"):
        call.dropped(name, "Airflow called nothing here.")
    return Check(files, path)


def follow_up(call: Call) -> str:
    """Airflow adds `files_found` to the function's keywords only if it already has some."""
    files, keywords = call.local("files"), call.use("op_kwargs")
    arguments = [f"*({positional.code})"] if (positional := call.use("op_args")) else []
    if keywords and keywords.kind == "dict":
        arguments += [f'**({keywords.code} | {{"files_found": {files}}})'] if keywords.keys else []
    elif keywords and call.peek("op_kwargs") is UNKNOWN:
        arguments.append(f'**(({keywords.code}) and ({keywords.code}) | {{"files_found": {files}}})')
    function = call.code("python_callable")
    return f"lambda {files}: {called(function if function.isidentifier() else f'({function})', *arguments)}"


SFTP = Family(
    "SFTPSensor",
    check,
    templated=TEMPLATED,
    event=lambda call: file_arrived("sftp", call.value("path")),
    example="""SFTPSensor(
    task_id="statement_sent",
    sftp_conn_id="bank",
    path="/outbox",
    file_pattern="statement_*.csv",
    poke_interval=300,
    timeout=7200,
)
""",
)
DECORATED = replace(
    SFTP,
    name="_DecoratedSFTPSensor",
    example="""@task.sftp_sensor(sftp_conn_id="bank", path="/outbox/statement.csv", timeout=600)
def statement_sent():
    return "ready to load"


statement_sent()
""",
)
