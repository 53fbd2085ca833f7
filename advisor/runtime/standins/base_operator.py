"""The base class of a user's own operators and sensors."""

from typing import Any

from advisor.runtime.standins.logs import LoggingMixin


class BaseOperator(LoggingMixin):
    """The task that makes the object applies its retries and its other settings."""

    template_fields: Any = ()

    def __init__(self, *, task_id: str = "", retries: int = 0, **applied_by_the_task: Any) -> None:
        self.task_id, self.retries = task_id, retries

    def pre_execute(self, context: Any) -> None:
        """Runs before the first check."""

    def post_execute(self, context: Any, result: Any = None) -> None:
        """Runs once the wait has succeeded."""

    def xcom_push(self, context: Any, key: str, value: Any) -> None:
        context["ti"].xcom_push(key, value)

    def xcom_pull(self, context: Any, task_ids: Any = None, *, key: str | None = None) -> Any:
        return context["ti"].xcom_pull(task_ids, key)
