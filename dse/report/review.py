"""What a design review needs to know of a pick or a point. The page and the data sheet both show it."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.catalog.knobs import Values
from dse.design.memory_timing import MemoryTiming
from dse.design.technology import GENERIC_LIBRARY
from dse.measure.record import Record
from dse.report.tables import Table, show

LEAK_CAUTION = "Some of this code is not constant-time; the section on leaks says where."
LEAK_KINDS = {
    "branch": "A branch depends on a secret",
    "address": "An address depends on a secret",
    "latency": "An instruction's time depends on a secret",
}


@dataclass(frozen=True)
class Topic:
    key: str  # the page draws a chart for some
    title: str
    sentences: Sequence[str] = ()
    table: Table | None = None
    items: Sequence[str] = ()  # a list, below the table


@dataclass(frozen=True)
class Review:
    decision: tuple[str, str, str]  # what to add, what it gains, and what stands in the way of more
    cautions: Sequence[str]  # what a reader must know before acting on that
    topics: Sequence[Topic]


def percent(part: float, whole: float) -> str:
    share = 100 * part / whole
    return f"{share:.1f}%" if abs(share) < 10 else f"{share:.0f}%"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def what_to_add(core: str, units: str, instructions: int, area_ge: float, ise_area_ge: float) -> str:
    core_area = area_ge - ise_area_ge
    if not instructions:
        return f"Add no instructions to the core {core}, which has {show(core_area)} GE."
    count = "one instruction" if instructions == 1 else f"{instructions} instructions"
    return (
        f"Add {count} ({units}) to the core {core}, for {show(ise_area_ge)} GE: "
        f"{percent(ise_area_ge, core_area)} on top of the core's {show(core_area)}."
    )


def leaks_topic(records: Sequence[Record], verdicts: Sequence[bool | None]) -> Topic:
    """`verdicts` says for each record's job whether it ran in constant time."""
    rows: list[dict[str, object]] = []
    for record, verdict in zip(records, verdicts, strict=True):
        job: dict[str, object] = {
            "Job": job_name(record),
            "Constant time": "no verdict" if verdict is None else show(verdict),
        }
        found = [(leak, "") for leak in record.leaks or ()]
        found += [(leak, " (declared public)") for leak in record.accepted_leaks or ()]
        places: dict[tuple[str, str], list[str]] = {}
        for leak, remark in found:
            lines = places.setdefault((LEAK_KINDS[leak["kind"]] + remark, leak["function"]), [])
            lines += [f"{leak['file']}:{leak['line']}"] if leak["file"] else []
        rows += [
            {**job, "Leak": kind, "Function": function, "Where": _some(lines)}
            for (kind, function), lines in places.items()
        ] or [job]
    if all(verdicts):
        summary = "In no job did a secret steer a branch, an address or an instruction's time."
    elif False in verdicts:
        summary = "Some code here is not constant-time, so its timing or its addresses can reveal a secret."
    else:
        summary = "No leak was found, but a job without a verdict has no input that is marked secret."
    return Topic("leaks", "Leaks", [summary], Table(rows))


def not_covered(
    records: Sequence[Record], core: str, knobs: Values, library: str, *, has_energy: bool
) -> list[str]:
    cells = "generic gates" if library == GENERIC_LIBRARY else f"the cells of {library}"
    unverified = sorted({record.algorithm for record in records if record.known_answers == "host build"})
    programs = sorted({record.algorithm for record in records if record.known_answers == "base point"})
    items = [
        f"Your core. The cycles are those of {core}, with {MemoryTiming.of(knobs)}, {_conditions(records)}.",
        "A safe interface. The cycles are those of the bare kernels, on aligned buffers and "
        "without wiping. An export's data sheet gives them through dse_crypto.h too.",
        f"Layout. The area counts {cells}, without memories, clock tree or wires. The clock period is that "
        "before layout, with memories that answer at once.",
        "Power and fault attacks. The verdict on constant time covers neither.",
    ]
    if has_energy:
        items.append(
            "Glitches, the clock tree's own buffers and the memories' leakage would add energy. Clock gating "
            "would save some: here every flip-flop is clocked in every cycle."
        )
    if unverified:
        items.append(
            f"Whether {', '.join(unverified)} is right. It has no known answers, so it was only "
            "compared with its own code on the host."
        )
    if programs:
        items.append(
            f"What {', '.join(programs)} does on other inputs. A program is checked, timed and judged "
            "on the one run of its main."
        )
    return items


def _conditions(records: Sequence[Record]) -> str:
    """Only a kernel's record shows whether the core has caches, by its warm cycles."""
    if any(record.warm_cycles is not None for record in records):
        return "with empty caches at each call, and without interrupts"
    if all(record.known_answers == "base point" for record in records):
        return "with any caches empty at the start, and without interrupts"
    return "and without caches or interrupts"


def job_name(record: Record) -> str:
    return f"{record.algorithm}: {record.point.job}"


def _some(places: Sequence[str], shown: int = 3) -> str:
    distinct = list(dict.fromkeys(places))
    more = f" and {len(distinct) - shown} more" if len(distinct) > shown else ""
    return ", ".join(distinct[:shown]) + more
