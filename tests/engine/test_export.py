"""Frozen flows in an export, and the names on which the engine, the flows and the scripts must agree."""

from hypothesis import given, settings
from hypothesis import strategies as st

from advisor import naming
from advisor.runtime.connections import block_name
from advisor.runtime.standins.variable import variable_name
from advisor.writing.export import export
from advisor.writing.scripts import create_blocks
from tests.converting import convert, read

TWO = """
with DAG("kept", schedule=None):
    S3KeySensor(task_id="wait", bucket_key="s3://landing/a", aws_conn_id="lake")
with DAG("open", schedule=None):
    FileSensor(task_id="wait", filepath="/drop/a")
"""


def test_a_frozen_flow_is_exported_as_it_stands_with_all_that_it_needs():
    kept, other = convert(read(TWO), airflow="3")
    listing = kept.whole_flow()
    files, plain = export([kept, other], {}, {kept.plan.dag.key: listing}), export([kept, other], {})
    assert files["flows/kept.py"] == listing.code
    assert "s3_key_exists" in plain["flows/_shared.py"] and "s3_key_exists" not in files["flows/_shared.py"]
    for name in ("requirements.txt", "create_blocks.py", "prefect.yaml"):
        assert files[name] == plain[name]


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("aZ09_-. /é"))
def test_each_copy_of_a_naming_rule_gives_the_same_name(text):
    """A generated file cannot import the engine, so it holds a copy."""
    assert naming.block_slug(text) == block_name(text) == create_blocks.block_name(text)
    assert naming.variable_slug(text) == variable_name(text)
