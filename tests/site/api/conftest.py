import pytest
from django.test import Client

from migrations_app.api.models import issue


@pytest.fixture
def api(owner):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {issue(owner, 'CI')}"})
