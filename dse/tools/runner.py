"""The one place that starts other programs."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from dse.errors import InputError, MachineFault, ToolFailure
from dse.tools.lifetimes import guarded_group

DEFAULT_TIMEOUT = 1800.0
LONGEST_TIMEOUT = 2e6  # the system counts milliseconds in 31 bits
SHOWN_LINES = 25
FEWEST_SIDE_BY_SIDE = 6  # a kernel has fewer files, and its points keep the processors busy
MOST_SIDE_BY_SIDE = 16
_RESOURCE_MESSAGES = (
    "No space left on device",
    "Disk quota exceeded",
    "File too large",
    "Cannot allocate memory",
    "out of memory",
    "memory exhausted",
    "signal terminated program",
    "cannot execute",
)
_NOT_STARTED = {126, 127}
_CRASHES = {signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT}

T = TypeVar("T")
R = TypeVar("R")


def run(
    command: Sequence[str | Path],
    folder: Path | None = None,
    *,
    stdin: str = "",
    accept: Collection[int] = (0,),
    extra_seconds: float = 0,
) -> str:
    """Runs a command to its end and returns its standard output.

    Raises ToolFailure if the program refuses its input, and MachineFault for anything that may pass.
    """
    words = [str(word) for word in command]
    program = Path(words[0]).name
    if shutil.which(words[0]) is None:
        raise MachineFault(f"{program} is not on PATH; `dse doctor` says how to install it")
    timeout = _chosen_timeout() or DEFAULT_TIMEOUT + extra_seconds
    with guarded_group() as group, _start(words, folder, group) as process:
        try:
            output, messages = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise MachineFault(
                f"{program} was still running after {timeout:g} s; raise DSE_TOOL_TIMEOUT (seconds) if it "
                f"needs them. The command: {shlex.join(words)}"
            ) from None
        finally:
            if process.poll() is None:
                os.killpg(group, signal.SIGKILL)
    if process.returncode not in accept:
        raise _failure(program, process.returncode, messages or output)
    return output


def side_by_side(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Does work that waits for other programs, on all processors. It raises the first item's error."""
    if len(items) < FEWEST_SIDE_BY_SIDE:
        return list(map(work, items))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_SIDE_BY_SIDE)) as threads:
        return list(threads.map(work, items))


def run_in_foreground(command: Sequence[str]) -> int:
    """Runs a user's own command with our streams and environment, and gives its status as a shell would."""
    status = subprocess.call(command)
    return 128 - status if status < 0 else status


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _chosen_timeout() -> float:
    text = os.environ.get("DSE_TOOL_TIMEOUT", "").strip() or "0"
    if not text.replace(".", "", 1).isdecimal():
        raise InputError(f"DSE_TOOL_TIMEOUT={text}: write a plain number of seconds")
    return min(float(text), LONGEST_TIMEOUT)


def _start(words: list[str], folder: Path | None, group: int) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            words,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            process_group=group,
        )
    except OSError as error:
        raise MachineFault(
            f"{words[0]} could not be started ({error.strerror}); `dse doctor` checks the tools"
        ) from None


def _failure(program: str, status: int, log: str) -> Exception:
    lines = [line[:300] for line in log.strip().splitlines()]
    first_error = next((index for index, line in enumerate(lines) if "error" in line.lower()), len(lines))
    start = max(0, min(first_error - 2, len(lines) - SHOWN_LINES))
    shown = "".join(f"\n  {line}" for line in lines[start : start + SHOWN_LINES])
    if resource := next((message for message in _RESOURCE_MESSAGES if message in log), None):
        return MachineFault(f"{program} ran out of resources ({resource}); free some, then run again:{shown}")
    ended_by = -status if status < 0 else status - 128 if 128 < status < 160 else None
    if ended_by and ended_by not in _CRASHES:
        return MachineFault(f"{program} was ended by signal {ended_by}; run again{shown}")
    if status in _NOT_STARTED:
        return MachineFault(f"{program} could not be started; `dse doctor` checks the tools:{shown}")
    failure = ToolFailure(f"{program} {'crashed' if ended_by else 'failed'}:{shown}")
    failure.log = log
    return failure
