"""Trigger rules. Each takes the upstream outcomes, None for unfinished, and says what the task does now."""

# "run", or the outcome that the task takes without running, or None to wait.
Verdict = str | None
Outcomes = set[str | None]
FAILURES = {"failed", "upstream_failed"}


def all_done(upstream: Outcomes) -> Verdict:
    return None if None in upstream else "run"


def none_skipped(upstream: Outcomes) -> Verdict:
    return "skipped" if "skipped" in upstream else all_done(upstream)


def none_failed(upstream: Outcomes) -> Verdict:
    return "upstream_failed" if upstream & FAILURES else all_done(upstream)


def all_success(upstream: Outcomes) -> Verdict:
    return "upstream_failed" if upstream & FAILURES else none_skipped(upstream)


def none_failed_min_one_success(upstream: Outcomes) -> Verdict:
    return "skipped" if upstream == {"skipped"} else none_failed(upstream)


def all_done_min_one_success(upstream: Outcomes) -> Verdict:
    return all_done(upstream) and ("upstream_failed" if upstream <= FAILURES else none_skipped(upstream))


def all_failed(upstream: Outcomes) -> Verdict:
    return "skipped" if upstream & {"success", "skipped"} else all_done(upstream)


def all_skipped(upstream: Outcomes) -> Verdict:
    return "skipped" if upstream - {"skipped", None} else all_done(upstream)


def one_success(upstream: Outcomes) -> Verdict:
    if "success" in upstream:
        return "run"
    return all_done(upstream) and ("skipped" if upstream == {"skipped"} else "upstream_failed")


def one_failed(upstream: Outcomes) -> Verdict:
    return "run" if upstream & FAILURES else all_done(upstream) and "skipped"


def one_done(upstream: Outcomes) -> Verdict:
    return "run" if upstream & {"success", "failed"} else all_done(upstream) and "skipped"


def always(upstream: Outcomes) -> Verdict:
    return "run"
