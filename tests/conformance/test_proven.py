from tests.conformance.case import VERSIONS
from tests.conformance.cases import all_cases
from tests.conformance.proven import wanted


def test_the_docs_and_the_catalogue_are_in_step_with_the_cases():
    stale = [path.name for path, text in wanted().items() if path.read_text() != text]
    assert not stale, "Run: python -m tests.conformance.proven"


def test_no_case_repeats_another():
    seen = {}
    for case_id, case in all_cases().items():
        if not case.given:  # two worlds cannot be told apart without running them
            inputs = repr(
                [case.source, case.files, case.runs, case.answers, case.versions, case.stubs, case.data_intervals]
            )
            assert seen.setdefault(inputs, case_id) == case_id


def test_at_least_two_hundred_cases_agree_on_both_versions():
    assert sum(case.versions == VERSIONS and not case.differs for case in all_cases().values()) >= 200
