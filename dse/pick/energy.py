"""Toggles on shared hardware. A job's own record lacks the other jobs' units, which switch while idle."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from dse.design.hardware import Hardware
from dse.measure.bench import Bench
from dse.measure.record import Record
from dse.measure.toggles import measure_toggles
from dse.pick.candidates import Features, Variant, by_unit
from dse.pick.memo import Memo
from dse.pick.subsets import Subsets

TOGGLES = "toggles"

# For each module: the features that shape it, and its weighted toggles.
Activity = Mapping[str, tuple[Features, float]]


class Energy:
    def __init__(self, subsets: Subsets) -> None:
        self._subsets, self._workspace = subsets, subsets.workspace
        self._memo = Memo(self._workspace.store, TOGGLES)
        self.activity = cache(self._activity)

    def toggles(self, variant: Variant, features: Features) -> float:
        return sum(amount for _, amount in self.activity(variant, features).values())

    def recorded(self, variant: Variant) -> Activity:
        """What its own records say, with no replay."""
        return self._weighted(variant, variant.needs, [r.toggles_by_module or {} for r in variant.records])

    def floor(self, known: Iterable[Activity], features: Features) -> float:
        """A lower bound from one variant's activity elsewhere: more features make no module switch less."""
        built, most = self._subsets.built(features), dict[str, float]()
        for activity in known:
            for module, (shape, amount) in activity.items():
                if shape <= built:
                    most[module] = max(amount, most.get(module, 0))
        return sum(most.values())

    def _activity(self, variant: Variant, features: Features) -> Activity:
        hardware = self._subsets.hardware(features)
        return self._weighted(variant, features, [self._replay(r, hardware) for r in variant.records])

    def _weighted(self, variant: Variant, features: Features, runs: Sequence[Mapping[str, int]]) -> Activity:
        amounts: defaultdict[str, float] = defaultdict(float)
        for (task, _), run in zip(variant.runs, runs, strict=True):
            for module, count in run.items():
                amounts[module] += task.weight * count
        built, units = self._subsets.built(features), self._subsets.hardware(features).platform.units
        shapes = {units[name].module: piece for name, piece in (by_unit(features) | by_unit(built)).items()}
        return {module: (shapes.get(module, built), amount) for module, amount in amounts.items()}

    def _replay(self, record: Record, hardware: Hardware) -> Mapping[str, int]:
        if record.toggles_by_module and record.groups == hardware.groups_by_unit:
            return record.toggles_by_module

        def measure() -> object:
            return measure_toggles(Bench(self._workspace.request(record.point)).on(hardware))

        inputs = [record.id, record.fingerprints, self._subsets.identity(hardware)]
        return dict(self._memo.get(inputs, measure))
