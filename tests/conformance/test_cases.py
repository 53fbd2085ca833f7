import pytest

from tests.conformance.cases import all_cases
from tests.conformance.verdict import check

# test_library.py runs the rest, which need Airflow on the Prefect side too.
CASES = {name: case for name, case in all_cases().items() if not name.startswith("library-")}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_agrees(bench, case):
    check(bench, case)
