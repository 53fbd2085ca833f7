"""Truthound's shared sensor settings, whose own module imports Airflow."""

from typing import Any


class SensorConfig:
    """With the package's defaults."""

    def __init__(
        self,
        min_pass_rate: float = 1.0,
        min_row_count: int | None = None,
        max_failure_count: int | None = None,
        check_data_exists: bool = True,
        continue_on_error: bool = False,
        **others: Any,
    ) -> None:
        self.min_pass_rate, self.min_row_count, self.max_failure_count = min_pass_rate, min_row_count, max_failure_count
        self.check_data_exists, self.continue_on_error = check_data_exists, continue_on_error
        vars(self).update(others)
