"""Figures as the inventory, the report and the spreadsheet give them."""

from migrations_app.estate.inventory import Entry
from migrations_app.models import Stage

STAGES = {stage.value: stage.label for stage in Stage}


def rough_time(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if abs(seconds) < 59.5:
        return f"{seconds:.0f} s" if round(seconds) else "0 h"
    if abs(seconds) < 3570:
        return f"{seconds / 60:.0f} min"
    hours = seconds / 3600
    return f"{hours:,.1f} h".replace(".0 ", " ") if abs(hours) < 100 else f"{hours:,.0f} h"


def waiting_time(entry: Entry) -> str:
    if entry.cost.measured:
        return rough_time(entry.cost.daily)
    return f"≤ {rough_time(entry.cost.daily)}" if entry.cost.daily else "unknown"
