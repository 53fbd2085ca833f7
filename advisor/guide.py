"""Four answers -> a pattern, with the reason, and what each other pattern would cost."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from advisor.durations import in_words
from advisor.model import Answers, Decision, EventForm, Option, Pattern, Question

SHORT_WAIT = 15 * 60

TITLES: dict[Pattern, str] = {
    "poll": "Poll in a task",
    "reschedule": "Reschedule between checks",
    "event": "React to an event",
    "suspend": "Suspend for approval",
    "schedule": "Move the schedule",
    "orchestrate": "Run the upstream flow",
}
COSTS: dict[Pattern, str] = {
    "poll": "Holds a worker for the whole wait. The least code, and nothing to set up.",
    "reschedule": "Holds no worker, but each check starts a new process, which takes several seconds.",
    "event": "Holds no worker and reacts at once. The other system has to send the event.",
    "suspend": "Holds no worker. Nothing goes on until a person answers.",
    "schedule": "No wait at all: the run starts when the wait would have ended.",
    "orchestrate": "Holds a worker while the upstream runs, and this flow takes over starting it.",
}


@dataclass(frozen=True)
class Facts:
    """What the source says about a sensor."""

    line: int
    timeout: float | None
    timeout_line: int | None  # None when it is Airflow's default
    mode: Literal["poke", "reschedule", "deferrable"]
    mode_line: int | None
    human: bool  # an approval operator
    upstream_flow: bool  # it waits for a DAG that will be a Prefect flow
    stateful: bool
    event_forms: tuple[EventForm, ...]  # those that fit, the default first
    new_cron: str | None  # the schedule that would make the wait needless
    waits_itself: bool = False  # in its own `execute`


def decide(facts: Facts, answers: Answers) -> Decision:
    asked = questions(facts, answers)
    long, push, human, freed = (question.answer in ("long", "yes") for question in asked)
    offered = options(facts)
    possible = {option.pattern for option in offered if option.unavailable is None}
    recommended, reason = recommend(facts, long=long, push=push, human=human, freed=freed)
    if recommended not in possible:
        reason = next(option.unavailable or "" for option in offered if option.pattern == recommended)
        recommended = "suspend" if facts.human else "poll"
    pattern = answers.pattern if answers.pattern in possible else recommended
    form = answers.event_form if answers.event_form in facts.event_forms else facts.event_forms[0]
    assert pattern is not None
    return Decision(
        asked, recommended, reason, pattern, offered, form if pattern == "event" else None, facts.event_forms
    )


def recommend(facts: Facts, *, long: bool, push: bool, human: bool, freed: bool) -> tuple[Pattern, str]:
    if human:
        return "suspend", "A person decides when this goes on, so the run is put away until they answer."
    if long and facts.new_cron:
        return "schedule", f"This only waits for the clock, so the deployment can start then: `{facts.new_cron}`."
    if push and (long or freed):
        return "event", "The other system can say when it is ready, so nothing has to keep asking."
    if long and freed:
        return "reschedule", (
            "The wait is long and held no worker on Airflow, so the run gives its worker back between checks. "
            "An event is the closer match: it would take the other system sending one request when it is ready."
        )
    if long:
        return (
            "poll",
            "The sensor held its worker on Airflow and no event is on offer, so a task that polls does the same.",
        )
    return "poll", "The wait is short, so a task that keeps checking is the simplest thing that works."


def questions(facts: Facts, answers: Answers) -> tuple[Question, ...]:
    if answers.typical_wait is not None:
        length, evidence = (
            answers.typical_wait,
            f"In the run history it usually waits {in_words(answers.typical_wait)}.",
        )
    elif facts.waits_itself:
        length = float("inf") if facts.timeout is None else facts.timeout
        limit = "so the wait may be long" if facts.timeout is None else f"with a `timeout` of {in_words(length)}"
        evidence = f"Its own code decides when to give up, {limit}."
    elif facts.timeout is None:
        length, evidence = float("inf"), "The timeout is worked out at run time, so the wait may be long."
    elif facts.timeout_line is None:
        length, evidence = facts.timeout, f"No timeout is set, so Airflow waits up to {in_words(facts.timeout)}."
    else:
        length, evidence = facts.timeout, f"The timeout is {in_words(facts.timeout)}."
    wait = "short" if length <= SHORT_WAIT else "long"
    push = "It waits for another DAG, and Prefect emits that event itself." if facts.upstream_flow else NO_SENDER
    human = "It is one of Airflow's approval operators." if facts.human else "It checks a condition and asks nobody."
    return (
        Question("wait", answers.wait or wait, wait, evidence, facts.timeout_line),
        yes_or_no("push", answers.push, facts.upstream_flow, push, facts.line if facts.upstream_flow else None),
        yes_or_no("human", answers.human, facts.human, human, facts.line),
        yes_or_no("freed", answers.freed, facts.mode != "poke", MODES[facts.mode], facts.mode_line),
    )


NO_SENDER = "The source cannot show this. Say yes only if you can set the sender up."
MODES = {
    "poke": "It runs in poke mode, and holds a worker slot while it waits.",
    "reschedule": 'It uses mode="reschedule".',
    "deferrable": "It defers to the triggerer.",
}


def yes_or_no(
    key: Literal["push", "human", "freed"], given: bool | None, suggested: bool, evidence: str, line: int | None
) -> Question:
    answer = suggested if given is None else given
    return Question(key, "yes" if answer else "no", "yes" if suggested else "no", evidence, line)


def options(facts: Facts) -> tuple[Option, ...]:
    unavailable: dict[Pattern, str] = {}
    if facts.stateful:
        forgets = "This sensor remembers its earlier checks, which a new process would forget, so it polls in one task."
        unavailable |= {"reschedule": forgets, "event": forgets}
    if facts.waits_itself:
        whole = "This class waits inside its own `execute`, which cannot be left between checks, so one task runs it."
        unavailable |= {"reschedule": whole, "event": whole}
    if not facts.new_cron:
        unavailable["schedule"] = "Only a wait for a clock time, alone at the start of a daily or rarer DAG, fits."
    if not facts.upstream_flow:
        unavailable["orchestrate"] = "Only a wait for another flow fits."
    if facts.human:
        unavailable = dict.fromkeys(TITLES, "This step has nothing to check: it needs a person's answer.")
        del unavailable["suspend"]
    return tuple(Option(pattern, title, COSTS[pattern], unavailable.get(pattern)) for pattern, title in TITLES.items())
