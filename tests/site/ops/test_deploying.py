"""docs/deploying.md is true."""

import re
import secrets
from pathlib import Path

from tests.site.ops.sites import Site

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/deploying.md").read_text()


def test_check_deploy_is_clean_under_the_documented_settings(tmp_path):
    documented = dict(re.findall(r"(?m)^(\w+)=(\S+)", re.search(r"```ini\n(.*?)```", PAGE, re.DOTALL)[1]))
    site = Site(tmp_path)
    # The check opens no connection. Even so, the page's example host is not one to name here.
    site.env |= documented | {"DATABASE_URL": re.sub(r"@[^/]+", "@127.0.0.1:1", documented["DATABASE_URL"])}
    assert site.env.pop("SENSOR_ADVISOR_SECRET_KEY")
    assert "ops.W001" in site.manage("check", "--deploy", "--fail-level", "WARNING", expect=1)
    site.env["SENSOR_ADVISOR_SECRET_KEY"] = secrets.token_urlsafe(50)
    assert "no issues (0 silenced)" in site.manage("check", "--deploy", "--fail-level", "WARNING")


def test_the_page_lists_exactly_the_settings_that_are_read():
    source = "".join(path.read_text() for path in (ROOT / "migrations_app").rglob("*.py"))
    read = set(re.findall(r'\b(?:text|flag|number)\("([A-Z_]+)"', source))
    rows = "".join(re.findall(r"(?m)^\| (`[A-Z][^|]+)\|", PAGE))
    assert set(re.findall(r"`(\w+)`", rows)) == read | {"DATABASE_URL"}
