"""Where points are measured: in this process, or on Ray."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from dse.measure.evaluate import evaluate
from dse.measure.record import Record
from dse.measure.request import Request

MAX_WORKERS = 4096


class Pool(Protocol):
    @property
    def has_room(self) -> bool:
        """Whether another request would keep a worker from idling."""

    @property
    def is_busy(self) -> bool: ...

    def submit(self, request: Request) -> None: ...

    def next_record(self) -> Record:
        """Waits for any submitted request."""


class LocalPool:
    def __init__(self) -> None:
        self._waiting: deque[Request] = deque()

    @property
    def has_room(self) -> bool:
        return not self._waiting

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting)

    def submit(self, request: Request) -> None:
        self._waiting.append(request)

    def next_record(self) -> Record:
        return evaluate(self._waiting.popleft())


def default_workers() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_pool(workers: int | None, ray_address: str | None) -> Iterator[Pool]:
    if workers == 1 and not ray_address:
        yield LocalPool()
        return
    from dse.store.cluster import ray_pool  # importing Ray takes most of a second

    with ray_pool(workers if ray_address else workers or default_workers(), ray_address) as pool:
        yield pool
