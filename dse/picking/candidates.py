"""The measured variants that a pick chooses among."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from dse.catalog.platform import Platform
from dse.design.point import Point
from dse.measure.record import Record
from dse.picking.features import CoreKey, Features, as_settings, core_key, features_of
from dse.picking.workload import Algorithm, WorkloadJob


@dataclass(frozen=True, eq=False)
class Variant:
    """One choice of an algorithm's knobs, measured on each of the algorithm's jobs."""

    runs: tuple[tuple[WorkloadJob, Record], ...]
    needs: Features
    # For a variant that is not measured yet: its point. It borrows `runs` from the same code on other forms
    # of its units.
    untried: Point | None = None

    @property
    def records(self) -> list[Record]:
        return [record for _, record in self.runs]

    @property
    def algorithm(self) -> str:
        return self.records[0].algorithm

    @cached_property
    def core(self) -> CoreKey:
        return core_key(self.records[0].changes)

    @cached_property
    def cycles(self) -> float:
        return self.weighted("cycles")

    @cached_property
    def rank(self) -> tuple[float, bool, float, float, str]:
        """A sort key that puts faster variants first, and smaller ones first among equally fast ones."""
        size = sum(record.figure("code_bytes") + record.figure("static_bytes") for record in self.records)
        is_untried = self.untried is not None
        return self.cycles, is_untried, self.records[0].figure("area_ge"), size, self.records[0].id

    def weighted(self, figure: str) -> float:
        """The figure for one period: each job's, times its weight."""
        return sum(job.weight * record.figure(figure) for job, record in self.runs)


Domain = tuple[Variant, ...]  # the variants that are open to one algorithm, in the order of their `rank`


def records_of(variants: Iterable[Variant]) -> list[Record]:
    """Returns one record for each job, in the workload's order."""
    runs = (run for variant in variants for run in variant.runs)
    return [record for _, record in sorted(runs, key=lambda run: run[0].index)]


def needs_of(variants: Iterable[Variant]) -> Features:
    return frozenset(feature for variant in variants for feature in variant.needs)


def measured_variants(
    algorithm: Algorithm, known: Mapping[str, Record], platform: Platform
) -> Iterator[Variant]:
    """Yields the variants that the workload allows and that are right on all jobs, on whichever core."""
    for first in known.values():
        if first.point.job != algorithm.jobs[0].call:
            continue
        found = [known.get(Point(first.algorithm, first.changes, job.call).id) for job in algorithm.jobs]
        usable = [record for record in found if record and record.ok and allows(algorithm, record, platform)]
        if len(usable) == len(found):
            needs = frozenset(feature for record in usable for feature in features_of(record, platform))
            yield Variant(tuple(zip(algorithm.jobs, usable, strict=True)), needs)


def allows(algorithm: Algorithm, record: Record, platform: Platform) -> bool:
    """Whether the workload allows the record's values of the kernel's knobs and of the units' knobs."""
    values = as_settings(features_of(record, platform))
    values |= {name: value for name, value in record.knobs.items() if name in algorithm.kernel.knobs}
    values["proposals"] = record.changes.get("proposals", "")
    return all(value in algorithm.settings.get(name, [value]) for name, value in values.items())
