"""Measures every variant of six public-key jobs, and prints the fastest beside targets and published figures.

Usage: python -m benchmarks.public_key FOLDER    (the results go there)
"""

import sys
from dataclasses import dataclass

import pandas

import dse
from dse.catalog.platform import built_in_platform
from dse.report.tables import Table, as_markdown

# Each kind of hardware, and the statuses of the instructions that it may add to RV32IM.
HARDWARE = {"Base ISA": set(), "Ratified": {"ratified"}, "Any unit": {"ratified", "draft", "custom"}}


@dataclass(frozen=True)
class Job:
    algorithm: str
    operation: str
    targets: dict[str, int]  # in cycles, by the kind of hardware
    published: str


JOBS = (
    Job(
        "x25519",
        "shared",
        {"Base ISA": 1_550_000, "Any unit": 1_000_000},
        "CVA6: 1,857k, and 1,222k with multiply-accumulate (1). Cortex-M4: 549k (2)",
    ),
    Job("p256", "verify", {"Base ISA": 3_000_000, "Any unit": 2_000_000}, "Cortex-M4: 976k (2)"),
    Job("ed25519", "verify", {"Base ISA": 2_300_000}, "ESP32-C6: 3,120k (3)"),
    Job("rsa3072", "verify", {"Base ISA": 3_600_000}, "ESP32-C6, for the smaller RSA-2048: 2,800k (3)"),
    Job(
        "ml-kem-768",
        "decapsulate",
        {"Ratified": 708_000, "Any unit": 250_000},
        "C908: 578k, and 532k with Zbb (4). Cortex-M4: 708k (5)",
    ),
    Job(
        "ml-dsa-44",
        "verify",
        {"Ratified": 1_420_000, "Any unit": 500_000},
        "C908: 1,130k, and 1,030k with Zbb (4). Cortex-M4: 1,422k (5)",
    ),
)

HEADING = """# Public-key jobs

The cycles of the fastest point of the default space, on `pipe5` with `core.m=fast`. The area is what the
point's units add to that core.
"""
SOURCES = """The published figures are from other cores. The C908 issues two instructions a cycle, and its
code is round 3 of Kyber and Dilithium. The Cortex-M4 has a carry flag, and multiplies with two additions in
one instruction.

1. Ahmad, Cheng, Großschädl and Page, IACR ePrint 2026/108, with the data of bristolcrypto/mpise.
2. Emill/X25519-Cortex-M4 and Emill/P256-Cortex-M4.
3. wolfSSL's benchmark logs, converted from times at 160 MHz. They show what a general library costs.
4. Ji-Peng/PQRV.
5. mupq/pqm4."""


def fastest(records: pandas.DataFrame, allowed: set[str]) -> pandas.Series:
    statuses = {row.name: row.status for row in built_in_platform().instructions(32)}
    fits = records.added_instructions.map(lambda added: {statuses[name] for name in added} <= allowed)
    return records[fits & (records.status == "ok")].sort_values(["cycles", "area_ge", "id"]).iloc[0]


def rows_of(job: Job, folder: str) -> list[dict[str, object]]:
    records = dse.explore(job.algorithm, "all", ops=job.operation, propose=False, results=folder, quiet=True)
    rows = []
    for hardware, allowed in HARDWARE.items():
        best = fastest(records, allowed)
        rows.append(
            {
                "Job": "" if rows else f"{job.algorithm} {job.operation}",
                "Hardware": hardware,
                "Cycles": int(best.cycles),
                "Target": job.targets.get(hardware),
                "Added area (GE)": round(best.ise_area_ge),
                "Point": best.id,
                "Published cycles": "" if rows else job.published,
            }
        )
    return rows


if __name__ == "__main__":
    table = Table([row for job in JOBS for row in rows_of(job, sys.argv[1])])
    print(HEADING, as_markdown(table), SOURCES, sep="\n")
