"""Forms that ask a person to choose, and what follows from the choice."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import pydantic
from prefect.input import RunInput

from advisor.runtime.approvals import Rejected
from advisor.runtime.graph import Step, other_branches
from advisor.runtime.xcoms import XComs


def choice_form(
    subject: str,
    options: Sequence[str],
    *,
    body: str | None = None,
    defaults: str | Sequence[str] | None = None,
    multiple: bool = False,
    params: Mapping[str, Any] | None = None,
) -> Any:
    """A `choice` among the options, and under `params_input` a field for each of `params`."""
    option: Any = Literal[*options]
    preset = [defaults] if isinstance(defaults, str) else list(defaults or ())
    fields: dict[str, Any] = {"choice": (option, preset[0] if preset else ...)}
    if multiple:
        fields["choice"] = (list[option], pydantic.Field(preset or ..., min_length=1))
    if params:
        typed: Any = {name: (Any if value is None else type(value), value) for name, value in params.items()}
        inputs = pydantic.create_model("Inputs", **typed)
        fields["params_input"] = (inputs, inputs())
    form = pydantic.create_model("Choice", __base__=RunInput, **fields)
    return form.with_initial_data(description=f"**{subject}**\n\n{body or ''}")


def response_to(answer: Any) -> dict[str, Any]:
    """The answer, shaped as Airflow's was. Prefect does not say who gave it."""
    return {
        "chosen_options": options_chosen(answer),
        "params_input": answer.model_dump().get("params_input", {}),
        "responded_at": datetime.now(UTC).replace(microsecond=0),
        "responded_by_user": None,
    }


def options_chosen(answer: Any) -> list[str]:
    return answer.choice if isinstance(answer.choice, list) else [answer.choice]


def if_approved(answer: Any, *, fail_on_reject: bool = False) -> dict[str, Any] | None:
    """As on Airflow, a rejection passes nothing on."""
    if answer.choice == "Reject" and fail_on_reject:
        raise Rejected("Not approved")
    return response_to(answer) if answer.choice == "Approve" else None


def follow_choice(xcom: XComs, task_id: str, answer: Any, tasks: Mapping[str, str] | None = None) -> None:
    """Each option names a task to go on with, by itself or through `tasks`."""
    xcom.push(task_id, "followed", [(tasks or {}).get(option, option) for option in options_chosen(answer)])


def branches_not_followed(xcom: XComs) -> Callable[[Step, Any], list[Step]]:
    return lambda step, _: other_branches(step, xcom.pull(step.task.name, "followed"))
