import pytest

from tests.conformance.cases import all_cases
from tests.conformance.verdict import check

CASES = all_cases()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_agrees(bench, case):
    check(bench, case)
