"""What a template can see besides the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from advisor.model import Value


@dataclass(frozen=True)
class Environment:
    dag_id: str | None = None
    task_key: str | None = None
    task_id: str | None = None
    # Each is the argument as written. Only one of kind "dict" tells which names it holds.
    macros: Value | None = None  # user_defined_macros
    filters: Value | None = None  # user_defined_filters
    params: Value | None = None  # the task's own, with those of default_args
    native: bool = False  # render_template_as_native_obj
    timezone: str | None = None  # the DAG's, as an IANA name
    settings: tuple[str, ...] = ()  # which of template_undefined and jinja_environment_kwargs the DAG gives
    templates: Mapping[str, str] = field(default_factory=dict, compare=False)  # name -> text, for {% include %}
