"""The services as pytest fixtures. Each starts once, on first use, and is empty at the start of a test."""

import pytest

from tests.services.disk import Database, Folder


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    from tests.services.prefect_server import prefect_server

    with prefect_server(tmp_path_factory.mktemp("prefect")) as server:
        yield server


@pytest.fixture(scope="session")
def running_aws():
    from tests.services.aws import aws_server

    with aws_server() as service:
        yield service


@pytest.fixture(scope="session")
def running_gcs():
    from tests.services.gcs import gcs_server

    with gcs_server() as service:
        yield service


@pytest.fixture
def aws(running_aws):
    running_aws.reset()
    return running_aws


@pytest.fixture
def gcs(running_gcs):
    running_gcs.reset()
    return running_gcs


@pytest.fixture
def web():
    from tests.services.web import web_server

    with web_server() as service:
        yield service


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "files")


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "warehouse.db")
