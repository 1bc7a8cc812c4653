"""Other programs end when dse does, however it ends."""

import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A closed pipe tells of its owner's death, where a signal could be missed. A subshell listens, because Ray
# kills the direct children of a worker that it stops.
_GUARD = "(read -r _ || kill -s KILL -- -$$); exit"


@contextmanager
def guarded_group() -> Iterator[int]:
    """A process group that is killed whole unless the block ends normally, even if this process is killed."""
    with subprocess.Popen(["/bin/sh", "-c", _GUARD], stdin=subprocess.PIPE, process_group=0) as guard:
        yield guard.pid
        guard.communicate(b"\n")


@contextmanager
def interrupt_deferred() -> Iterator[None]:
    """Holds a Ctrl-C back until the block ends. A second one gets through."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    interrupted = False

    def remember(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, remember)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if interrupted:
            signal.raise_signal(signal.SIGINT)
