import io

import pytest
from django.urls import reverse

from advisor.reading import intake
from migrations_app.operations import uploads
from tests.site.estate.generated import repository

PAGES = ("project", "groups", "findings", "waiting", "order", "halfway", "spreadsheet", "report")


def sent(files):
    return intake.from_streams((path, io.BytesIO(text.encode())) for path, text in files.items())


@pytest.fixture
def estate(project, owner):
    """A plan of 8 DAGs and 24 sensors."""
    return uploads.start_plan(project, sent(repository(8)), owner).plan


@pytest.fixture
def visit(project, editor, signed_in):
    """Gets one of the project's pages as an editor, or posts to it."""
    client = signed_in(editor)

    def go(route="project", query="", form=None):
        url = reverse(route, args=[project.pk]) + query
        return client.get(url) if form is None else client.post(url, form, follow=True)

    go.client = client
    return go
