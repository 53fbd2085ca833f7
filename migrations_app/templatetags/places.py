"""Links to lines of a plan's source."""

from typing import Any

from django import template
from django.utils.html import format_html

from migrations_app.views.excerpts import source_url

register = template.Library()


@register.simple_tag(takes_context=True)
def place(context: Any, path: str | None, line: int | None) -> str:
    """On a sensor's page, a line of its own file goes by its number, and is found in the excerpt."""
    excerpt = context.get("excerpt")
    if excerpt and path in (None, excerpt.path):
        return format_html('<a class="place" href="{}">line&nbsp;{}</a>', excerpt.url(path, line), line) if line else ""
    if not path or not line:
        return format_html('<span class="place">{}</span>', path or "")
    return format_html('<a class="place" href="{}">{}:{}</a>', source_url(context["plan"], path, line), path, line)
