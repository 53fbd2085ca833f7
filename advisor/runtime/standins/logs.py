"""`self.log`."""

import logging
from typing import Any

from prefect import get_run_logger
from prefect.exceptions import MissingContextError


class LoggingMixin:
    """`self.log` writes to the task run's log."""

    @property
    def log(self) -> Any:
        try:
            return get_run_logger()
        except MissingContextError:  # at import, or in a thread of your own
            return logging.getLogger("prefect.sensor")
