"""Times a command, and adds up the memory and processor time of all its processes."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CPU_TIME_FIELDS = slice(11, 15)  # utime, stime, cutime and cstime, in /proc/PID/stat after the name
SECONDS_BETWEEN_SAMPLES = 2


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # proportional set size


def watch(process: "subprocess.Popen[bytes]") -> Usage:
    """Ray's processes are killed at the end and take their figures with them, so these are sampled."""
    began, used, peak = time.perf_counter(), 0.0, 0
    while process.returncode is None:
        family = list(_tree(process.pid))
        used, peak = max(used, sum(map(_cpu_seconds, family))), max(peak, sum(map(_memory_bytes, family)))
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        sys.exit(f"this failed: {process.args!r}")
    return Usage(time.perf_counter() - began, used, peak)


def _tree(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):  # the process has just ended
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in _read(thread / "children").split():
                yield from _tree(int(child))


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:  # the process has just ended
        return ""


def _memory_bytes(pid: int) -> int:
    lines = _read(Path(f"/proc/{pid}/smaps_rollup")).splitlines()
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith("Pss:"))


def _cpu_seconds(pid: int) -> float:
    """User and system time, of the process and of the children that it has waited for."""
    after_the_name = _read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return sum(map(int, after_the_name[CPU_TIME_FIELDS])) / os.sysconf("SC_CLK_TCK")
