"""What has to be installed and created before flows can run."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from advisor.model import SetupStep, Target
from advisor.naming import prefect_name, variable_slug
from advisor.sensors.call import Block
from advisor.writing.flows import Flow
from advisor.writing.scripting import script
from advisor.writing.senders import automations_script, sender_steps
from advisor.writing.standins import NAMED_CONNECTION

# Import -> package, the longest match winning. Versions are those that the generated code is tested on.
PACKAGES = {
    "prefect": "prefect==3.10.0",
    "prefect_aws": "prefect-aws==0.8.1",
    "prefect_gcp": "prefect-gcp[cloud_storage]==0.6.22",
    "prefect_sqlalchemy": "prefect-sqlalchemy==0.7.0",
    "pendulum": "pendulum==3.3.0",
    "croniter": "croniter==8.0.1",
    "requests": "requests==2.34.2",
    "paramiko": "paramiko==5.1.0",
    "azure.identity": "azure-identity==1.27.1",
    "azure.storage.blob": "azure-storage-blob==12.31.1",
    "databricks.sql": "databricks-sql-connector==4.11.0",
    "google.cloud.bigquery": "google-cloud-bigquery==3.47.2",
    "google.cloud.pubsub_v1": "google-cloud-pubsub==2.44.1",
    "hdfs": "hdfs==2.7.3",
    "hmsclient": "hmsclient==0.1.1",
    "jsonpath_ng": "jsonpath-ng==1.18.0",
    "redis": "redis==8.2.1",
    "dateutil": "python-dateutil",
    "yaml": "pyyaml",
    "pandas": "pandas",
    **dict.fromkeys(("boto3", "botocore"), "prefect-aws==0.8.1"),
    **dict.fromkeys(("google.auth", "google.cloud.storage"), "prefect-gcp[cloud_storage]==0.6.22"),
    "sqlalchemy": "prefect-sqlalchemy==0.7.0",
}
SECRET = re.compile(r"""Secret\.load\(\s*["']([a-z0-9-]+)["']""")
VARIABLE = re.compile(r"""\bVariable\.get\(\s*(?:key=)?["']([\w.-]+)["']""")


class Requirements(NamedTuple):
    packages: list[str]
    unknown: list[str]  # the user's own imports, whose package only they know


def requirements(flows: Sequence[Flow], imports: Iterable[str]) -> Requirements:
    packages = {PACKAGES["prefect"]}.union(*(call.packages for flow in flows for call in flow.calls))
    users = {each.code.strip(): each for flow in flows for each in flow.plan.dag.definitions if each.imports}
    unknown = set()
    for statement in imports:
        path = statement.split(" ", 1)[1].split(" as ")[0].replace(" import ", ".").split(".")
        prefixes = (".".join(path[:length]) for length in range(len(path), 0, -1))
        if package := next((PACKAGES[prefix] for prefix in prefixes if prefix in PACKAGES), None):
            packages.add(package)
        elif path[0] not in (*sys.stdlib_module_names, "airflow") and statement in users:
            unknown |= set() if users[statement].project_files else {path[0]}
    return Requirements(sorted(packages), sorted(unknown))


def blocks_of(flows: Sequence[Flow], code: str) -> list[Block]:
    blocks = {block for flow in flows for call in flow.calls for block in call.blocks}
    return sorted(blocks | {Block("connection", name) for name in NAMED_CONNECTION.findall(code)})


def blocks_script(flows: Sequence[Flow], code: str) -> str:
    connections = [tuple(block) for block in blocks_of(flows, code)]
    return script("create_blocks", CONNECTIONS=connections, SECRETS=sorted(set(SECRET.findall(code))))


def setup_steps(flows: Sequence[Flow], target: Target, needed: Requirements, code: str) -> list[SetupStep]:
    packages, unknown = needed
    blocks = blocks_of(flows, code)
    explanation = "Wherever the flow runs, and where you deploy from."
    explanation += " Add your database's driver, such as psycopg2-binary." * any(each.kind == "sql" for each in blocks)
    explanation += f" Your own code also imports: {', '.join(unknown)}." * bool(unknown)
    steps = [SetupStep("Install the packages", explanation, shlex.join(["pip", "install", *packages]), "bash")]
    if blocks or SECRET.search(code):
        named = ", ".join(dict.fromkeys(block.conn_id for block in blocks if block.conn_id)) or "your settings"
        explanation = f"A block is Prefect's saved connection. Run this on your own machine to save them from {named}."
        steps.append(
            SetupStep("Save the blocks", explanation, blocks_script(flows, code), "python", "create_blocks.py")
        )
    if names := sorted({variable_slug(name) for name in VARIABLE.findall(code)}):
        commands = "\n".join(f"prefect variable set {shlex.quote(name)} VALUE" for name in names)
        steps.append(SetupStep("Set the variables", "These were Airflow Variables.", commands, "bash"))
    pool = shlex.quote(prefect_name(target.work_pool))
    commands = f"prefect work-pool create {pool} --type process  # once\n"
    commands += f"prefect deploy --all\nprefect worker start --pool {pool}"
    steps.append(SetupStep("Deploy", "Run this beside prefect.yaml, with the Python under flows/.", commands, "bash"))
    if automations := automations_script(flows, target):
        explanation = "Run this once. Name a notification block, to be told when an event or a task is late."
        steps.append(SetupStep("Create the automations", explanation, automations, "python", "create_automations.py"))
    steps += sender_steps(flows, target)
    if started := [f"{flow.plan.name}/{flow.plan.name}" for flow in flows if flow.in_form("start")]:
        explanation = "What arrived before the deployment sent no event. A run started by hand checks for it."
        commands = "\n".join(f"prefect deployment run {shlex.quote(name)}" for name in started)
        steps.append(SetupStep("Catch what is already there", explanation, commands, "bash"))
    return steps
