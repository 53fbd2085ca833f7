"""These need PostgreSQL's programs, so only `make test-postgres` runs this folder."""

import os

import pytest

from tests.site.ops.postgres.cluster import cluster, programs


@pytest.fixture(scope="session")
def server():
    with cluster() as url:
        yield url


@pytest.fixture(autouse=True)
def client_programs(monkeypatch):
    monkeypatch.setenv("PATH", str(programs()), prepend=os.pathsep)
