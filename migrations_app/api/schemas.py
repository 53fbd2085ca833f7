"""What callers send and get. Descriptions appear on the reference page."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from advisor.model import EventForm, Pattern, Status

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Seen = Annotated[int | None, Field(description="The `version` that you last read. If it has moved on, you get 409.")]


class Sent(BaseModel):
    """A misspelt field is an error, not a default."""

    model_config = ConfigDict(extra="forbid")

    def of(self, part: type["Sent"]) -> dict[str, Any]:
        """Those of that part's fields that the caller gave."""
        return self.model_dump(include=set(part.model_fields), exclude_unset=True)


class Settings(Sent):
    prefect: Literal["server", "cloud"] = "server"
    airflow: str | None = Field(None, description="Such as `2`, `2.9` or `3`. Otherwise as the source shows.")
    data_intervals: bool = Field(False, description="An Airflow 3 site that kept Airflow 2's dates.")
    work_pool: str = "default"
    repository: str | None = Field(None, description="A git URL that workers pull the flows from.")
    branch: str | None = None


class Choices(Sent):
    wait: Literal["short", "long"] | None = Field(None, description="Seconds to a few minutes, or longer?")
    push: bool | None = Field(None, description="Can the other system send a webhook or event?")
    human: bool | None = Field(None, description="Is it a human approval, or a hold until a signal?")
    freed: bool | None = Field(None, description="Did it reschedule or defer?")
    pattern: Pattern | None = Field(None, description="In place of the recommended one, where it fits.")
    event_form: EventForm | None = None
    upstream_on_airflow: bool | None = Field(None, description="The DAG that it waits on has not moved yet.")


class Source(Sent):
    source: str = Field("", repr=False, description="Airflow source as text, in place of `files` or beside them.")
    filename: str = Field("pasted.py", pattern=r"^[^/\\]{1,200}\.py$", description="The name of `source`.")


class ToConvert(Choices, Settings, Source):
    pass


class NewPlan(Source):
    name: Name | None = None


class NewSource(Source):
    keep: bool = Field(False, description="Keep the plan's other files. Otherwise this is its whole source.")
    seen: Seen = None


class Named(Sent):
    name: Name


class NewProject(Settings, Named):
    pass


class NewSettings(Settings):
    seen: Seen = None


class OneAnswer(Choices):
    seen: Seen = None


class ManyAnswers(Choices):
    sensors: list[UUID] = Field(min_length=1, max_length=20_000, description="Their ids.")


class Filters(Sent):
    q: str = Field("", description="Words to find in ids, classes and paths.")
    status: Status | None = None
    pattern: Pattern | None = None
    stage: Literal["to_do", "in_review", "approved", "migrated", "wont_migrate"] | None = None
    since: Literal["new", "changed", "removed"] | None = Field(None, description="By the latest upload.")
    dag: str = Field("", description="A DAG id.")
    assignee: str = ""
    offset: int = Field(0, ge=0)
    limit: int = Field(1_000, ge=1, le=10_000)


class ProjectLine(BaseModel):
    id: UUID
    name: str
    updated_at: datetime


class PlanLine(ProjectLine):
    version: int = Field(description="How many uploads it has taken in.")


class ProjectOut(ProjectLine):
    page: str
    role: Literal["viewer", "editor", "owner"]
    version: int = Field(description="Of the settings.")
    settings: Settings
    plans: list[PlanLine]


class Imported(ProjectOut):
    notes: list[str] = Field(description="What to look at before relying on it.")


class Fault(BaseModel):
    file: str
    line: int | None
    message: str


class Note(BaseModel):
    level: Literal["info", "review", "manual"]
    line: int | None
    file: str | None
    message: str


class Job(BaseModel):
    id: UUID
    plan: UUID
    state: Literal["queued", "reading", "done", "failed"]
    done: int = Field(description="Files read so far, while it is `reading`.")
    total: int
    failure: str | None = Field(description="Why it failed. The plan is then as it was.")
    version: int | None = Field(description="The plan's, once this is done.")
    sensors: dict[str, int] | None = Field(
        description="How many are `same`, `new`, `changed` and `removed`, while the plan stands on this upload."
    )
    errors: list[Fault] = Field(description="Files that could not be read. The rest was taken.")
    findings: list[Note]


class Row(BaseModel):
    id: UUID
    plan: UUID
    file: str
    line: int
    dag_id: str | None
    task_id: str
    class_name: str = Field(serialization_alias="class")
    poke_interval: int | float | None
    timeout: int | float | None
    mode: str
    pattern: str
    status: str
    stage: str
    assignee: str | None
    since: str
    version: int
    answers: dict[str, Any] = Field(description="Only those that someone gave.")


class RankedRow(Row):
    rank: int | None
    waiting: dict[str, Any] = Field(description="Seconds spent waiting, from run history or as an upper bound.")


class Inventory(BaseModel):
    count: int = Field(description="Of all that match, not only these.")
    sensors: list[RankedRow]


class SensorOut(Row):
    page: str
    approved: bool = Field(description="The code is then as it was approved.")
    reason: str | None = Field(None, description="For the recommended pattern.")
    code: str | None = Field(None, description="Null once the sensor has left the source.")
    prefect_yaml: str | None = None
    findings: list[Note] = []


class Answered(BaseModel):
    changed: int
