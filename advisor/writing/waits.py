"""A sensor's check, wrapped in the wait that its pattern calls for."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass, replace
from typing import Literal

from advisor.durations import in_code, in_words
from advisor.model import Decision
from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family
from advisor.writing import settings
from advisor.writing.functions import Naming, TaskFunction, define, examine, indented, names_in, refusal, run_time_names

# Each retry writes rows to Prefect's database; a loop writes none.
MOST_RETRIES = 1_000
NO_DEADLINE = 36500 * 86400


@dataclass(frozen=True)
class Wait:
    """The base sensor's arguments. Durations are code, with their seconds where known."""

    every: str
    interval: float | None
    until: str
    timeout: float | None
    mode: Literal["poke", "reschedule", "deferrable"]
    mode_argument: str | None
    soft_fail: bool
    guards: tuple[str, ...]  # wrappers of the check, outermost first
    backoff: bool


def read_wait(call: Call, family: Family, check: Check) -> Wait:
    if check.waits_itself:
        until = in_code(check.timeout or family.timeout)
        return Wait("", check.interval, until, check.timeout, "poke", None, False, (), False)
    every, interval = call.duration(family.interval_argument, family.poke_interval)
    if not check.limit:
        call.dropped("timeout", f"{family.name} ignores it here.")
    until, timeout = call.duration(check.limit or "", family.timeout)
    if check.interval is not None:
        every, interval = in_code(check.interval), check.interval
    if check.timeout is not None:
        until, timeout = in_code(check.timeout), check.timeout
    deferred = family.deferrable or call.known("deferrable") not in (None, False)
    rescheduled = call.known("mode", family.mode) == "reschedule"
    soft_fail, never_fail = call.flag("soft_fail"), call.flag("never_fail")
    if soft_fail and never_fail:
        call.manual("Airflow rejects `soft_fail` together with `never_fail`.", "never_fail")
    return Wait(
        every,
        interval,
        until if check.limit else "timedelta.max",
        timeout if check.limit else NO_DEADLINE,
        "deferrable" if deferred else "reschedule" if rescheduled else "poke",
        "deferrable" if deferred else "mode",
        soft_fail,
        ("never_fail",) * never_fail + ("silent_fail",) * call.flag("silent_fail"),
        call.flag("exponential_backoff"),
    )


def report_differences(call: Call, wait: Wait, parks: bool) -> None:
    target = call.around.target
    for name in ("mode", "deferrable"):
        call.changed(name, "The run leaves its worker between checks." if parks else "The task keeps its worker.")
    if wait.soft_fail:
        call.changed("soft_fail", "A timeout ends the task as Skipped. An error still fails it.")
        if target.airflow_before(2, 10):
            call.review("Some releases before 2.10 skipped on any error. Here only a timeout skips.", "soft_fail")
    if wait.mode == "deferrable" and (wait.soft_fail or wait.guards):
        call.review("Once deferred, Airflow treated errors and timeouts differently. This follows the poking sensor.")
    if settings.has_retries(call):
        call.changed("retries", "Retries errors in a check. A timeout is never retried.")
        if target.airflow_before(2, 2):
            call.review("Before 2.2, Airflow retried a timeout too, so the whole wait is now shorter.", "retries")
        elif wait.mode == "deferrable" and call.before_airflow_3("Airflow 2 retries a deferred timeout; 3 does not."):
            call.review("Airflow 2 retried a timeout while deferred. Here a timeout is final.", "retries")
    if call.value("execution_timeout"):
        if not call.value("timeout"):
            scope = "each check" if wait.mode == "reschedule" else "each try"
            call.info(
                f"`execution_timeout` limits {scope}. The wait's own timeout is Airflow's 7 days.", "execution_timeout"
            )
        if wait.soft_fail or "never_fail" in wait.guards:
            call.review("If `execution_timeout` ran out in mid-check Airflow skipped. Here it always fails the try.")


