"""Ray: an embedded instance that talks to loopback only, or a user's cluster."""

import importlib.metadata
import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, lru_cache, partial
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from dse.errors import DseError, MachineFault
from dse.measure.evaluate import evaluate
from dse.measure.record import Record
from dse.measure.request import Request
from dse.tools.lifetimes import guarded_group, interrupt_deferred
from dse.tools.programs import versions

OBJECT_STORE_BYTES = 100 << 20
RETRIES = 5  # of a task whose worker or node died
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
NO_LOGS = {"logging_level": logging.ERROR, "log_to_driver": False}
# Without the first, Ray looks for a routable address to listen on.
EMBEDDED = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
# The API server asks cloud metadata addresses at start, even with the dashboard and statistics off.
# The other two, the autoscaler and the forwarder of logs, would only take time from the workers.
UNWANTED_PROCESSES = ("start_api_server", "start_monitor", "start_log_monitor")


def import_ray(*, embedded: bool) -> Any:
    """Ray reads these settings when it is imported."""
    os.environ.update(QUIET)
    if embedded:
        os.environ.update(EMBEDDED)
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    import ray
    import ray._private.node

    if embedded:
        for starter in UNWANTED_PROCESSES:
            setattr(ray._private.node.Node, starter, lambda *_, **__: None)
    return ray


@contextmanager
def ray_pool(workers: int | None, address: str | None) -> Iterator["RayPool"]:
    ray = import_ray(embedded=address is None)
    with ExitStack() as stack:
        try:
            stack.enter_context(_joined(ray, address) if address else _embedded(ray, workers))
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise MachineFault(
                f"Ray did not start: {error}. With --workers 1, dse works without it"
            ) from None
        yield RayPool(ray, workers or max(1, int(ray.cluster_resources().get("CPU", 1))))


@contextmanager
def _joined(ray: Any, address: str) -> Iterator[None]:
    _check_reachable(address)
    try:
        ray.init(address=address, **NO_LOGS)
        yield
    finally:
        ray.shutdown()


@contextmanager
def _embedded(ray: Any, workers: int | None) -> Iterator[None]:
    limits = {"num_cpus": workers, "num_gpus": 0, "object_store_memory": OBJECT_STORE_BYTES}
    # Unguarded, Ray's agents would outlive a killed driver by a minute.
    with TemporaryDirectory(prefix="dse-", ignore_cleanup_errors=True) as logs, guarded_group() as group:
        in_group = patch("ray._private.services.ConsolePopen", partial(Popen, process_group=group))
        try:
            with interrupt_deferred(), in_group:  # Ray crashes on a Ctrl-C while it starts, or swallows it
                ray.init(address="local", include_dashboard=False, _temp_dir=logs, **limits, **NO_LOGS)
            yield
        finally:
            with interrupt_deferred():
                ray.shutdown()
                os.killpg(group, signal.SIGKILL)


class RayPool:
    def __init__(self, ray: Any, workers: int) -> None:
        self._ray = ray
        self._capacity = workers + (workers > 1)  # one spare hides the driver's own work
        self._task = ray.remote(num_cpus=1, max_retries=RETRIES)(_work)
        self._running: list[Any] = []
        self._shared: dict[int, tuple[object, Any]] = {}

    @property
    def has_room(self) -> bool:
        return len(self._running) < self._capacity

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def submit(self, request: Request) -> None:
        # Kernels and platforms are large and recur, so each goes to the object store once.
        parts = (self._share(request.kernel), self._share(request.platform))
        rest = replace(request, kernel=None, platform=None)  # type: ignore[arg-type]
        self._running.append(self._task.remote(rest, parts, _environment()))

    def next_record(self) -> Record:
        done: list[Any] = []
        while not done:  # short waits let Ctrl-C in
            done, self._running = self._ray.wait(self._running, timeout=0.2)
        try:
            outcome: Record | DseError = self._ray.get(done[0])
        except self._ray.exceptions.RayTaskError:
            raise
        except self._ray.exceptions.RayError as error:
            raise MachineFault(f"a Ray worker was lost for good: {error}. Run again to continue") from None
        if isinstance(outcome, DseError):
            raise outcome
        return outcome

    def _share(self, value: object) -> Any:
        if id(value) not in self._shared:
            self._shared[id(value)] = (value, self._ray.put(value))
        return self._shared[id(value)][1]


@cache
def _environment() -> dict[str, str]:
    return {"dse": importlib.metadata.version("dse"), **versions()}


@lru_cache(maxsize=256)
def _fetch(reference: Any) -> Any:
    """A worker unpickles each shared part once, and so keeps what that part has worked out about itself."""
    import ray

    return ray.get(reference)


def _work(rest: Request, parts: tuple[Any, Any], expected: dict[str, str]) -> Record | DseError:
    try:
        for tool, version in _environment().items():
            if version != expected.get(tool):
                raise MachineFault(
                    f"it has {tool} {version}, and the driver has {expected.get(tool)}; "
                    "install the same version there, or take it out of the cluster"
                )
        kernel, platform = map(_fetch, parts)
        return evaluate(replace(rest, kernel=kernel, platform=platform))
    except MachineFault as error:
        return MachineFault(f"worker {socket.gethostname()}: {error}")
    except DseError as error:
        return error


def _check_reachable(address: str) -> None:
    """Ray itself would retry for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if port.isdecimal():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise MachineFault(
                f"no Ray cluster answers at {address} ({error}); check --ray-address"
            ) from None
