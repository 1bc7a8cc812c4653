"""The design review of one point, against the fastest stored point of the same job without units."""

from collections.abc import Iterable

from dse.catalog.knobs import spell_all
from dse.design.hardware import core_knobs
from dse.measure.record import Record
from dse.report.fronts import Conditions
from dse.report.physical import clock_sentences, energy_topic, time_and_energy
from dse.report.review import LEAK_CAUTION, Review, Topic, job_name, leaks_topic, not_covered, what_to_add
from dse.report.tables import Table, show


def review_point(record: Record, stored: Iterable[Record]) -> Review:
    rivals = [other for other in stored if _is_baseline_for(record, other)]
    base = min(rivals, key=lambda other: other.figure("cycles"), default=None)
    core, units = str(record.core), ", ".join(record.units)
    area, added = record.figure("area_ge"), record.figure("ise_area_ge")
    physical = time_and_energy(record)
    decision = (
        what_to_add(core, units, len(record.added_instructions), area, added),
        f"The job {job_name(record)} then takes {show(record.cycles)} cycles, in {show(record.code_bytes)} "
        f"bytes of code and {show(record.static_bytes)} of static memory."
        + (f" That is {physical}." if physical else ""),
        _comparison(record, base, len(rivals)),
    )
    topics = [
        Topic("cycles", "Where the cycles go", clock_sentences(record), _cycles(record, base)),
        leaks_topic([record], [record.constant_time]),
        Topic(
            "uncovered",
            "What is not covered",
            items=not_covered(
                [record], core, record.knobs, record.library, has_energy=record.energy_nj is not None
            ),
        ),
    ]
    if record.energy_by_module and record.memory_pj:
        topics.insert(
            1, energy_topic(record.energy_by_module, record.memory_pj, "This is the energy of one job.")
        )
    return Review(decision, [LEAK_CAUTION] if record.constant_time is False else [], topics)


def _is_baseline_for(record: Record, other: Record) -> bool:
    return (
        other.ok
        and not other.units
        and Conditions.of(other) == Conditions.of(record)
        and core_knobs(other.changes) == core_knobs(record.changes)
    )


def _comparison(record: Record, base: Record | None, count: int) -> str:
    if base is None:
        return (
            "The store has no point of this job without units; `dse explore` measures some to compare with."
        )
    among = "the only point" if count == 1 else f"the fastest of the {count} points"
    if base.id == record.id:
        return f"It is {among} of this job without units in the store."
    speedup = base.figure("cycles") / record.figure("cycles")
    return (
        f"In cycles, that is {show(speedup)} times the speed of {base.id} ({spell_all(base.knobs)}), "
        f"{among} without units in the store."
    )


def _cycles(record: Record, base: Record | None) -> Table:
    rows = []
    for op, figures in record.ops.items():
        before = {"Without units": base.ops[op]["cycles"]} if base else {}
        rows.append({"Operation": op, **before, "This design": figures["cycles"]})
    return Table(rows)
