"""A choice: a variant for each algorithm, and the hardware that they run on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dse.design.figures import FIGURES, Combination
from dse.errors import PointFailure
from dse.measure.image_run import FailedRun, ImageRun
from dse.measure.record import Record
from dse.measure.timing import Clock
from dse.picking.candidates import Variant, needs_of, records_of
from dse.picking.clocks import Clocks
from dse.picking.features import Features
from dse.picking.footprints import KERNEL_COPIES, LINKED_FIGURES, Footprints
from dse.picking.image_runs import ImageRuns
from dse.picking.replays import REPLAYED_FIGURES, EnergyReplays, Replays, ToggleReplays
from dse.picking.subsets import HARDWARE_FIGURES, Subsets
from dse.picking.workload import CLOCK_FIGURES, CYCLES, ENERGY, PERIOD, TIME, Limit

AREA, COPIES = Limit("area_ge"), Limit(KERNEL_COPIES)
SUMMED_AREA = Limit("summed_area_ge")  # on the lower bound of area_ge, which needs no synthesis of the port
RECORDED_TIME = Limit("recorded_time_us")  # of the records' cycles, which needs no run of the image
TIMES = (TIME, RECORDED_TIME)


class ImageFailure(PointFailure):
    """Jobs that are right alone have failed in one image."""

    def __init__(self, run: FailedRun) -> None:
        super().__init__(run.reason)
        self.job = run.job


@dataclass(frozen=True)
class Measurements:
    """Measures choices on one core, and remembers the results."""

    subsets: Subsets
    footprints: Footprints
    runs: ImageRuns
    clocks: Clocks
    toggles: ToggleReplays
    energy: EnergyReplays

    def replays(self, figure: str) -> Replays[Any]:
        return self.energy if figure == ENERGY.name else self.toggles


@dataclass(frozen=True)
class Choice:
    """Each figure is measured when it is first asked for."""

    variants: tuple[Variant, ...]
    measurements: Measurements

    @property
    def subsets(self) -> Subsets:
        return self.measurements.subsets

    @property
    def clock(self) -> Clock:
        return self.measurements.clocks.of(self.features)

    @cached_property
    def features(self) -> Features:
        return needs_of(self.variants)

    @property
    def records(self) -> list[Record]:
        return records_of(self.variants)

    @cached_property
    def run(self) -> ImageRun:
        """All jobs in one simulation of the choice's image."""
        outcome = self.measurements.runs.outcome(self.variants)
        if isinstance(outcome, FailedRun):
            raise ImageFailure(outcome)
        return outcome

    @property
    def cycles(self) -> float:
        return self.figure(CYCLES.name)

    @property
    def recorded_cycles(self) -> float:
        """The cycles as the variants' own records have them, which needs no tool."""
        return in_decimal(sum(variant.cycles for variant in self.variants))

    def figure(self, name: str) -> float:
        if name == SUMMED_AREA.name:
            return self.subsets.summed(self.features)[AREA.name]
        if name in HARDWARE_FIGURES:
            return self.subsets.exact(self.features)[name]
        if name in CLOCK_FIGURES:
            return self.measurements.clocks.figure(self.features, name)
        if Limit(name) in TIMES:
            clocks = self.measurements.clocks
            cycles = self.cycles if name == TIME.name else self.recorded_cycles
            return in_decimal(clocks.time_us(cycles, clocks.running_period(self.features)))
        if name in REPLAYED_FIGURES:
            return self.measurements.replays(name).total(self.variants, self.features)
        if name in (*LINKED_FIGURES, KERNEL_COPIES):
            return self.measurements.footprints.figure(self.variants, name)
        if FIGURES[name].combination is Combination.MEMORY:
            return self.run.ram_bytes
        jobs = (job for variant in self.variants for job, _ in variant.runs)
        return in_decimal(sum(job.weight * getattr(self.run.jobs[job.index], name) for job in jobs))

    def estimate(self, objective: Limit) -> float:
        """One of the OBJECTIVES, from what is measured so far. It needs no tool, and tends to be too low."""
        if objective == TIME:
            clocks = self.measurements.clocks
            return clocks.time_us(self.recorded_cycles, clocks.least(self.features, PERIOD))
        if objective == ENERGY:
            replays = self.measurements.energy
            activities = [*map(replays.recorded, self.variants), replays.other_work(frozenset())]
            return sum(module.amount for each in activities for module in each.values())
        return self.recorded_cycles

    def amount(self, limit: Limit) -> float:
        """Returns what the choice has of a limit that is a number. A job's own such limit is its deadline."""
        return self.figure(limit.name) if limit.job is None else self.run.jobs[limit.job].worst_cycles


def in_decimal(total: float) -> float:
    """Drops the trace of binary fractions that weights such as 0.1 leave in the last digit."""
    return float(f"{total:.15g}")
