"""The base class of a user's own sensors."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from advisor.runtime.polling import as_duration
from advisor.runtime.standins.logs import LoggingMixin


class BaseSensorOperator(LoggingMixin):
    """Holds a sensor's settings. The task that makes the sensor does the waiting."""

    template_fields: Any = ()

    def __init__(
        self,
        *,
        task_id: str = "",
        poke_interval: float | timedelta = 60,
        timeout: float | timedelta = 7 * 86400,
        mode: str = "poke",
        soft_fail: bool = False,
        retries: int = 0,
        **applied_by_the_task: Any,
    ) -> None:
        self.task_id, self.mode, self.soft_fail, self.retries = task_id, mode, soft_fail, retries
        self.poke_interval = as_duration(poke_interval).total_seconds()
        self.timeout = as_duration(timeout).total_seconds()

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    def pre_execute(self, context: Any) -> None:
        """Runs before the first check."""

    def execute(self, context: Any) -> Any:
        wait: Callable[[], Any] = vars(self)["wait_for_poke"]
        return wait()

    def post_execute(self, context: Any, result: Any = None) -> None:
        """Runs once the wait has succeeded."""

    def xcom_push(self, context: Any, key: str, value: Any) -> None:
        context["ti"].xcom_push(key, value)

    def xcom_pull(self, context: Any, task_ids: Any = None, *, key: str | None = None) -> Any:
        return context["ti"].xcom_pull(task_ids, key)


def poke_mode_only(sensor_class: type) -> type:
    return sensor_class
