"""The reader against Airflow's own DagBag, on the example DAGs that ship with Airflow and its providers."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from advisor.reading import intake, pool
from tests.conformance.bench import AIRFLOW_SETTINGS, clean_environment
from tests.conformance.case import VERSIONS
from tests.conformance.side import ROOT

DEFAULTS = {"retries": 0, "retry_delay": 300, "trigger_rule": "all_success"}
SENSOR_DEFAULTS = {"timeout": 604800, "poke_interval": 60, "mode": "poke", "soft_fail": False}


def on_airflow(version, home, folders=()):
    """For each folder: DAG id -> task id -> what Airflow says of the task."""
    script, result = Path(__file__).with_name("dagbag_on_airflow.py"), home / "bag.json"
    command = [ROOT / ".airflow" / version / "bin" / "python", "-P", script, result, *folders]
    environment = clean_environment(home, AIRFLOW_HOME=str(home), **AIRFLOW_SETTINGS)
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(result.read_text())


def is_claimed(task):
    """The reader says that it knows this task: its id, that it exists, and what it is."""
    sure = not any(finding.level != "info" for finding in task.findings)
    return sure and task.task_id is not None and task.only_if is None and all(each.mapped for each in task.repeats)


def differences(dag, real, tally):
    claimed = {task.key: task for task in dag.tasks if is_claimed(task)}
    complete = len(claimed) == len(dag.tasks) and all(finding.level == "info" for finding in dag.findings)
    known_ids = {task.task_id for task in claimed.values()}
    if complete and (absent := real.keys() - known_ids):
        yield f"lacks {sorted(absent)}"
    for task in claimed.values():
        if task.task_id not in real:
            yield f"{task.task_id} is not a task"
            continue
        theirs = real[task.task_id]
        upstream = {claimed[key].task_id for key in task.upstream if key in claimed}
        tally.update(tasks=1, edges=len(upstream), sensors=task.is_sensor)
        facts = {
            "upstream": (upstream, known_ids.intersection(theirs["upstream"])),
            "is_sensor": (task.is_sensor, theirs["is_sensor"]),
        }
        for name, default in (DEFAULTS | (SENSOR_DEFAULTS if theirs["is_sensor"] else {})).items():
            value = task.arguments.get(name)
            if theirs["settings"][name] is not None and (value is None or value.kind in ("constant", "duration")):
                facts[name] = (default if value is None else value.data, theirs["settings"][name])
        for name, (ours, wanted) in facts.items():
            if ours != wanted:
                yield f"{task.task_id}: {name} is {wanted!r}, not {ours!r}"


def compare(bags):
    tally, found = Counter(), []
    for folder, bag in bags.items():
        ours = {dag.dag_id: dag for dag in pool.read(intake.from_paths([Path(folder)])).dags}
        tally.update(real_dags=len(bag), real_tasks=sum(map(len, bag.values())), dags=len(bag.keys() & ours.keys()))
        for dag_id in sorted(bag.keys() & ours.keys()):
            found += [f"{dag_id}: {each}" for each in differences(ours[dag_id], bag[dag_id], tally)]
    return tally, found


@pytest.mark.parametrize("version", VERSIONS)
def test_what_the_reader_claims_is_what_the_dagbag_holds(version, tmp_path):
    tally, found = compare(on_airflow(version, tmp_path))

    print(dict(tally))
    assert found == []
    assert tally["real_tasks"] > 200
    assert tally["tasks"] >= 0.95 * tally["real_tasks"]