def sensor_function(
    call: Call, family: Family, check: Check, wait: Wait, decision: Decision, naming: Naming
) -> TaskFunction:
    function = TaskFunction(call, naming.functions[call.task.key], parks=decision.pattern in ("reschedule", "event"))
    function.settings = settings.graph_settings(call)
    function.returns = check.gives != "nothing"
    if not (check.form or check.waits_itself):
        report_differences(call, wait, function.parks)
    first = opening(function, family, check, wait, decision)
    names = names_in([*first, *check.state, *check.setup, check.test, check.form or "", wait.every, wait.until])
    skipped_by = ["Skip"] * (examine(call, names) or check.skips or "never_fail" in wait.guards)
    skipped_by += ["Fatal"] * wait.soft_fail
    if check.gives == "nothing" and any(each.name == "PokeReturnValue" for each in call.around.closure(names)):
        check = replace(check, gives="poke_value")
        function.returns = True
    if not call.flag("do_xcom_push", True) and not check.form:
        test = check.test if check.waits_itself else f"bool({check.test})"
        check, function.returns = replace(check, test=test, gives="nothing"), False
    function.can_skip = bool(skipped_by)
    options: list[str]
    inner: list[str]
    if check.form:
        options, inner, body = settings.retry_options(call), [], [*check.setup, f"return {check.test}"]
    elif check.waits_itself:
        options, inner = [*settings.retry_options(call), *settings.time_limit(call)], []
        body = [*check.setup, f"return {check.test}" if function.returns else check.test]
    elif function.parks:
        options, inner, body = parked(function, check, wait, decision)
    elif checks := retries_needed(call, check, wait, decision):
        options, inner, body = retried(call, check, wait, checks - 1)
    else:
        options, inner, body = looped(call, check, wait)
    decorators = [
        settings.task_decorator(call, *options, can_skip=function.can_skip),
        *[called("skips_on", *skipped_by)] * bool(skipped_by),
        *inner,
    ]
    settings.account_for_the_rest(call)
    asked = [f"answer: {'Any' if check.form else 'Approval'}"] if decision.pattern == "suspend" else []
    return define(function, naming, decorators, [*refusal(call), *first, *body], *asked)


def opening(function: TaskFunction, family: Family, check: Check, wait: Wait, decision: Decision) -> list[str]:
    """What happens before the first check."""
    call = function.call
    if decision.pattern == "orchestrate" and family.orchestrate:
        call.review(
            "This flow now starts the upstream when it has no run for the date. Take the upstream's schedule off."
        )
        return [family.orchestrate(call, wait.until)]
    if decision.pattern != "suspend":
        return []
    patience = wait.until if check.limit else "timedelta(days=36500)"
    key = repr(function.name.replace("_", "-"))
    function.settings["asks"] = f"partial(ask, {check.form or 'Approval'}, key={key}, timeout={patience})"
    if "xcom" in names_in([check.form or ""]):  # the results that the form shows exist only when it is asked
        function.settings["asks"] = f"lambda xcom=graph.xcom: ask({check.form}, key={key}, timeout={patience})"
    if check.after:
        function.settings["skips"] = check.after
    if check.form:
        return []
    limit = "the sensor's timeout" if wait.timeout is None else in_words(wait.timeout)
    call.review(
        f"The run now waits for a person, and fails on a rejection or with no answer in {limit}. "
        "After an approval it checks the condition as the sensor did."
    )
    return ["require(answer)"]


def retries_needed(call: Call, check: Check, wait: Wait, decision: Decision) -> int | None:
    """Airflow's number of checks, if Prefect's one retry counter is free to count them."""
    plain = not (check.due or check.state or check.skips or wait.soft_fail or wait.guards or wait.backoff)
    if not plain or check.gives == "poke_value" or decision.pattern not in ("poll", "schedule"):
        return None
    if settings.has_retries(call) or call.value("execution_timeout") or not wait.interval or wait.timeout is None:
        return None
    retries = math.ceil(round(wait.timeout / wait.interval, 9))
    return retries + 1 if retries <= MOST_RETRIES else None


Parts = tuple[list[str], list[str], list[str]]  # options of @task, inner decorators, body


