"""The one path from a read DAG to its results, for pages, the API and the command line."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from advisor.caching import cached_property
from advisor.lifting import lift
from advisor.linting import formatted
from advisor.model import Answers, Assessment, Dag, Finding, Listing, Reading, Status, Target, VersionEvidence
from advisor.naming import identifier, prefect_name, unused_name
from advisor.writing.deployments import deployments_of, prefect_yaml
from advisor.writing.flows import Flow
from advisor.writing.functions import TaskFunction
from advisor.writing.interplay import flow_findings
from advisor.writing.modules import parts_of, standalone
from advisor.writing.plan import Plan
from advisor.writing.setup import PACKAGES, requirements, setup_steps

LEVELS = {"manual": 0, "review": 1, "info": 2}
# A flow's folder comes first on the import path, so its file must not hide a module.
MODULES = {*sys.stdlib_module_names, *PACKAGES, "airflow", "google", "azure", "pydantic", "httpx", "redis", "truthound"}


class Conversion:
    """One DAG under one set of answers. `name` is a pair from `flow_names`."""

    def __init__(
        self,
        dag: Dag,
        answers: Mapping[str, Answers],
        target: Target,
        others: Mapping[str, Dag] | None = None,
        name: tuple[str, str] | None = None,
    ) -> None:
        flow_name, self.filename = name or flow_names([dag])[dag.key]
        self.plan = Plan(dag, answers, target, others or {}, flow_name)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.plan, self.plan.order, whole=True)

    def assess(self, task_key: str) -> Assessment:
        sensor = self.plan.sensors[task_key]
        call = sensor.function.call
        findings = self.findings_of(sensor.function)
        worst = findings[0].level if findings else "info"
        status: Status = "ready" if worst == "info" else worst
        return Assessment(
            key=self.plan.dag.sensor_key(call.task),
            poke_interval=sensor.wait.interval,
            timeout=sensor.wait.timeout,
            mode=sensor.wait.mode,
            decision=sensor.decision,
            status=status,
            findings=findings,
            fates=tuple(call.fates[name] for name in {**call.task.arguments, **call.fates} if name in call.fates),
            needs_version=call.needs_version,
        )

    def findings_of(self, function: TaskFunction) -> tuple[Finding, ...]:
        """The worst first, and each message once."""
        found = [*function.call.findings, *flow_findings(self.plan, function)]
        return tuple(sorted({each.message: each for each in found}.values(), key=lambda each: LEVELS[each.level]))

    def snippet(self, task_key: str) -> Listing:
        return snippets([(self, task_key)])[0]

    def whole_flow(self) -> Listing:
        draft = self.draft(self.flow)
        return replace(draft, code=formatted([draft.code])[0])

    def snippet_flow(self, task_key: str) -> Flow:
        """The sensor, and the tasks whose results it reads."""
        wanted, pending = set(), [task_key]
        while pending:
            if (key := pending.pop()) not in wanted and key in self.plan.tasks:
                wanted.add(key)
                pending += self.plan.function(key).call.pulls
        return Flow(self.plan, sorted(wanted, key=self.plan.position.__getitem__), whole=False)

    def draft(self, flow: Flow) -> Listing:
        parts = parts_of(flow)
        lifted = lift(parts.runtime_names, parts.words)
        code = standalone(flow, parts, lifted)
        return Listing(
            self.filename,
            code,
            prefect_yaml(deployments_of(flow, f"flows/{self.filename}"), self.plan.target),
            tuple(setup_steps([flow], self.plan.target, requirements([flow], parts.imports | lifted.imports), code)),
            tuple(function.key for function in flow.functions if function.placeholder),
        )


def snippets(sensors: Sequence[tuple[Conversion, str]]) -> list[Listing]:
    """Many at once, which formats them in one go."""
    drafts = [conversion.draft(conversion.snippet_flow(key)) for conversion, key in sensors]
    codes = formatted([draft.code for draft in drafts])
    return [replace(draft, code=code) for draft, code in zip(drafts, codes, strict=True)]


def settle(target: Target, evidence: VersionEvidence | None) -> Target:
    """A version that a person gave wins over the one that the source shows."""
    return replace(target, airflow=evidence.version) if evidence and target.airflow is None else target


def flow_names(dags: Iterable[Dag]) -> dict[str, tuple[str, str]]:
    """Each DAG's flow name and file name, distinct even where ids collide."""
    flows: set[str] = set()
    files = set(MODULES)
    names = {}
    for dag in sorted(dags, key=lambda dag: (dag.dag_id is None, dag.key)):
        sensor = next((each.task_id for each in dag.sensors if dag.bare), None)
        wanted = name = prefect_name(dag.dag_id or sensor or PurePosixPath(dag.file).stem)
        copy = 1
        while name in flows:
            copy += 1
            name = f"{wanted}-{copy}"
        flows.add(name)
        names[dag.key] = (name, f"{unused_name(identifier(name, 'flow'), files, 'flow')}.py")
    return names


def conversions(reading: Reading, answers: Mapping[str, Answers], target: Target) -> list[Conversion]:
    """One for each DAG. `answers` is by Dag.sensor_key."""
    target, names = settle(target, reading.airflow), flow_names(reading.dags)
    others = {dag.dag_id: dag for dag in reading.dags if dag.dag_id}
    return [
        Conversion(
            dag,
            {sensor.key: given for sensor in dag.sensors if (given := answers.get(dag.sensor_key(sensor)))},
            target,
            others,
            names[dag.key],
        )
        for dag in reading.dags
    ]
