"""The part of a file that explains a sensor, and links to its lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.safestring import SafeString

from advisor.model import Assessment, Dag, Task
from migrations_app.highlighting import highlight
from migrations_app.models import Plan
from migrations_app.operations.writes import storable

WHOLE_FILE = 12  # lines
LONGEST_CALL = 200
AROUND_CALL = 1


def source_url(plan: Plan, path: str, line: int | None = None) -> str:
    return f"{reverse('source', args=[plan.pk])}?{urlencode({'path': path})}{f'#L{line}' if line else ''}"


@dataclass(frozen=True)
class Excerpt:
    plan: Plan
    path: str
    shown: set[int]
    html: SafeString

    def url(self, path: str | None, line: int | None) -> str:
        if path in (None, self.path) and line in self.shown:
            return f"#L{line}"
        return source_url(self.plan, path or self.path, line)


def excerpt_of(plan: Plan, dag: Dag, task: Task, assessment: Assessment) -> Excerpt:
    text = plan.sources.filter(path=storable(task.file)).values_list("text", flat=True).first() or ""
    call = range(task.line, min(task.end_line, task.line + LONGEST_CALL) + 1)
    if text.count("\n") <= WHOLE_FILE:
        blank = len(text) - len(text.lstrip("\n"))  # as a repair leaves the prose around a paste
        shown = set(range(blank + 1, WHOLE_FILE + 2))
    else:
        shown = set(range(call.start - AROUND_CALL, call.stop + AROUND_CALL))
        shown.update(_cited(dag, task, assessment))
    return Excerpt(plan, task.file, shown, highlight(text, "python", shown=shown, marked=call, anchors=True))


def _cited(dag: Dag, task: Task, assessment: Assessment) -> Iterable[int]:
    places = [
        (dag.file, None if dag.bare else dag.line),
        *((fate.file, fate.line) for fate in assessment.fates),
        *((finding.file, finding.line) for finding in assessment.findings),
        *((place.file, place.line) for place in task.called_from),
    ]
    return (line for file, line in places if line and file in (None, task.file))
