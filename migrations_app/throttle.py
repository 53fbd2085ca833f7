"""The limit on conversions by people who have not signed in."""

import time

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest

WINDOW = 600  # seconds


def may_convert_anonymously(request: HttpRequest) -> bool:
    """Counts this conversion. Simultaneous ones may count as one.

    django-allauth's limiter is exact, but refuses whoever loses the race for its lock: an office behind one address.
    """
    if not settings.ANONYMOUS_CONVERSIONS:
        return True
    key, now = f"conversions:{get_adapter().get_client_ip(request)}", time.time()
    count, ends = cache.get(key, (0, now + WINDOW))
    if count >= settings.ANONYMOUS_CONVERSIONS:
        return False
    cache.set(key, (count + 1, ends), ends - now)
    return True
