"""Ray: an embedded instance that talks to loopback only, or a user's cluster."""

import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from subprocess import Popen
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from unittest.mock import patch

from dse.errors import InputError, MachineFault
from dse.tools.lifetimes import guarded_group, interrupt_deferred

OBJECT_STORE_BYTES = 100 << 20
# A socket's path may have 103 bytes on every system. Our folder and Ray's names within it take up to 77.
LONGEST_TEMPORARY_FOLDER = 26
SHORT_TEMPORARY_FOLDER = "/tmp"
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
def open_ray(workers: int | None, address: str | None) -> Iterator[Any]:
    """Gives the module `ray`, connected."""
    if address and "://" in address:
        raise InputError(
            f"--ray-address {address}: dse does not go through Ray Client or the dashboard; run it on one of "
            "the cluster's nodes, and give the head's HOST:PORT, whose port is usually 6379"
        )
    ray = import_ray(embedded=not address)
    with ExitStack() as stack:
        try:
            stack.enter_context(_joined(ray, address) if address else _embedded(ray, workers))
        except ray.exceptions.AuthenticationError:
            raise MachineFault(
                f"the Ray cluster at {address} did not let dse in; set RAY_AUTH_MODE=token, "
                "and RAY_AUTH_TOKEN to the token that the cluster was started with"
            ) from None
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise MachineFault(
                f"Ray did not start: {error}. With --workers 1, dse works without it"
            ) from None
        yield ray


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
    with _session_folder() as logs, guarded_group() as group:
        in_group = patch("ray._private.services.ConsolePopen", partial(Popen, process_group=group))
        try:
            with interrupt_deferred(), in_group:  # Ray crashes on a Ctrl-C while it starts, or swallows it
                ray.init(address="local", include_dashboard=False, _temp_dir=logs, **limits, **NO_LOGS)
            yield
        finally:
            with interrupt_deferred():
                ray.shutdown()
                os.killpg(group, signal.SIGKILL)


def _session_folder() -> TemporaryDirectory[str]:
    """The folder for Ray's logs and sockets, which only this user can read."""
    is_short = len(os.fsencode(gettempdir())) <= LONGEST_TEMPORARY_FOLDER
    parent = None if is_short else SHORT_TEMPORARY_FOLDER
    return TemporaryDirectory(prefix="dse-", dir=parent, ignore_cleanup_errors=True)


def _check_reachable(address: str) -> None:
    """Ray itself would retry for minutes."""
    host, _, port = address.rpartition(":")
    if port.isdecimal():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError, UnicodeError) as error:
            raise MachineFault(
                f"no Ray cluster answers at {address} ({error}); check --ray-address"
            ) from None
