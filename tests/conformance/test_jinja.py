"""Translated templates give what Airflow 2 and 3 render. JINJA_TEMPLATES and JINJA_SEED widen the search."""

import json
import os
import random
import re
import subprocess
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import pendulum
import pytest

from advisor.model import Value
from advisor.reading.jinja import Environment, translate
from advisor.runtime import templates as runtime
from advisor.runtime.xcoms import XComs
from tests.conformance import jinja_world as world
from tests.conformance.jinja_templates import templates

ROOT = Path(__file__).parents[2]
COUNT = int(os.environ.get("JINJA_TEMPLATES", "1000"))
SEED = int(os.environ.get("JINJA_SEED", "0"))


def constant(data):
    return Value(repr(data), "constant", data)


def mapping(values):
    code = ", ".join(f"{key!r}: {value.code}" for key, value in values.items())
    return Value(f"{{{code}}}", "dict", keys=tuple(values), items=tuple(values.values()))


def environment(native):
    return Environment(
        dag_id="orders",
        task_key="wait",
        task_id="wait",
        macros=mapping({name: Value(code) for name, code in world.MACROS.items()}),
        filters=mapping({name: Value(code) for name, code in world.FILTERS.items()}),
        params=mapping({name: constant(data) for name, data in world.TASK_PARAMS.items()}),
        native=native,
    )


def get_variable(key, default_var=..., deserialize_json=False):
    if key not in world.VARIABLES and default_var is not ...:
        return default_var
    return json.loads(world.VARIABLES[key]) if deserialize_json else world.VARIABLES[key]


def flow_names():
    start = pendulum.datetime(2024, 2, 28, 6, 30)
    xcom = XComs()
    xcom.values = world.XCOMS
    connection = SimpleNamespace(**world.CONNECTION, extra_dejson=world.CONNECTION["extra"])
    return vars(runtime) | {
        "logical_date": start,
        "data_interval_start": start,
        "data_interval_end": start.add(days=1),
        "previous_logical_date": start.subtract(days=1),
        "next_logical_date": start.add(days=1),
        "ds": "2024-02-28",
        "ds_nodash": "20240228",
        "ts": "2024-02-28T06:30:00+00:00",
        "run_id": "scheduled__1",
        "ts_nodash": "20240228T063000",
        "ts_nodash_with_tz": "20240228T063000+0000",
        "params": world.DAG_PARAMS | world.CONF,
        "conf": world.CONF,
        "xcom": xcom,
        "Variable": SimpleNamespace(get=get_variable),
        "load_connection": {"api": connection}.__getitem__,
        "pendulum": pendulum,
        "time": time,
        "uuid": uuid,
        "random": random,
    }


def with_computed_pieces(template):
    """As if an f-string had put the word "extract" and each "a/" there."""
    parts = re.split("(extract|a/)", template)
    items = [Value(f"{part!r}[:]") if index % 2 else constant(part) for index, part in enumerate(parts)]
    return Value("", "text", items=tuple(items))


def run(value, names):
    """With only the names that the value says it needs."""
    try:
        return eval(value.code, {name: names[name] for name in value.names})
    except NameError:
        raise
    except Exception:
        return Exception


def rendered_by_airflow(version, cases, folder):
    (folder / "cases.json").write_text(json.dumps(cases))
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_API": json.dumps(world.CONNECTION),
        **{f"AIRFLOW_VAR_{name.upper()}": text for name, text in world.VARIABLES.items()},
    }
    python = ROOT / ".airflow" / version / "bin" / "python"
    command = [python, "-m", "tests.conformance.jinja_on_airflow", folder / "cases.json", folder / "results.json"]
    done = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-4000:]
    return json.loads((folder / "results.json").read_text())


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore:invalid:DeprecationWarning")  # from as_native
@pytest.mark.parametrize("version", ["2", "3"])
def test_translation_equals_airflows_rendering(version, tmp_path):
    cases = [(template, index % 5 == 0) for index, template in enumerate(templates(COUNT, version, SEED))]
    expected = rendered_by_airflow(version, cases, tmp_path)
    names = flow_names()
    differences = []
    for (template, native), rendering in zip(cases, expected, strict=True):
        for text in (constant(template), with_computed_pieces(template)):
            value = translate(text, environment(native))
            if native and (value.findings or rendering == "Undefined"):  # Jinja's own object, which no task can use
                assert "{% end" in template or rendering == "Undefined"
                continue
            assert not value.findings, template
            result = run(value, names)
            if rendering != ("raises" if result is Exception else repr(result)):
                differences.append(f"{template!r} {native=}\n  {value.code}\n  {rendering}\n  {result!r}")
            elif value.kind == "text" and result is not Exception:
                assert "".join(str(run(item, names)) for item in value.items) == result, template
    assert not differences, f"{len(differences)} differ:\n" + "\n".join(sorted(set(differences), key=len)[:15])
    assert expected.count("raises") < COUNT / 8
