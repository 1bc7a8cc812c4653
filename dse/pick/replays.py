"""The figures that come from a replay on the netlists, such as toggles, on hardware that jobs share.

A job's own record lacks the other jobs' units, and those switch even while they are idle. So each job is
replayed on the whole hardware of a choice.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dse.design.figures import FIGURES
from dse.measure.record import Record
from dse.pick.candidates import Variant
from dse.pick.features import Features, by_unit
from dse.pick.subsets import Subsets
from dse.pick.tasks import ReplayJob
from dse.tools.toolchain import Stage

REPLAYED_FIGURES = tuple(name for name, figure in FIGURES.items() if figure.stage is Stage.REPLAY)


class ModuleActivity(NamedTuple):
    features: Features  # those that shape the module: a unit's own, and all of them for the core and the port
    amount: float  # for one period


Activity = Mapping[str, ModuleActivity]  # of one variant, by the name of the module


class Replays:
    """One figure of the variants on one core."""

    def __init__(self, subsets: Subsets, figure: str) -> None:
        self._subsets, self._figure = subsets, figure
        self._activities: dict[tuple[Variant, Features], Activity] = {}

    def total(self, variants: Sequence[Variant], features: Features) -> float:
        return sum(module.amount for each in self.activities(variants, features) for module in each.values())

    def activities(self, variants: Sequence[Variant], features: Features) -> list[Activity]:
        """Replays the variants' jobs, side by side, on the hardware that has these features."""
        new = [variant for variant in variants if (variant, features) not in self._activities]
        amounts = self._replayed([record for variant in new for record in variant.records], features)
        for variant in new:
            runs = [amounts[record.id] for record in variant.records]
            self._activities[variant, features] = self._weighted(variant, features, runs)
        return [self._activities[variant, features] for variant in variants]

    def recorded(self, variant: Variant) -> Activity:
        """What the variant's own records say, with no replay."""
        return self._weighted(variant, variant.needs, list(map(self._recorded_amounts, variant.records)))

    def _replayed(self, records: Sequence[Record], features: Features) -> dict[str, Mapping[str, int]]:
        """Returns the amount in each module, by the id of the record."""
        if not records:
            return {}
        workspace, hardware = self._subsets.workspace, self._subsets.hardware(features)
        amounts = {r.id: self._recorded_amounts(r) for r in records if r.groups == hardware.groups_by_unit}
        others = [record for record in records if not amounts.get(record.id)]
        identity = self._subsets.identity(hardware)
        tasks = [
            ReplayJob([r.id, r.fingerprints, identity], workspace.request(r.point), hardware) for r in others
        ]
        for record, figures in zip(others, workspace.remembered(tasks, "replaying jobs"), strict=True):
            amounts[record.id] = figures[self._figure]
        return amounts

    def _recorded_amounts(self, record: Record) -> Mapping[str, int]:
        return getattr(record, f"{self._figure}_by_module") or {}

    def _weighted(self, variant: Variant, features: Features, runs: Sequence[Mapping[str, int]]) -> Activity:
        amounts: defaultdict[str, float] = defaultdict(float)
        for (job, _), run in zip(variant.runs, runs, strict=True):
            for module, count in run.items():
                amounts[module] += job.weight * count
        built, units = self._subsets.built(features), self._subsets.hardware(features).platform.units
        of_unit = {units[name].module: own for name, own in (by_unit(features) | by_unit(built)).items()}
        return {name: ModuleActivity(of_unit.get(name, built), amount) for name, amount in amounts.items()}
