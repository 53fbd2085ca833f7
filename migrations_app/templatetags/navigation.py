from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def project_tab(context: Any, route: str, label: str) -> str:
    url = reverse(route, args=[context["project"].pk])
    path = context["request"].path
    current = "page" if path == url or (route != "project" and path.startswith(url)) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, label)
