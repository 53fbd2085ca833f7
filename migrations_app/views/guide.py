"""The guide's wording, its picture, and what its form means."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from advisor.model import Answers, Assessment, Decision, Question
from migrations_app.operations.answers import amended


@dataclass(frozen=True)
class Wording:
    ask: str
    hint: str
    choices: tuple[tuple[str, str], ...] = (("yes", "Yes"), ("no", "No"))


WORDING = {
    "wait": Wording(
        "How long does it usually wait?",
        "A worker can sit out a short wait. A long one is better spent elsewhere.",
        (("short", "A few minutes"), ("long", "Longer")),
    ),
    "push": Wording(
        "Can the other side send an event?",
        "A webhook, bucket notification or any HTTP request, sent when it is ready.",
    ),
    "human": Wording(
        "Is it waiting for a person?",
        "An approval, or a hold in mid-run until someone gives the signal.",
    ),
    "freed": Wording(
        "Did it free its worker while waiting?",
        'In Airflow that is `mode="reschedule"` or `deferrable=True`.',
    ),
}
EVIDENCE = ("timeout", "execution_timeout", "mode", "deferrable")
EVENT_FORMS = {
    "start": ("The event starts the flow", "One run for each arrival."),
    "wake": ("The event wakes a waiting run", "The schedule still makes one run for each date."),
}
# The guide's table as a ladder: the first rung that fits wins.
RUNGS = (
    ("suspend", "Waits for", "a person?"),
    ("schedule", "Long wait for a", "clock time first?"),
    ("event", "Event, and", "long or freed?"),
    ("reschedule", "Long wait,", "and freed?"),
)
RUNG_WIDTH = 128


def questions(assessment: Assessment) -> list[tuple[Question, Wording, str | None]]:
    """Each with the file of its evidence, where that is not the sensor's own, as with imported default_args."""
    files = {fate.line: fate.file for fate in assessment.fates if fate.argument in EVIDENCE}
    return [
        (question, WORDING[question.key], files.get(question.line) if question.key in ("wait", "freed") else None)
        for question in assessment.decision.questions
    ]


def tree(decision: Decision) -> dict[str, Any]:
    rungs = [rung for rung in RUNGS if rung[0] != "schedule" or decision.recommended == "schedule"]
    taken = next((index for index, rung in enumerate(rungs) if rung[0] == decision.recommended), len(rungs))
    steps = [
        {"pattern": pattern, "words": words, "x": index * RUNG_WIDTH, "passed": index < taken, "taken": index == taken}
        for index, (pattern, *words) in enumerate(rungs)
    ]
    end = len(rungs) * RUNG_WIDTH
    return {"steps": steps, "end": end, "width": end + 62, "fell_through": taken == len(rungs)}


def answers_from(form: QueryDict, stored: Answers) -> Answers:
    """The form sends every question, with its suggestion. One that was never touched keeps following that."""
    if "reset" in form:
        return Answers(typical_wait=stored.typical_wait)
    changes: dict[str, Any] = {}
    for key in (*WORDING, "event_form", "upstream_on_airflow"):
        given, earlier = form.get(key), getattr(stored, key)
        if given is None or (earlier is None and given == form.get(f"suggested_{key}")):
            continue
        changes[key] = {"yes": True, "no": False}.get(given, given)
        if key in WORDING and changes[key] != earlier:
            changes["pattern"] = None  # the recommendation follows an answer, also after another pattern was tried
    if "pattern" in form:
        changes["pattern"] = form["pattern"] or None
    return amended(stored, changes)
