"""Airflow's sets of states. A single state is already plain text in the user's code."""


class AirflowStates:
    """The names that Airflow gives to how a task ended."""

    success_states = frozenset({"success", "skipped"})
    failed_states = frozenset({"failed", "upstream_failed"})
    finished = success_states | failed_states | {"removed"}
    unfinished = frozenset(
        {None, "scheduled", "queued", "running", "restarting", "up_for_retry", "up_for_reschedule", "deferred"}
    )


XCOM_RETURN_KEY = "return_value"
