"""The clock, time and energy in a design review, which speaks in milliseconds and microjoules."""

from collections.abc import Mapping

from dse.design.memory_energy import ACCESSES
from dse.measure.energy import MEMORIES
from dse.measure.record import Record
from dse.report.review import Topic, percent
from dse.report.tables import Precise, Table, show
from dse.store.picks import Alternative
from dse.tools.energy import KINDS, Breakdown

KIND_TITLES = dict(zip(KINDS, ("Switching", "Internal", "Clock pins", "Leakage"), strict=True))
ACCESS_TITLES = dict(zip(ACCESSES, ("instruction fetches", "data reads", "data writes"), strict=True))


def thousands(value: float | None) -> Precise | None:
    """Microseconds in milliseconds, or nanojoules in microjoules."""
    return None if value is None else Precise(value / 1000)


def megahertz(period_ns: float) -> float:
    """The fastest clock, rounded down so that the hardware meets it."""
    return int(10_000 / period_ns) / 10


def time_and_energy(design: Record | Alternative, clock_mhz: float | None = None) -> str:
    """As in `0.25 ms at 200 MHz and 31 µJ`. It is empty without a cell library."""
    if design.period_ns is None or design.time_us is None:
        return ""
    time = f"{show(thousands(design.time_us))} ms at {show(clock_mhz or megahertz(design.period_ns))} MHz"
    return time if design.energy_nj is None else f"{time} and {show(thousands(design.energy_nj))} µJ"


def clock_sentences(design: Record | Alternative) -> list[str]:
    ratio, spread, sentences = design.period_ratio, design.period_spread, []
    if design.period_ns:
        fastest = show(megahertz(design.period_ns))
        sentences.append(
            f"The shortest clock period is {show(design.period_ns)} ns, which allows {fastest} MHz."
        )
    if design.units and ratio is not None and spread is not None:
        change = f"{ratio - 1:+.1%}"
        verdict = "which is within" if abs(ratio - 1) <= spread else "which is beyond"
        cells = "" if design.period_ns else ", in generic gates"
        sentences.append(
            f"The units change the clock period by {change}{cells}, {verdict} the scatter of {spread:.1%} "
            "between runs of synthesis."
        )
    return sentences


def energy_topic(by_module: Breakdown, memory_pj: Mapping[str, float], scope: str) -> Topic:
    """`scope` is a sentence that says of what the energy is."""
    whole = sum(sum(kinds.values()) for kinds in by_module.values())

    def row(name: str, kinds: Mapping[str, float], amount: float) -> dict[str, object]:
        parts = {f"{title} (µJ)": thousands(kinds.get(kind)) for kind, title in KIND_TITLES.items()}
        return {
            "Part": name,
            **parts,
            "All (µJ)": thousands(amount),
            "Share (%)": round(100 * amount / whole, 1),
        }

    rows = [row(name, kinds, sum(kinds.values())) for name, kinds in by_module.items() if name != MEMORIES]
    rows += [row(f"Memory: {ACCESS_TITLES[kind]}", {}, nj) for kind, nj in by_module[MEMORIES].items()]
    fetch, read, write = (show(memory_pj[access]) for access in ACCESSES)
    memories = (
        f"The memories' {percent(sum(by_module[MEMORIES].values()), whole)} rests on stated energies of "
        f"{fetch} pJ a fetch, {read} pJ a read and {write} pJ a write; give your own with `--memory-pj`."
    )
    return Topic("energy", "Where the energy goes", [scope, memories], Table(rows))
