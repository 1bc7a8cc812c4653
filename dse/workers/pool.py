"""Where tasks run: in this process, or on Ray."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from dse.tools.toolchain import Toolchain
from dse.workers.task import Task

MAX_WORKERS = 4096

R = TypeVar("R")


class Pool(Protocol):
    workers: int  # how many tasks can run at once

    @property
    def has_room(self) -> bool:
        """Whether another task would keep a worker from idling."""

    @property
    def is_busy(self) -> bool: ...

    @property
    def has_result(self) -> bool:
        """Whether `next_finished` would give one at once."""

    def submit(self, task: Task[Any]) -> None: ...

    def next_finished(self) -> tuple[Task[Any], Any]:
        """Waits for any submitted task, and gives that very object with its result."""


class LocalPool:
    workers = 1
    has_result = False  # a task runs only when its result is asked for

    def __init__(self) -> None:
        self._waiting: deque[Task[Any]] = deque()

    @property
    def has_room(self) -> bool:
        return not self._waiting

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting)

    def submit(self, task: Task[Any]) -> None:
        self._waiting.append(task)

    def next_finished(self) -> tuple[Task[Any], Any]:
        task = self._waiting.popleft()
        return task, task.run()


def as_finished(pool: Pool, tasks: Iterable[Task[R]]) -> Iterator[tuple[Task[R], R]]:
    """Keeps an idle pool full with these tasks, and yields each with its result as it ends."""
    for task in tasks:
        while not pool.has_room:
            yield pool.next_finished()
        pool.submit(task)
    while pool.is_busy:
        yield pool.next_finished()


def default_workers() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_pool(workers: int | None, ray_address: str | None, toolchain: Toolchain) -> Iterator[Pool]:
    if workers == 1 and not ray_address:
        yield LocalPool()
        return
    from dse.workers.cluster import open_ray  # importing Ray takes most of a second
    from dse.workers.ray_pool import RayPool

    with open_ray(workers if ray_address else workers or default_workers(), ray_address) as ray:
        yield RayPool(ray, workers or max(1, int(ray.cluster_resources().get("CPU", 1))), toolchain)
