"""Sends tasks to Ray's workers, and brings their results back."""

import importlib.metadata
import io
import pickle
import socket
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.design.point import Point
from dse.design.technology import Technology
from dse.errors import DseError, MachineFault
from dse.tools.toolchain import CLANG, GCC, Toolchain
from dse.workers.task import Task

RETRIES = 5  # of a task whose worker or node died
SECONDS_BETWEEN_LOOKS = 0.2  # short waits let Ctrl-C in
# These are large and recur from task to task, so each goes to Ray's object store once.
SHARED_TYPES = (Kernel, Platform, Technology)


class RayPool:
    def __init__(self, ray: Any, workers: int, toolchain: Toolchain) -> None:
        self.workers = workers
        self._ray, self._toolchain = ray, toolchain
        self._capacity = workers + 1 if workers > 1 else 1  # one spare task hides the driver's own work
        self._remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_work)
        self._running: dict[Any, Task[Any]] = {}  # by the reference to its result
        self._done: list[Any] = []  # those of the references that are known to be ready
        self._shared: dict[int, tuple[object, Any]] = {}  # holding the value keeps its id from being reused

    @property
    def has_room(self) -> bool:
        return len(self._running) < self._capacity

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def has_result(self) -> bool:
        return bool(self._done)

    def submit(self, task: Task[Any]) -> None:
        packer = _Packer(self._share)
        packer.dump(task)
        expected = _environment(self._toolchain, packer.compiler)
        self._running[self._remote.remote(packer.data, packer.references, self._toolchain, expected)] = task

    def next_finished(self) -> tuple[Task[Any], Any]:
        while not self._done:
            running = list(self._running)
            if self._ray.wait(running, timeout=SECONDS_BETWEEN_LOOKS)[0]:
                self._done, _ = self._ray.wait(running, num_returns=len(running), timeout=0)
        task = self._running.pop(done := self._done.pop(0))
        try:
            result, error = self._ray.get(done)
        except self._ray.exceptions.RayTaskError:
            raise
        except self._ray.exceptions.RayError as lost:
            raise MachineFault(f"a Ray worker was lost for good: {lost}. Run again to continue") from None
        if error:
            raise error
        return task, result

    def _share(self, value: object) -> Any:
        if id(value) not in self._shared:
            self._shared[id(value)] = (value, self._ray.put(value))
        return self._shared[id(value)][1]


class _Packer(pickle.Pickler):
    """Pickles a task, with a reference to the object store in place of each shared part."""

    def __init__(self, share: Callable[[object], Any]) -> None:
        self._file, self._share = io.BytesIO(), share
        self.references: list[Any] = []
        self.compiler = GCC  # or Clang, if one of the task's points needs it
        super().__init__(self._file)

    @property
    def data(self) -> bytes:
        return self._file.getvalue()

    def persistent_id(self, obj: object) -> int | None:
        if isinstance(obj, Point) and obj.changes.get("cc") == CLANG:
            self.compiler = CLANG
        if not isinstance(obj, SHARED_TYPES):
            return None
        if (reference := self._share(obj)) not in self.references:
            self.references.append(reference)
        return self.references.index(reference)


class _Unpacker(pickle.Unpickler):
    def __init__(self, data: bytes, references: list[Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._references = references

    def persistent_load(self, pid: int) -> Any:
        return _fetch(self._references[pid])


@lru_cache(maxsize=256)
def _fetch(reference: Any) -> Any:
    """A worker unpickles each shared part once, and so keeps what that part has worked out about itself."""
    import ray

    return ray.get(reference)


@cache
def _environment(toolchain: Toolchain, compiler: str) -> dict[str, str]:
    tools = toolchain.versions() | toolchain.added_versions(compiler)
    return {"dse": importlib.metadata.version("dse"), **tools}


def _work(
    data: bytes, references: list[Any], toolchain: Toolchain, expected: dict[str, str]
) -> tuple[Any, DseError | None]:
    """Runs on a worker. It returns our own errors, since Ray would wrap a raised one in a traceback."""
    try:
        for tool, version in _environment(toolchain, CLANG if CLANG in expected else GCC).items():
            if version != expected.get(tool):
                raise MachineFault(
                    f"it has {tool} {version}, and the driver has {expected.get(tool)}; "
                    "install the same version there, or take it out of the cluster"
                )
        return _Unpacker(data, references).load().run(), None
    except MachineFault as error:
        return None, MachineFault(f"worker {socket.gethostname()}: {error}")
    except DseError as error:
        return None, error
