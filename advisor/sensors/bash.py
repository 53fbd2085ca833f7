"""BashSensor: exit code 0 is true, and any other waits."""

import re

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family

NEEDS_AIRFLOW = re.compile(r"\$\{?AIRFLOW_|\bairflow +(dags|tasks|variables|connections|db|jobs|\w+_state)\b")


def check(call: Call) -> Check:
    command = call.required("bash_command")
    if NEEDS_AIRFLOW.search(command):
        call.review("The command uses Airflow's own variables or command line, which a Prefect worker does not have.")
    call.info("The command runs on the worker, which needs the programs and mounts that Airflow's workers had.")
    ran = called("bash", command, *call.keywords("env", "output_encoding"))
    test = called("command_passes", ran, *call.keywords("retry_exit_code"))
    return Check(test, repr("The command does not pass yet"))


BASH = Family(
    "BashSensor",
    check,
    templated=("bash_command", "env"),
    example="""BashSensor(
    task_id="export_sealed",
    bash_command="test -s /srv/exports/_SUCCESS",
    poke_interval=30,
    timeout=600,
)
""",
)
