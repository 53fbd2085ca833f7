"""Airflow's Variables, kept as Prefect's."""

import json
import re
from typing import Any

from prefect.variables import Variable as PrefectVariable


def variable_name(key: str) -> str:
    """Prefect allows only lower-case letters, digits, dashes and underscores."""
    return re.sub(r"[^a-z0-9_-]", "_", key.lower())


class Variable:
    """Prefect variables, with Airflow's rules: values are text, and a missing one raises."""

    @staticmethod
    def get(key: str, default_var: Any = ..., deserialize_json: bool = False, *, default: Any = ...) -> Any:
        value: Any = PrefectVariable.get(variable_name(key))
        if value is None:
            if default is ... and default_var is ...:
                raise KeyError(f"Variable {variable_name(key)} does not exist")
            return default_var if default is ... else default
        text = value if isinstance(value, str) else json.dumps(value)
        return json.loads(text) if deserialize_json else text

    @staticmethod
    def set(key: str, value: Any, description: str | None = None, serialize_json: bool = False) -> None:
        text = json.dumps(value, indent=2) if serialize_json else str(value)
        PrefectVariable.set(variable_name(key), text, overwrite=True)

    @staticmethod
    def update(key: str, value: Any, serialize_json: bool = False) -> None:
        Variable.get(key)
        Variable.set(key, value, serialize_json=serialize_json)

    @staticmethod
    def delete(key: str) -> None:
        PrefectVariable.unset(variable_name(key))
