"""Shows what Airflow does with some cases, with no conversion: python -m tests.conformance.airflow_only PREFIX..."""

import json
import sys
import tempfile
from pathlib import Path

from tests.conformance.bench import Bench
from tests.conformance.case import VERSIONS
from tests.conformance.cases import all_cases
from tests.conformance.side import Broken
from tests.conformance.verdict import check_premise


def show(bench, case_id, case, version):
    try:
        outcome = bench.on_airflow(case, version)
        check_premise(case, outcome)
    except (AssertionError, Broken) as error:
        print("WRONG", case_id, version, error, flush=True)
        return False
    print("ok", case_id, version, json.dumps(outcome), flush=True)
    return True


if __name__ == "__main__":
    chosen = {case_id: case for case_id, case in all_cases().items() if case_id.startswith(tuple(sys.argv[1:]))}
    with tempfile.TemporaryDirectory() as path, Bench(Path(path), VERSIONS, with_prefect=False) as bench:
        results = [show(bench, case_id, case, version) for case_id, case in chosen.items() for version in case.versions]
    sys.exit(not all(results))
