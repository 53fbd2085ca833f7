"""The interval and the deadline, where a sensor does not take them from `poke_interval` and `timeout`."""

from dataclasses import replace

from advisor.durations import in_words
from advisor.sensors.call import Call
from advisor.sensors.family import Check
from advisor.sensors.states.row import Deferred, Given, InnerLoop, Row
from advisor.values import UNKNOWN, seconds_of


def is_deferred(row: Row, call: Call) -> bool:
    return row.deferred is not None and call.peek("deferrable") not in (None, False)


def timed(check: Check, row: Row, call: Call) -> Check:
    if row.deferred and is_deferred(row, call):
        return deferred(check, row, row.deferred, call)
    if row.inner_loop:
        return overrunning(check, row, row.inner_loop, call)
    for name in (row.deferred.attempts, row.deferred.every) if row.deferred else ():
        if isinstance(name, str):
            call.dropped(name, "Airflow reads it only with `deferrable=True`.")
    return check


def number(call: Call, name: str, default: object) -> float | None:
    """Seconds or a count. One that the source does not settle is left to a person."""
    if not (value := call.use(name)):
        return default if isinstance(default, int | float) else None
    if (found := seconds_of(value)) is None:
        call.manual(f"`{name}` sets how long the wait lasts, and the source does not settle its value.", name)
    return found


def deferred(check: Check, row: Row, trigger: Deferred, call: Call) -> Check:
    if call.peek("deferrable") is UNKNOWN:
        call.review("The source does not settle `deferrable`. This follows the deferred sensor.", "deferrable")
    if trigger.differs:
        call.review(f"Once deferred, {trigger.differs}. This follows the poking sensor.")
    for given in (row.done, row.failed) if trigger.own_states else ():
        if isinstance(given, Given) and call.value(name := given.argument):
            call.review(f"Once deferred, Airflow ignored `{name}`. Here it applies to every check.", name)
    every = interval(row, trigger, call)
    if call.peek("retries") and not call.around.target.airflow_before(3) and (trigger.attempts or trigger.timeout):
        call.review("Airflow may retry a deferred wait that runs out. Here that is final.", "retries")
    if trigger.timeout:
        return replace(check, interval=every)
    call.dropped("timeout", "Airflow does not apply it to this sensor once it has deferred.")
    attempts = number(call, trigger.attempts, row.defaults[trigger.attempts]) if trigger.attempts else None
    if not (attempts and trigger.attempts):
        return replace(check, interval=every, limit=None)
    pause = number(call, "poke_interval", row.poke_interval) if every is None else every
    timeout = (attempts - 1) * (pause or 0)
    message = f"Once deferred, Airflow gave up after {attempts:g} checks, so the wait lasts {in_words(timeout)}."
    call.changed(trigger.attempts, message)
    call.info(message, trigger.attempts)
    return replace(check, interval=every, timeout=timeout)


def interval(row: Row, trigger: Deferred, call: Call) -> float | None:
    """None where `poke_interval` serves as usual."""
    if trigger.every is None:
        return None if call.value("poke_interval") else trigger.poke_interval
    call.dropped("poke_interval", "Airflow does not apply it to this sensor once it has deferred.")
    return number(call, trigger.every, row.defaults[trigger.every]) if isinstance(trigger.every, str) else trigger.every


def overrunning(check: Check, row: Row, loop: InnerLoop, call: Call) -> Check:
    """One flat loop that gives up when Airflow's two nested ones did."""
    every = number(call, loop.every, row.defaults[loop.every]) or 0
    attempts = number(call, loop.attempts, None) or loop.usual_attempts
    if call.known("mode") == "reschedule":
        call.dropped(loop.every, "Airflow also polled inside each check. Here each check looks once.")
    else:
        call.changed(loop.every, "The pause between checks.")
        call.dropped("poke_interval", f"`{loop.every}` set the real pace, inside each check.")
        check = replace(check, interval=every)
    if not attempts:
        call.dropped("timeout", "Airflow's first check lasted until the job ended, so it never applied.")
        return replace(check, limit=None)
    call.changed(loop.attempts, "It set how far Airflow's last check overran `timeout`.")
    if not (limit := call.value("timeout")):
        return check
    one_check = (attempts - 1) * every
    if (timeout := seconds_of(limit)) is None:
        call.review(f"Airflow's last check could overrun `timeout` by {in_words(one_check)}. This does not.", "timeout")
        return check
    pause = seconds_of(value) if (value := call.value("poke_interval")) else row.poke_interval
    one_round = one_check + (pause or 0) or 1
    timeout = one_check + max(-((one_check - timeout) // one_round), 0) * one_round
    call.info(f"Each of Airflow's checks polled by itself, so it gave up only after {in_words(timeout)}.", "timeout")
    return replace(check, timeout=timeout)
