from tests.conformance.side import ROOT
from tests.library.facts import scan, table


def test_the_recorded_facts_are_those_of_the_installed_providers():
    found = scan(*(ROOT / ".airflow" / "3").glob("lib/*/site-packages"))
    assert "bucket_key" in found["S3KeySensor"]["template_fields"]
    assert found == {name: row for name, row in table("library.tsv").items() if name in found}
