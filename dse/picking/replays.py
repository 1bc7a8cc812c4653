"""The figures that come from a replay on the netlists, toggles and energy, on hardware that jobs share.

A job's own record lacks the other jobs' units, and those switch even while they are idle. So each job is
replayed on the whole hardware of a choice.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from dse.design.figures import FIGURES
from dse.design.hardware import Hardware
from dse.design.job import JobChoice
from dse.design.variants import one_point
from dse.measure.energy import MEMORIES, Energy, significant
from dse.measure.fingerprints import catalog_digest
from dse.measure.record import Record
from dse.measure.request import Request
from dse.picking.candidates import Variant
from dse.picking.clocks import Clocks
from dse.picking.features import Features, by_unit
from dse.picking.subsets import Subsets
from dse.picking.tasks import CountToggles, MeasureEnergy
from dse.picking.workload import WorkloadJob
from dse.tools.energy import LEAKAGE, Breakdown
from dse.tools.toolchain import Stage
from dse.workers.task import RememberedTask

R = TypeVar("R")

REPLAYED_FIGURES = tuple(name for name, figure in FIGURES.items() if figure.stage is Stage.REPLAY)
OTHER_WORK, OTHER_WORK_KNOBS = "sha256", {"lang": "c", "ise": "base"}


class ModuleActivity(NamedTuple):
    features: Features  # those that shape the module: a unit's own, and all of them for the core and the port
    amount: float  # for one period


Activity = Mapping[str, ModuleActivity]  # of one variant, by the name of the module


class Replays(ABC, Generic[R]):
    """One figure of the variants on one core. `R` is what the replay of one job gives."""

    def __init__(self, subsets: Subsets) -> None:
        self._subsets = subsets
        self._results: dict[tuple[str, Features], R] = {}  # by the id of a job's record

    def total(self, variants: Sequence[Variant], features: Features) -> float:
        activities = [*self.activities(variants, features), self.other_work(features)]
        return self._rounded(sum(module.amount for each in activities for module in each.values()))

    def activities(self, variants: Sequence[Variant], features: Features) -> list[Activity]:
        """Replays the variants' jobs, side by side, on the hardware that has these features."""
        self.results([record for variant in variants for record in variant.records], features)
        return [self._weighted(each, features, self.results(each.records, features)) for each in variants]

    def other_work(self, features: Features) -> Activity:
        """What the workload's other cycles add on the hardware that has these features."""
        return {}

    def recorded(self, variant: Variant) -> Activity:
        """What the variant's own records say, with no replay."""
        return self._weighted(variant, variant.needs, list(map(self._recorded, variant.records)))

    def results(self, records: Sequence[Record], features: Features) -> list[R]:
        if new := [record for record in records if (record.id, features) not in self._results]:
            self._replay(new, features)
        return [self._results[record.id, features] for record in records]

    def _replay(self, records: Sequence[Record], features: Features) -> None:
        workspace, hardware = self._subsets.workspace, self._subsets.hardware(features)
        others = []
        for record in records:
            if record.groups == hardware.groups_by_unit and (known := self._recorded(record)):
                self._results[record.id, features] = known
            else:
                others.append(record)
        identity = self._subsets.identity(hardware)
        tasks = [
            self._task([r.id, r.fingerprints, identity], workspace.request(r.point), hardware) for r in others
        ]
        for record, result in zip(others, workspace.remembered(tasks, "replaying jobs"), strict=True):
            self._results[record.id, features] = result

    def _weighted(self, variant: Variant, features: Features, results: Sequence[R | None]) -> Activity:
        amounts: defaultdict[str, float] = defaultdict(float)
        for (job, _), result in zip(variant.runs, results, strict=True):
            for module, amount in self._in_one_period(job, result).items() if result else ():
                amounts[module] += amount
        return self._as_activity(amounts, features)

    def _as_activity(self, amounts: Mapping[str, float], features: Features) -> Activity:
        built, units = self._subsets.built(features), self._subsets.hardware(features).platform.units
        shaped_by = {units[name].module: own for name, own in (by_unit(features) | by_unit(built)).items()}
        shaped_by[MEMORIES] = frozenset()
        return {name: ModuleActivity(shaped_by.get(name, built), amount) for name, amount in amounts.items()}

    @abstractmethod
    def _recorded(self, record: Record) -> R | None: ...

    @abstractmethod
    def _task(self, identity: object, request: Request, hardware: Hardware) -> RememberedTask[R]: ...

    @abstractmethod
    def _in_one_period(self, job: WorkloadJob, result: R) -> Mapping[str, float]:
        """What the job adds to each module's amount."""

    @abstractmethod
    def _rounded(self, total: float) -> float: ...


class ToggleReplays(Replays[dict[str, int]]):
    def _recorded(self, record: Record) -> dict[str, int] | None:
        return record.toggles_by_module

    def _task(self, identity: object, request: Request, hardware: Hardware) -> CountToggles:
        return CountToggles(identity, request, hardware)

    def _in_one_period(self, job: WorkloadJob, result: dict[str, int]) -> Mapping[str, float]:
        return {module: job.weight * count for module, count in result.items()}

    def _rounded(self, total: float) -> float:
        return round(total)


class EnergyReplays(Replays[Energy]):
    """The code of the other cycles is unknown. Plain C stands in, so that idle units switch there too."""

    def __init__(self, subsets: Subsets, clocks: Clocks) -> None:
        super().__init__(subsets)
        self._clocks = clocks

    def breakdown(self, energy: Energy, calls: float = 1) -> Breakdown:
        """At the clock that the workload runs at, since a slower one leaks for longer."""
        stretch = (self._clocks.fixed_period or energy.period_ns) / energy.period_ns
        return {
            module: {kind: calls * nj * (stretch if kind == LEAKAGE else 1) for kind, nj in kinds.items()}
            for module, kinds in energy.by_module.items()
        }

    def other_breakdown(self, features: Features) -> Breakdown:
        if not self._clocks.other_cycles:
            return {}
        workspace, hardware = self._subsets.workspace, self._subsets.hardware(features)
        kernel, platform = workspace.catalog.kernel(OTHER_WORK), workspace.catalog.platform
        settings = {name: [value] for name, value in (*self._subsets.core, *OTHER_WORK_KNOBS.items())}
        point = one_point(kernel, platform, settings, JobChoice().for_kernel(kernel))
        sources = catalog_digest(kernel, platform, workspace.options.toolchain)
        task = self._task(
            [point.id, sources, self._subsets.identity(hardware)], workspace.request(point), hardware
        )
        [energy] = workspace.remembered([task], "replaying other work")
        return self.breakdown(energy, self._clocks.other_cycles / energy.cycles)

    def other_work(self, features: Features) -> Activity:
        return self._as_activity(_by_module(self.other_breakdown(features)), features)

    def _recorded(self, record: Record) -> Energy | None:
        if not (record.energy_by_module and record.memory_accesses):
            return None
        cycles, period = int(record.figure("cycles")), record.figure("period_ns")
        return Energy(record.energy_by_module, record.memory_accesses, cycles, period)

    def _task(self, identity: object, request: Request, hardware: Hardware) -> MeasureEnergy:
        return MeasureEnergy(identity, request, hardware)

    def _in_one_period(self, job: WorkloadJob, result: Energy) -> Mapping[str, float]:
        return _by_module(self.breakdown(result, job.weight))

    def _rounded(self, total: float) -> float:
        return significant(total)


def _by_module(breakdown: Breakdown) -> dict[str, float]:
    return {module: sum(kinds.values()) for module, kinds in breakdown.items()}
