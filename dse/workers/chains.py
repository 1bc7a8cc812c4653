"""Work whose next tasks depend on the results of its last ones."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dse.workers.pool import Pool
from dse.workers.task import Task

R = TypeVar("R")

# A chain yields a batch of tasks, is sent their results in order, and so on until it returns its own result.
Chain = Generator[Sequence[Task[Any]], list[Any], R]


@dataclass
class _Batch:
    chain: int
    tasks: Sequence[Task[Any]]
    results: dict[int, Any] = field(default_factory=dict)  # by the id of the task


def run_chains(pool: Pool, chains: Sequence[Chain[R]], on_task_done: Callable[[], None]) -> list[R]:
    """Runs the chains side by side, so that none waits for another's tasks. Gives their results in order."""
    outcomes: dict[int, R] = {}
    waiting: deque[Task[Any]] = deque()
    batch_of: dict[int, _Batch] = {}  # by the id of a task that is waiting or running

    def resume(chain: int, results: Any) -> None:
        try:
            tasks = chains[chain].send(results)
            while not tasks:
                tasks = chains[chain].send([])
        except StopIteration as end:
            outcomes[chain] = end.value
            return
        waiting.extend(tasks)
        batch_of.update(dict.fromkeys(map(id, tasks), _Batch(chain, tasks)))

    started = 0
    while len(outcomes) < len(chains):
        if pool.has_room and waiting:
            pool.submit(waiting.popleft())
        elif started < len(chains):
            resume(started, None)
            started += 1
        else:
            task, result = pool.next_finished()
            on_task_done()
            batch = batch_of.pop(id(task))
            batch.results[id(task)] = result
            if len(batch.results) == len(batch.tasks):
                resume(batch.chain, [batch.results[id(each)] for each in batch.tasks])
    return [outcomes[chain] for chain in range(len(chains))]
