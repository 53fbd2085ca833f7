"""What a user's check returns and raises."""

from dataclasses import dataclass
from typing import Any

from advisor.runtime.outcomes import Fatal, Skip, TimedOut


@dataclass
class PokeReturnValue:
    """Whether the wait is over, and the result to pass on if it is."""

    is_done: bool
    xcom_value: Any = None

    def __bool__(self) -> bool:
        return self.is_done


class AirflowException(Exception):
    """An ordinary error: the task's retries apply."""


AirflowSkipException = Skip
AirflowFailException = Fatal
AirflowSensorTimeout = TimedOut
