"""The engine's terms, as pages show them."""

import re

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from advisor.durations import in_words
from migrations_app.highlighting import highlight

register = template.Library()

PATTERNS = {
    "poll": "Poll",
    "event": "Event",
    "suspend": "Suspend",
    "reschedule": "Reschedule",
    "schedule": "Schedule",
    "orchestrate": "Orchestrate",
}
STATUSES = {
    "ready": "Runs as it is, and behaves as the sensor did.",
    "review": "Runs, with a difference that you should read about first.",
    "manual": "Needs a person. The code raises at that place, and does not guess.",
}


@register.filter
def duration(seconds: float | None) -> str:
    return "unknown" if seconds is None else in_words(seconds)


@register.filter
def pattern_name(pattern: str) -> str:
    return PATTERNS.get(pattern, pattern)


@register.filter
def status_meaning(status: str) -> str:
    return STATUSES[status]


@register.filter
def badge(status: str) -> SafeString:
    """For a status, a finding's level, an argument's outcome, or how an upload changed a sensor."""
    return format_html('<span class="badge {0}">{0}</span>', status)


@register.filter
def ticks(text: str) -> SafeString:
    """Shows `code` in a message as code."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def coloured(code: str, language: str) -> SafeString:
    return highlight(code, language)
