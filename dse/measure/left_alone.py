"""The hot functions that the offered instructions did not reach, or reached only in part, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dse.build.point_build import Build
from dse.measure.record import Record
from dse.rewrite.offered.program import FunctionOutcome

HOT = 0.02  # of the job's cycles


@dataclass(frozen=True)
class LeftAlone:
    function: str
    cycles: int
    reason: str


def left_alone(cycles_by_function: Mapping[str, int], build: Build) -> list[LeftAlone]:
    """It is empty unless the point's `ise` offers instructions to the rewriter."""
    if not any(source.offered for source in build.sources):
        return []
    least, found = HOT * sum(cycles_by_function.values()), []
    for name, cycles in cycles_by_function.items():
        outcomes = [outcome for outcome in build.with_offered.functions if outcome.name == name]
        if cycles >= least and (reason := _reason(outcomes)):
            found.append(LeftAlone(name, cycles, reason))
    return found


def unused_ise(record: Record) -> str | None:
    """A remark for a point that asked for instructions, and whose code has none."""
    if not record.ok or record.units or record.changes.get("ise", "base") == "base":
        return None
    return (
        f"ise={record.changes['ise']} is unused: the code has none of its instructions, so the hardware has "
        f"no unit. `dse profile --point {record.id}` shows where the cycles go."
    )


def _reason(outcomes: Sequence[FunctionOutcome]) -> str | None:
    """Static functions of different files may share a name."""
    if not outcomes:
        return "It is assembly, or comes from the C library or from dse."
    if obstacles := dict.fromkeys(obstacle for outcome in outcomes for obstacle in outcome.obstacles):
        return " ".join(f"It {obstacle}." for obstacle in obstacles)
    is_changed = any(outcome.is_changed for outcome in outcomes)
    return None if is_changed else "It has nothing that an instruction on offer computes."
