"""Queries through a SqlAlchemyConnector block."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy
from prefect_sqlalchemy import SqlAlchemyConnector


def first_row(block: str, query: Any, parameters: Any = None) -> tuple[Any, ...] | None:
    """A new connection each time, so that no cursor or open transaction shows old rows."""
    connector: Any = SqlAlchemyConnector.load(block)
    with connector, connector.get_connection(begin=False) as connection:
        if not isinstance(query, str):
            result = connection.execute(query, parameters)
        elif parameters:  # in the driver's own placeholder style
            result = connection.exec_driver_sql(query, parameters if isinstance(parameters, dict) else (*parameters,))
        else:
            result = connection.exec_driver_sql(query, execution_options={"no_parameters": True})
        row = result.first() if result.returns_rows else None
    return None if row is None else tuple(row)


def sql_text(query: str) -> Any:
    """SQL whose `:name` placeholders are bound parameters."""
    return sqlalchemy.text(query)


def first_cell_is_true(row: Sequence[Any] | None) -> bool:
    """By Python's rules: 0, '' and NULL wait, while '0' and 'false' pass."""
    return bool(row and row[0])


def row_passes(
    row: Sequence[Any] | None,
    *,
    success: Callable[[Any], Any] | None = None,
    failure: Callable[[Any], Any] | None = None,
    selector: Callable[[Any], Any] = lambda row: row[0],
    fail_on_empty: bool = False,
) -> Any:
    if row is None:
        if fail_on_empty:
            raise ValueError("The query returned no rows")
        return False
    cell = selector(row)
    if failure and failure(cell):
        raise ValueError(f"The query gave {cell!r}, which counts as failure")
    return success(cell) if success else bool(cell)


def sql_identifier(value: Any) -> str:
    """A name cannot be a bound parameter, so it is checked instead."""
    if not re.fullmatch(r"(?!.*--)[\w$.-]+", str(value)):
        raise ValueError(f"Not usable as a name in SQL: {value!r}")
    return str(value)


def sql_number(value: Any) -> int | float:
    """A value that stood in the SQL without quotes."""
    return int(str(value)) if re.fullmatch(r"\s*-?\d+\s*", str(value)) else float(str(value))


def sql_fragment(value: Any) -> str:
    """Text that is SQL itself. Its colons are not placeholders."""
    return str(value).replace(":", r"\:")