def retried(call: Call, check: Check, wait: Wait, retries: int) -> Parts:
    call.changed("poke_interval", "`retry_delay_seconds`.")
    call.changed("timeout", f"`retries={retries}`, which gives Airflow's {retries + 1} checks, and a deadline.")
    options = [
        f"retries={retries}",
        f"retry_delay_seconds={wait.interval:.15g}",
        f"retry_condition_fn=not_ready(timeout={wait.timeout:.15g})",
    ]
    unmet = f"    raise NotReady({check.what})"
    if check.gives == "result":
        return options, [], [*check.setup, f"poked = {check.test}", "if not poked:", unmet, "return poked"]
    return options, [], [*check.setup, f"if not {check.test if is_one_call(check.test) else f'({check.test})'}:", unmet]


def is_one_call(code: str) -> bool:
    return isinstance(ast.parse(code, mode="eval").body, ast.Call)


def pace(call: Call, check: Check, wait: Wait) -> str:
    if check.due:
        call.dropped("poke_interval", "The wait goes straight to its end.")
        return called("until_due", f"lambda: {check.due}", *[f"timeout={wait.until}"] * bool(check.limit))
    if not wait.backoff:
        return wait.every
    ceiling = [f"max_wait={call.duration('max_wait', 0)[0]}"] if call.value("max_wait") else []
    return called("backoff", wait.every, f"timeout={wait.until}", *ceiling)


def tested(check: Check) -> str:
    return f"passing_on({check.test})" if check.gives == "result" else check.test


def looped(call: Call, check: Check, wait: Wait) -> Parts:
    every, options = pace(call, check, wait), settings.retry_options(call)
    if call.value("execution_timeout") and wait.mode == "reschedule":
        call.review(
            "`execution_timeout` limited each check on Airflow. In one long task it is not applied.",
            "execution_timeout",
        )
    elif call.value("execution_timeout"):
        options += settings.time_limit(call)
        every = called("cut_off", every, f"after={call.duration('execution_timeout', 0)[0]}")
    retries_errors = bool(options) and wait.mode == "reschedule" and settings.has_retries(call)
    loop = "poll_across_retries" if retries_errors and call.around.target.airflow_before(3) else "poll"
    if check.setup or wait.guards:
        poke = [
            *(f"@{guard}" for guard in wait.guards),
            "def poke():",
            *indented([*check.setup, f"return {tested(check)}"]),
            "",
        ]
    else:
        poke = []
    polled = called(loop, "poke" if poke else f"lambda: {tested(check)}", f"every={every}", f"timeout={wait.until}")
    polled = called(*check.within, f"lambda: {polled}") if check.within else polled
    return options, [], [*check.state, *poke, polled if check.gives == "nothing" else f"return {polled}"]


def parked(function: TaskFunction, check: Check, wait: Wait, decision: Decision) -> Parts:
    call = function.call
    every = pace(call, check, wait)
    if decision.pattern == "event":
        function.settings["on_event"] = "True"
    if decision.event_form == "wake":
        every = called("sparse", wait.every, f"timeout={wait.until}")
        call.changed("poke_interval", "The event brings the check. Without one it runs hourly, and at the deadline.")
    options = [f"every={every}", f"timeout={wait.until}"]
    if settings.has_retries(call):
        options += [f"retries={call.code('retries')}", f"retry_delay={call.duration('retry_delay', 300)[0]}"]
        if wait.mode != "reschedule" or keeps_no_deadline(call):
            options.append("retry_restarts_timeout=True")
    limit = settings.time_limit(call)
    if limit and wait.mode != "reschedule":  # in that mode Airflow applied it only to each check
        options.append(f"try_timeout={call.duration('execution_timeout', 0)[0]}")
    inner = [called("rescheduled", *options), *wait.guards]
    body = [*check.setup, f"return {tested(check)}"]
    if not run_time_names(call, names_in(inner)):
        return limit, inner, body
    return limit, [], [*(f"@{each}" for each in inner), "def poke():", *indented(body), "", "return poke()"]


def keeps_no_deadline(call: Call) -> bool:
    return not call.before_airflow_3(
        "After an error, Airflow 2 keeps a rescheduled sensor's deadline; 3 starts it anew."
    )
