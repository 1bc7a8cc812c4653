"""Picks a design for one workload on each of the six cores, and prints results/reference/cores.md.

Usage: python -m benchmarks.cores FOLDER    (FOLDER takes the store)
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from dse.report.tables import Table, as_markdown

WORKLOAD = Path(__file__).with_suffix(".toml")
# Ibex takes no units, so it gets its own bit manipulation.
CORES = {"pipe5": [], "pipe2": [], "picorv32": [], "vexriscv": [], "cv32e40x": [], "ibex": ["core.b=full"]}
HEADING = """# The best subset on each core

Each row is `dse pick benchmarks/cores.toml --budget all --set core=NAME`. That workload has 256 bytes each
of AES-128, SHA-256 and ChaCha20, and allows 2,000 GE for the units and their port. Every core is at its
defaults, but Ibex has `core.b=full`, which counts in its own area. The speed-up is over the best code
without units on the same core, which on Ibex uses that bit manipulation. VexRiscv starts each call with
empty caches.
"""


def row(core: str, results: Path) -> dict[str, object]:
    settings = [f"--set={setting}" for setting in (f"core={core}", *CORES[core])]
    flags = ["--budget=all", "--workers=1", "--format=json", f"--results={results}"]
    command = [sys.executable, "-m", "dse", "pick", str(WORKLOAD), *settings, *flags]
    pick: dict[str, Any] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {
        "Core": core,
        "Core, GE": round(pick["area_ge"] - pick["ise_area_ge"]),
        "Best subset": ", ".join(f"{unit}:{'+'.join(groups)}" for unit, groups in pick["groups"].items())
        or "none",
        "Its area, GE": round(pick["ise_area_ge"]),
        "Base cycles": pick["base_cycles"],
        "Cycles": pick["cycles"],
        "Speed-up": round(pick["base_cycles"] / pick["cycles"], 2),
    }


def main(results: Path) -> None:
    print(HEADING)
    print(as_markdown(Table([row(core, results) for core in CORES])).rstrip())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
