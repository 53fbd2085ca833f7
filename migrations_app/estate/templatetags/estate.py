import re
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from advisor.durations import in_words
from advisor.estate.history import DAY
from migrations_app.estate.inventory import Entry
from migrations_app.estate.selection import Selection
from migrations_app.estate.views.cutover import checklist_of
from migrations_app.estate.wording import rough_time, waiting_time
from migrations_app.models import Sensor

register = template.Library()
register.filter("rough", rough_time)


@register.filter
def limit(seconds: float | None) -> str:
    """A timeout, which is often whole days."""
    return in_words(seconds) if seconds and seconds % DAY == 0 else rough_time(seconds)


@register.filter
def breakable(name: str) -> SafeString:
    """Lets a long id wrap between its words."""
    return mark_safe(re.sub(r"(?<=_)(?!_)", "<wbr>", escape(name)))


@register.filter
def waiting(entry: Entry) -> str:
    return waiting_time(entry)


@register.simple_tag
def sortable(selection: Selection, name: str, label: str, classes: str = "") -> str:
    """A column's heading, which sorts by it, or the other way round if it does already."""
    order = {name: "ascending", f"-{name}": "descending"}.get(selection.sort, "none")
    query = selection.query(sort=f"-{name}" if order == "ascending" else name)
    return format_html('<th class="{}" aria-sort="{}"><a href="{}">{}</a></th>', classes, order, query, label)


@register.simple_block_tag
def table(content: SafeString, label: str, classes: str = "") -> str:
    """Where it is wider than the screen, the keyboard can scroll it."""
    region = '<div class="table" tabindex="0" role="region" aria-label="{}"><table class="{}">{}</table></div>'
    return format_html(region, label, classes, content)


@register.inclusion_tag("estate/cutover.html", takes_context=True)
def cutover(context: Any, sensor: Sensor) -> dict[str, Any]:
    shared = {name: context.get(name) for name in ("can_edit", "is_member", "csrf_token")}
    return shared | checklist_of(sensor)
