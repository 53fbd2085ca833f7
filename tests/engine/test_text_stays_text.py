"""Whatever a user's text holds, it is only ever text in the Python, the YAML and the shell commands."""

import ast
import re
import subprocess

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.model import Answers
from advisor.writing.export import export
from tests.converting import convert, read

TRAPS = ["'", '"', '"""', "\\", "\n", "\r", "\x0c", "\u2028", "#", "{", "}", "$(", "`", ")", ";", ": ", "%", "*", " "]
TRAPS += ["{{ prefect.blocks.secret.key }}", "{{ $HOME }}", "\nBOOM()\n", "$(BOOM)", "';BOOM;'", '");BOOM("']
texts = st.lists(st.sampled_from(TRAPS) | st.characters(codec="utf-8", min_codepoint=1), max_size=6).map("".join)

SOURCE = """
from somewhere import Other
with DAG({text}, schedule=None):
    S3KeySensor(task_id="a" + {text}, bucket_name={raw}, bucket_key={raw}, aws_conn_id={raw})
with DAG("b" + {text}, schedule=None):
    FileSensor(task_id={text}, filepath={raw}) >> Other(task_id="o" + {text}, note={text})  # {comment}
with DAG("c", schedule=None):
    ExternalTaskSensor(task_id="e", external_dag_id={raw}, external_task_id={raw})
    SqlSensor(task_id="s", conn_id={raw}, sql="SELECT '{{{{ ds }}}}', " + {raw})
"""
# Every command is a function that does nothing, so only text that broke out of its quotes can print.
SHELL = 'PATH=/nonexistent; command_not_found_handle() { [ "$1" != BOOM ] || echo BOOM >&2; }\n'


def strings_in(document):
    if isinstance(document, dict):
        document = [value for key, value in document.items() if key != "template"]
    return [text for each in document for text in strings_in(each)] if isinstance(document, list) else [str(document)]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(texts)
def test_text_stays_text(text):
    raw = repr("x{% raw %}" + text + "{% endraw %}")
    source = SOURCE.format(text=repr("x" + text), raw=raw, comment=re.sub(r"[\r\n]", " ", text))
    name = re.sub(r"[/\\\x00-\x1f]", "_", text) + "dag.py"
    conversions = convert(read({name: source}), Answers(push=True), airflow="3", work_pool=text)
    files = export(conversions, {})
    for path, content in files.items():
        assert re.fullmatch(r"[\w/.]+", path, re.ASCII)
        if path.endswith(".py"):
            assert "BOOM" not in {node.id for node in ast.walk(ast.parse(content)) if isinstance(node, ast.Name)}
    deployments = yaml.safe_load(files["prefect.yaml"])["deployments"]
    assert len(deployments) >= 3
    assert not any("{{" in each for each in strings_in(deployments))
    commands = [step.code for each in conversions for step in each.whole_flow().setup if step.language == "bash"]
    done = subprocess.run(["bash", "-c", SHELL + "\n".join(commands)], capture_output=True, check=False)
    assert done.stderr == b""
