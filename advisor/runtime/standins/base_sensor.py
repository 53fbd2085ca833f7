"""The base class of a user's own sensors."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from advisor.runtime.polling import as_duration
from advisor.runtime.standins.base_operator import BaseOperator


class BaseSensorOperator(BaseOperator):
    """Holds a sensor's settings. The task that makes the sensor does the waiting."""

    def __init__(
        self,
        *,
        poke_interval: float | timedelta = 60,
        timeout: float | timedelta = 7 * 86400,
        mode: str = "poke",
        soft_fail: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self.mode, self.soft_fail = mode, soft_fail
        self.poke_interval = as_duration(poke_interval).total_seconds()
        self.timeout = as_duration(timeout).total_seconds()

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    def execute(self, context: Any) -> Any:
        wait: Callable[[], Any] = vars(self)["wait_for_poke"]
        return wait()


def poke_mode_only(sensor_class: type) -> type:
    return sensor_class
