"""The measured variants that a pick chooses among, and what each needs of the hardware."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.design.hardware import Group, core_knobs, groups_from_json
from dse.design.point import Point
from dse.measure.record import Record
from dse.pick.workload import Part, Task


class Feature(NamedTuple):
    """A unit's instruction group; or, with a value, the setting of one of its knobs."""

    unit: str
    name: str
    value: Value | None = None


Features = frozenset[Feature]
CoreKey = frozenset[tuple[str, Value]]


@dataclass(frozen=True, eq=False)
class Variant:
    """One choice of an algorithm's knobs, measured on each of its jobs."""

    runs: tuple[tuple[Task, Record], ...]
    needs: Features

    @property
    def records(self) -> list[Record]:
        return [record for _, record in self.runs]

    @cached_property
    def core(self) -> CoreKey:
        return core_key(self.records[0].changes)

    @cached_property
    def cycles(self) -> float:
        return self.weighted("cycles")

    @cached_property
    def rank(self) -> tuple[float, float, float, str]:
        """The faster first; of equally fast ones, the smaller."""
        size = sum(record.figure("code_bytes") + record.figure("static_bytes") for record in self.records)
        return self.cycles, self.records[0].figure("area_ge"), size, self.records[0].id

    def weighted(self, figure: str) -> float:
        return sum(task.weight * record.figure(figure) for task, record in self.runs)


def records_of(variants: Iterable[Variant]) -> list[Record]:
    """One for each job, in the workload's order."""
    runs = (run for variant in variants for run in variant.runs)
    return [record for _, record in sorted(runs, key=lambda run: run[0].index)]


def core_key(knobs: Values) -> CoreKey:
    return frozenset(core_knobs(knobs).items())


def as_features(groups: Iterable[Group]) -> Features:
    return frozenset(Feature(*group) for group in groups)


def as_groups(features: Features) -> frozenset[Group]:
    return frozenset((feature.unit, feature.name) for feature in features if feature.value is None)


def by_unit(features: Features) -> dict[str, Features]:
    members: dict[str, list[Feature]] = {}
    for feature in features:
        members.setdefault(feature.unit, []).append(feature)
    return {unit: frozenset(row) for unit, row in members.items()}


def in_order(features: Features) -> list[str]:
    """A sort key that is the same in every process."""
    return sorted(map(str, features))


def measured_variants(part: Part, known: Mapping[str, Record], platform: Platform) -> Iterator[Variant]:
    """Those that the part's knobs allow, and that are right on all of its jobs. Their cores may differ."""
    for first in known.values():
        if not (first.ok and first.point.job == part.tasks[0].job and allows(part, first, platform)):
            continue
        found = [known.get(Point(first.algorithm, first.changes, task.job).id) for task in part.tasks]
        records = [record for record in found if record and record.ok]
        if len(records) == len(found):
            needs = frozenset[Feature]().union(*(_needs(record, platform) for record in records))
            if all(allows(part, record, platform) for record in records):
                yield Variant(tuple(zip(part.tasks, records, strict=True)), needs)


def allows(part: Part, record: Record, platform: Platform) -> bool:
    """Whether the record has only values that the part lists, of the kernel's and the units' knobs."""
    values = {f"{f.unit}.{f.name}": f.value for f in _needs(record, platform) if f.value is not None}
    values |= {name: value for name, value in record.knobs.items() if name in part.kernel.knobs}
    values["proposals"] = record.changes.get("proposals", "")
    return all(value in part.settings.get(name, [value]) for name, value in values.items())


def _needs(record: Record, platform: Platform) -> Features:
    # The platform lacks the proposals, which have no knobs.
    units = [platform.units[name] for name in record.units if name in platform.units]
    settings = [
        Feature(unit.name, name, record.changes.get(f"{unit.name}.{name}", knob.default))
        for unit in units
        for name, knob in unit.knobs.items()
    ]
    return as_features(groups_from_json(record.groups)).union(settings)
