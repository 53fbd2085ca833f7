import pytest

from tests.conformance.bench import Bench
from tests.conformance.case import VERSIONS


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    with Bench(tmp_path_factory.mktemp("bench"), VERSIONS) as started:
        yield started
