"""Measures speed and memory side by side with an earlier release, and prints a Markdown table.

Usage: python -m benchmarks.speed FOLDER EARLIER    (a new folder, and a checkout of that release)
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.processes import Usage, watch
from dse.design.space import shipped_file
from dse.measure.bench import Bench
from dse.report.tables import Table, as_markdown
from dse.store.database import Store
from dse.workers.workspace import Workspace

CORES = 2
MAIN_JOB = ("explore", "--budget", 500, "--workers", CORES)
SHORT_JOBS = ("explore", "--algs", "aes128,sha256,present80,seed", "--budget", "all", "--workers", CORES)
LONG_JOB = ("eval", "sha256", "--bytes", 1 << 19)
SOFTWARE_STAGES = ("compile", "assemble", "link", "answers")
MIB = 1 << 20

Row = tuple[str, str, str, str]  # what, the earlier release, this one, and how they compare


@dataclass(frozen=True)
class Release:
    """A checkout, and a folder for its cache and its stores."""

    checkout: Path
    folder: Path

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    def run(self, *arguments: object) -> tuple[Usage, Path]:
        """Runs a command on an empty store, and gives that store's folder too."""
        self.folder.mkdir(parents=True, exist_ok=True)
        results = Path(mkdtemp(dir=self.folder))
        process = subprocess.Popen(
            [sys.executable, "-m", "dse", *map(str, arguments), "--results", results],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(self.checkout), "DSE_CACHE_DIR": str(self.cache)},
            stdout=subprocess.DEVNULL,
        )
        return watch(process), results

    def cold(self, *arguments: object) -> tuple[Usage, Path]:
        shutil.rmtree(self.cache, ignore_errors=True)
        return self.run(*arguments)

    def with_hardware_cached(self, *arguments: object) -> tuple[Usage, Path]:
        self.run(*arguments)
        self.forget_software()
        return self.run(*arguments)

    def forget_software(self) -> None:
        for stage in SOFTWARE_STAGES:
            shutil.rmtree(self.cache / stage, ignore_errors=True)


def main_jobs(earlier: Release, today: Release) -> Iterator[Row]:
    then, results = earlier.cold(*MAIN_JOB, "--algs", "all")
    its_algorithms = sorted({record.algorithm for record in Store(results).records()})
    space = today.folder.with_name("earlier.toml")
    space.write_text(shipped_file("default").read_text().replace('["all"]', str(its_algorithms)))
    for what, flags in (
        ("The main job on that release's algorithms, with `--no-scout`", ("--space", space, "--no-scout")),
        ("The main job on that release's algorithms", ("--space", space)),
        ("The main job on all algorithms", ()),
    ):
        now, _ = today.cold(*MAIN_JOB, "--algs", "all", *flags)
        yield what, _in_words(then), _in_words(now), f"{then.seconds / now.seconds:.2f}x"


def short_points(earlier: Release, today: Release) -> Iterator[Row]:
    rates = []
    for release in (earlier, today):
        usage, results = release.with_hardware_cached(*SHORT_JOBS)
        rates.append(len(Store(results).records()) / usage.seconds)
    then, now = (f"{rate:.1f} points a second" for rate in rates)
    yield "Short kernels, hardware cached", then, now, f"{rates[1] / rates[0]:.2f}x"
    limit = CORES / _tool_seconds_a_point(today, results)
    yield "Their limit: assembling, linking and one run", "", f"{limit:.0f} points a second", ""


def _tool_seconds_a_point(release: Release, results: Path) -> float:
    """The processor time of those three tools alone, with the assembly text and the hardware at hand."""
    os.environ["DSE_CACHE_DIR"] = str(release.cache)
    workspace, seconds = Workspace(results), []
    for record in workspace.records()[::4]:
        bench = Bench(workspace.request(record.point))
        script, builder = bench.timed_script(), bench.build.builder
        bench.run(script)
        shutil.rmtree(release.cache / "assemble", ignore_errors=True)
        before = _seconds_of_children()
        objects = builder.assemble(bench.build.assemblies)
        builder.link_into(results, objects, list(map(bench.kernel.function, bench.ops)))
        bench.run(script)
        seconds.append(_seconds_of_children() - before)
    return statistics.mean(seconds)


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def long_simulations(earlier: Release, today: Release) -> Iterator[Row]:
    for ise in ("base", "zkn"):
        then, now = (
            each.with_hardware_cached(*LONG_JOB, "--set", f"ise={ise}")[0] for each in (earlier, today)
        )
        times = f"{then.seconds:.1f} s", f"{now.seconds:.1f} s"
        yield f"`eval sha256` on 512 KiB, `ise={ise}`", *times, f"{then.seconds / now.seconds:.2f}x"


def proposals(_: Release, today: Release) -> Iterator[Row]:
    today.forget_software()
    usage, _results = today.run("propose", "--algs", "all", "--workers", CORES)
    yield "`propose --algs all` on an empty store, with the main job's hardware", "", _in_words(usage), ""


def _in_words(usage: Usage) -> str:
    busy = usage.cpu_seconds / usage.seconds / CORES
    return f"{usage.seconds:.0f} s, {busy:.0%} busy, {usage.peak_bytes / MIB:,.0f} MiB"


def main() -> None:
    if len(sys.argv) != 3 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    folder, checkout = (Path(argument).absolute() for argument in sys.argv[1:])
    releases = Release(checkout, folder / "earlier"), Release(Path(__file__).parents[1], folder / "today")
    rows = []
    for measurement in (main_jobs, proposals, short_points, long_simulations):
        for row in measurement(*releases):
            print(*row, sep=" | ", file=sys.stderr)
            rows.append(dict(zip(("What", "Earlier", "Today", "Speed"), row, strict=True)))
    print(as_markdown(Table(rows)).replace("\\`", "`"))


if __name__ == "__main__":
    main()
