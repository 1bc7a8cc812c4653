"""Measures the tool's speed and memory in one run, from an empty cache, and prints a Markdown table.

Usage: python -m benchmarks.speed FOLDER    (a new folder, for the cache and the stores)
"""

import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.baseline import ScriptedPoint
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.bench import Bench
from dse.report.tables import Table, as_markdown
from dse.store.database import Store
from dse.workers.workspace import Workspace

DSE = [sys.executable, "-m", "dse"]
CORES = 2
BASELINE_POINTS = 20
SHORT_KERNELS = "aes128,aes192,aes256,sha256,present80,present128,hight,misty1,seed,camellia128"
SOFTWARE_STAGES = ("compile", "assemble", "link")
LARGE_SPACE = ("--algs", "all", "--set", "core=pipe5,pipe2", "--no-propose")
MIB = 1 << 20
CPU_TIME_FIELDS = slice(11, 15)  # utime, stime, cutime and cstime, in /proc/PID/stat after the name

Row = tuple[str, str]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int  # proportional set size of all its processes
    points: int

    @property
    def per_second(self) -> float:
        return self.points / self.seconds


def start(*arguments: object) -> "subprocess.Popen[bytes]":
    command = [*DSE, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )


def explore(results: Path, *arguments: object) -> Run:
    began, peak = time.perf_counter(), 0
    process = start("explore", "--results", results, *arguments)
    while process.returncode is None:
        peak = max(peak, sum(map(memory_bytes, process_tree(process.pid))))
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
    seconds, records = time.perf_counter() - began, Store(results).records()
    if process.returncode or not all(record.ok for record in records):
        sys.exit(f"explore {arguments} failed; see {results}")
    return Run(seconds, peak, len(records))


def propose(results: Path) -> tuple[float, float]:
    """The seconds that `propose --algs all` takes, and the share of its cores' time that it uses."""
    began, used = time.perf_counter(), 0.0
    process = start("propose", "--algs", "all", "--results", results, "--workers", CORES)
    os.sched_setaffinity(process.pid, sorted(os.sched_getaffinity(0))[:CORES])
    while process.returncode is None:
        # Ray's processes are killed at the end, and take their times with them.
        used = max(used, sum(map(cpu_seconds, process_tree(process.pid))))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
    seconds = time.perf_counter() - began
    if process.returncode:
        sys.exit(f"propose failed; see {results}")
    return seconds, used / seconds / CORES


def process_tree(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):  # the process has just ended
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in read_proc(thread / "children").split():
                yield from process_tree(int(child))


def read_proc(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:  # the process has just ended
        return ""


def memory_bytes(pid: int) -> int:
    lines = read_proc(Path(f"/proc/{pid}/smaps_rollup")).splitlines()
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith("Pss:"))


def cpu_seconds(pid: int) -> float:
    """User and system time, of the process and of the children that it has waited for."""
    after_the_name = read_proc(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return sum(map(int, after_the_name[CPU_TIME_FIELDS])) / os.sysconf("SC_CLK_TCK")


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(repeats))


def command_seconds(*arguments: object) -> float:
    return median_seconds(
        lambda: subprocess.run([*DSE, *map(str, arguments)], capture_output=True, check=True)
    )


def forget_software(cache: Path) -> None:
    for stage in SOFTWARE_STAGES:
        shutil.rmtree(cache / stage, ignore_errors=True)


def baseline_per_second(results: Path) -> float:
    workspace = Workspace(results)
    records = random.Random(0).sample(
        sorted(workspace.records(), key=lambda record: record.id), BASELINE_POINTS
    )
    points = [ScriptedPoint(workspace.request(record.point)) for record in records]
    began = time.perf_counter()
    with ThreadPoolExecutor(CORES) as threads:
        cycles = list(threads.map(ScriptedPoint.measure, points))
    seconds = time.perf_counter() - began
    if cycles != [record.cycles for record in records]:
        sys.exit("the baseline and dse disagree on cycles")
    return BASELINE_POINTS / seconds


