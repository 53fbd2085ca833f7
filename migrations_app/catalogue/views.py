"""Which sensors convert, and how."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from advisor import catalogue


@require_safe
def sensor_list(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")[:200]
    context = {"query": query, "entries": catalogue.search(query), "summary": catalogue.summary()}
    return render(request, "catalogue/list.html", context)
