"""Collects the tasks that formulas ask for, so that the workers can run them side by side.

Which tasks a formula needs shows only when it is evaluated. So it is evaluated until it meets a result that
is missing, and again once the missing results of all formulas are there.
"""

from typing import Any, TypeVar

from dse import names
from dse.reproducing.tasks import Attempt
from dse.workers.task import RememberedTask
from dse.workers.workspace import Workspace

T = TypeVar("T")


class Ordered(Exception):
    """A formula needs the result of a task that has been ordered, but has not run yet."""


class Orders:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._results: dict[str, Attempt[Any]] = {}
        self._open: dict[str, RememberedTask[Attempt[Any]]] = {}

    def result(self, task: RememberedTask[Attempt[T]]) -> T:
        """The task's result. If it has not run yet, this orders it and raises `Ordered`."""
        key = names.digest(type(task).__name__, task.identity)
        if key not in self._results:
            self._open[key] = task
            raise Ordered
        attempt: Attempt[T] = self._results[key]
        return attempt.result()

    def run_open(self, title: str) -> None:
        results = self.workspace.remembered(list(self._open.values()), title)
        self._results.update(zip(self._open, results, strict=True))
        self._open.clear()
