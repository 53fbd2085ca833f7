"""What becomes of the Airflow imports in a user's own code."""

import re
from collections.abc import Sequence

from advisor.lifting import stand_in
from advisor.model import Definition
from advisor.sensors.call import Block, Call

NAMED_CONNECTION = re.compile(r"""load_connection\(\s*["']([\w.-]+)["']""")
# These read Airflow's own database, which a flow does not have.
METADATA = re.compile(
    r"\.(DagRun|TaskInstance|DagModel|DagBag|XCom|Pool|TaskFail|provide_session|create_session|Session|settings)$"
)


def from_airflow(definition: Definition) -> bool:
    return (definition.imports or "").partition(".")[0] == "airflow"


def replacement(definition: Definition) -> str | None:
    """The runtime's name that stands in for this import."""
    name = (definition.imports or "").rpartition(".")[2]
    return name if from_airflow(definition) and stand_in(name) else None


def findings_about(call: Call, definitions: Sequence[Definition]) -> None:
    call.blocks |= {Block("connection", name) for each in definitions for name in NAMED_CONNECTION.findall(each.code)}
    for definition in filter(from_airflow, definitions):
        if replacement(definition) == "Variable":
            call.info("Airflow Variables are read from Prefect variables of the same name, in lower case.")
        elif replacement(definition):
            continue
        elif METADATA.search(definition.imports or ""):
            call.manual(f"`{definition.name}` reads Airflow's own database. Ask Prefect's API for the same fact.")
        else:
            call.packages.add("apache-airflow")
            call.review(f"`{definition.imports}` is still imported from Airflow, which the flow uses as a library.")
