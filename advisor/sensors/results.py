"""Differences in a sensor's result, which matter only where another task reads it."""

from advisor.sensors.call import Call


def review_if_read(call: Call, difference: str) -> None:
    dag, key = call.around.dag, call.task.key
    in_arguments = any(
        key in (value.rendered or value).pulls for task in dag.tasks for value in task.arguments.values()
    )
    in_code = any("xcom_pull" in each.code and key in each.code for each in dag.definitions)
    call.report("review" if in_arguments or in_code else "info", difference, None)


def deferred_result(call: Call) -> None:
    """For a sensor that passes on its trigger's status message, but only if it had to defer."""
    if call.peek("deferrable"):
        review_if_read(call, "After deferring, Airflow passed on a status message. This passes on nothing.")
