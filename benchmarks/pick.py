"""Times `dse pick` on many jobs under four tight limits, with the points stored, and prints a Markdown table.

Usage: python -m benchmarks.pick FOLDER [POINTS]    (POINTS: how many to store for every 32 jobs; default 200)
"""

import json
import resource
import shutil
import subprocess
import sys
import time
from itertools import count, islice
from pathlib import Path

from dse.catalog.catalog import Catalog
from dse.catalog.kernels import Kernel
from dse.picking.choice import CYCLES
from dse.picking.measuring import Measuring
from dse.picking.search import Checks
from dse.picking.solver import Solver
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import Limit, read_workload
from dse.report.tables import Table, as_markdown
from dse.workers.workspace import Workspace

ALGORITHMS = (
    *("aes128", "aes192", "aes256", "camellia128", "cast128", "hight", "misty1", "present80", "present128"),
    *("seed", "sm4", "speck128", "tdea", "aes128-cbc", "aes256-cbc", "aes128-ctr", "aes256-ctr", "chacha20"),
    *("aes128-gcm", "aes192-ctr", "ascon-aead128", "ascon128", "gift-cofb", "gimli24", "schwaemm256-128"),
    *("tinyjambu128", "xoodyak", "sha256", "sha512", "sha3-256", "sm3", "ghash"),
)
JOB_COUNTS = (32, 100)
ISE_AREA_GE = 2500
MEMORIES = ("code_bytes", "static_bytes", "ram_bytes")
DEFAULT_POINTS = 200


def job_text(kernel: Kernel, round_number: int, weight: int) -> str:
    """Each round gives every algorithm one more job, with a longer message."""
    length = kernel.interface.default_bytes * (round_number if kernel.interface.bytes_step else 1)
    return f'[[job]]\nalgorithm = "{kernel.name}"\nbytes = {length}\nweight = {weight}\n'


def jobs_text(catalog: Catalog, jobs: int) -> str:
    rounds = ((catalog.kernel(name), number) for number in count(1) for name in ALGORITHMS)
    chosen = enumerate(islice(rounds, jobs))
    return "".join(job_text(kernel, number, weight=1 + 7 * index % 11) for index, (kernel, number) in chosen)


def tight_limits(workspace: Workspace, file: Path) -> dict[str, float]:
    """Puts each memory halfway between the fastest choice and that with the least code, which so fits."""
    solver, area = (
        Solver(workspace, read_workload(file, workspace.catalog)),
        {Limit("ise_area_ge"): ISE_AREA_GE},
    )
    fastest, smallest = (
        solver.least(goal, area, checks=Checks.BUILD) for goal in (CYCLES, Limit("code_bytes"))
    )
    assert fastest and smallest
    halfway = {name: (fastest.figure(name) + smallest.figure(name)) // 2 for name in MEMORIES}
    return {"ise_area_ge": ISE_AREA_GE} | {
        name: max(halfway[name], smallest.figure(name)) for name in MEMORIES
    }


def timed_pick(file: Path, results: Path) -> dict[str, object]:
    def processor_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [
        sys.executable,
        "-m",
        "dse",
        "pick",
        str(file),
        "--budget=0",
        "--workers=1",
        f"--results={results}",
    ]
    began, used = time.perf_counter(), processor_seconds()
    answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {
        "Seconds": round(time.perf_counter() - began, 1),
        "Processor seconds": round(processor_seconds() - used, 1),
        "Variants": sum(row["seen"] for row in answer["coverage"]),
        "Binding limits": len(answer["binding"]),
        "Rungs": len(answer["ladder"]),
        "Exact": answer["exact"],
    }


def main(folder: Path, points: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for jobs in JOB_COUNTS:
        file, stored = folder / f"{jobs}-jobs.toml", folder / "points"
        with Workspace(stored, workers=1) as workspace:
            file.write_text(jobs_text(workspace.catalog, jobs))
            workload = read_workload(file, workspace.catalog)
            spaces = [VariantSpace(workspace, algorithm) for algorithm in workload.algorithms]
            Measuring(workspace, workload, spaces).spend(points * jobs // 32 - len(workspace.records()))
        # The limits are found in a copy of the store, so that the timed pick finds nothing remembered.
        scratch, results = (
            shutil.copytree(stored, folder / name, dirs_exist_ok=True) for name in ("scratch", "timed")
        )
        with Workspace(scratch, workers=1) as workspace:
            limits = "".join(f"{name} = {most}\n" for name, most in tight_limits(workspace, file).items())
        file.write_text(f"[limits]\n{limits}{file.read_text()}")
        rows += [{"Jobs": jobs, "Run": run, **timed_pick(file, results)} for run in ("first", "repeated")]
        print(as_markdown(Table(rows)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else DEFAULT_POINTS)