def simulation_speed(folder: Path, algorithm: str, ise: str) -> float:
    workspace = Workspace(folder)
    kernel = workspace.catalog.kernel(algorithm)
    job = JobChoice(["hash"], 1 << 19).for_kernel(kernel)
    bench = Bench(
        workspace.request(variants.one_point(kernel, workspace.catalog.platform, {"ise": [ise]}, job))
    )
    script = bench.timed_run()
    return script.calls[0].reply.cycles / median_seconds(lambda: bench.run(script), 3)


def interrupt_seconds(results: Path) -> float:
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start("explore", "--results", results, "--budget", "all", *LARGE_SPACE)
    while process.poll() is None and not Store(results).records():
        time.sleep(0.5)
    began = time.perf_counter()
    os.killpg(process.pid, signal.SIGINT)
    if process.wait() != 128 + signal.SIGINT:
        sys.exit(f"Ctrl-C was not what ended explore; see {results}")
    return time.perf_counter() - began


def measurements(folder: Path) -> Iterator[Row]:
    cache = folder / "cache"
    os.environ["DSE_CACHE_DIR"] = str(cache)
    cold = explore(folder / "cold", "--algs", "all", "--budget", 500, "--workers", CORES)
    baseline = baseline_per_second(folder / "cold")
    yield "Baseline flow", f"{60 * baseline:.1f} points a minute ({CORES / baseline:.1f} core-seconds each)"
    yield (
        "`explore --algs all --budget 500`, empty cache",
        f"{cold.points} points in {cold.seconds:.0f} s, {cold.per_second / baseline:.1f} times the baseline; "
        f"peak {cold.peak_bytes / MIB:,.0f} MiB",
    )

    # These fill the cache with the hardware of every later run.
    explore(folder / "default", "--algs", "all", "--budget", "all", "--no-propose", "--workers", CORES)
    explore(folder / "pipe2", "--algs", "sha256", "--set", "core=pipe2", "--budget", "all", "--no-propose")

    def warm(name: str, workers: int, *arguments: object) -> Run:
        forget_software(cache)
        return explore(folder / name, "--workers", workers, *arguments)

    one, two = (
        warm(f"short{n}", n, "--algs", SHORT_KERNELS, "--budget", "all", "--no-propose") for n in (1, CORES)
    )
    yield (
        f"{two.points} points of short kernels, hardware cached",
        f"{two.per_second:.1f} points a second, {two.per_second / baseline:.0f} times the baseline",
    )
    yield "Two workers against one", f"{two.per_second / one.per_second:.2f}x"
    for ise in ("base", "zkn"):
        speed = simulation_speed(folder, "sha256", ise)
        yield f"Simulation: `sha256` of 512 KiB, `ise={ise}`", f"{speed / 1e6:.1f} million cycles a second"

    forget_software(cache)
    seconds, busy = propose(folder / "propose")
    yield (
        "`propose --algs all`, built-in hardware cached",
        f"{seconds:.0f} s, with {CORES} cores {busy:.0%} busy",
    )

    for budget in (500, 5000):
        run = warm(f"large{budget}", CORES, *LARGE_SPACE, "--budget", budget)
        yield (
            f"Search of {run.points:,} points, hardware cached",
            f"{1000 / run.per_second:.0f} ms a point; peak {run.peak_bytes / MIB:,.0f} MiB",
        )
    yield "`pareto` on 5,000 records", f"{command_seconds('pareto', '--results', folder / 'large5000'):.2f} s"
    yield "`dse --help`", f"{command_seconds('--help'):.2f} s"
    run_script = Path(__file__).parent.parent / "run"
    yield "`./run true`", f"{median_seconds(lambda: subprocess.run([run_script, 'true'], check=True)):.3f} s"
    yield "From Ctrl-C to the end of `explore`", f"{interrupt_seconds(folder / 'interrupted'):.1f} s"


def main() -> None:
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    rows = []
    for what, measured in measurements(Path(sys.argv[1]).absolute()):
        print(f"{what}: {measured}", file=sys.stderr)
        rows.append({"What": what, "Measured": measured})
    print(as_markdown(Table(rows)).replace("\\`", "`"))


if __name__ == "__main__":
    main()
