"""A graph that can park or suspend its run, and carry on where it was."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from queue import Empty
from typing import Any

from prefect.serializers import JSONSerializer

from advisor.runtime.graph import Graph, Step
from advisor.runtime.parking import park, take_note


class ResumableGraph(Graph):
    """Leaves the worker when only waits remain. Progress is kept on the server, so no task runs twice."""

    def run(self) -> Any:
        self.due: dict[str, datetime] = {}
        self.asking: list[Step] = []
        self.earlier: dict[str, str | None] = {}
        note, self.keep = take_note("progress")
        if note:
            self.earlier, due, self.xcom.values = JSONSerializer().loads(note.encode())
            woken = {step.task.name for step in self.steps if step.on_event}
            early = timedelta(seconds=2)  # a worker may start a moment before the time
            self.due = {name: at - early for name, at in due.items() if name.partition("[")[0] not in woken}
        return super().run()

    def advance(self, step: Step) -> bool:
        step.outcome = self.earlier.get(step.task.name)
        return step.outcome is not None or super().advance(step)

    def start(self, step: Step, *extra: Any) -> None:
        if step.asks:
            self.asking += [] if step in self.asking else [step]
        elif step.task.name not in self.due or self.due[step.task.name] <= datetime.now(UTC):
            self.due.pop(step.task.name, None)
            super().start(step)

    def finish(self, step: Step, future: Any) -> None:
        if future.state.name == "Waiting":
            step.running, self.due[step.task.name] = False, future.state.result()
        else:
            super().finish(step, future)

    def wait(self) -> bool:
        waiting = [self.due[s.task.name] for s in self.steps if s.task.name in self.due and not s.outcome]
        if any(step.running for step in self.steps):
            seconds = max((min(waiting) - datetime.now(UTC)).total_seconds(), 0) if waiting else None
            with suppress(Empty):
                self.finish(*self.finished.get(timeout=seconds))
        elif self.asking or waiting:
            outcomes = {step.task.name: step.outcome for step in self.steps}
            self.keep(JSONSerializer().dumps([outcomes, self.due, self.xcom.values]).decode())
            if self.asking:
                step: Any = self.asking.pop(0)
                super().start(step, step.asks())
            else:
                park(min(waiting))
            take_note("progress")  # the process was not left after all
        else:
            return False
        return True
