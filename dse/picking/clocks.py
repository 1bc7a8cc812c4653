"""The clock of each subset of units on one core, and the time that a workload takes at it.

Timing a subset takes far longer than synthesizing it, so only contenders are timed. A subset is taken to be
no faster than any part of it that has been timed.
"""

from collections.abc import Iterable

from dse.measure.timing import BARE_CORE, NS_PER_US, Clock, TimeHardware
from dse.picking.features import Features, by_unit
from dse.picking.subsets import Subsets
from dse.picking.workload import CLOCK_MHZ, PERIOD


class Clocks:
    def __init__(self, subsets: Subsets, other_cycles: float = 0, clock_mhz: float | None = None) -> None:
        self._subsets = subsets
        self.other_cycles = other_cycles
        self.fixed_period = clock_mhz and NS_PER_US / clock_mhz  # without it, each runs as fast as it can
        self.timed: dict[Features, Clock] = {}

    def measure(self, subsets: Iterable[Features]) -> None:
        """Has the workers time these subsets, side by side."""
        workspace = self._subsets.workspace
        if not workspace.options.technology.has_timing:
            self.timed[frozenset()] = BARE_CORE
        new = [each for each in dict.fromkeys(map(self._subsets.built, subsets)) if each not in self.timed]
        tasks = [TimeHardware(self._subsets.hardware(each), workspace.options.technology) for each in new]
        self.timed.update(zip(new, workspace.remembered(tasks, "timing subsets"), strict=True))

    def of(self, features: Features) -> Clock:
        self.measure([features])
        return self.timed[self._subsets.built(features)]

    def is_timed(self, features: Features) -> bool:
        return not features or self._subsets.built(features) in self.timed

    def figure(self, features: Features, name: str) -> float:
        return float(getattr(self.of(features), PERIOD if name == CLOCK_MHZ else name))

    def least(self, features: Features, name: str) -> float:
        """The most of the figure that any timed part of the subset has, the bare core included."""
        self.measure([frozenset()])
        built = self._subsets.built(features)
        return max(self.figure(part, name) for part in self.timed if part <= built)

    def running_period(self, features: Features) -> float:
        return self.fixed_period or self.figure(features, PERIOD)

    def time_us(self, cycles: float, period: float) -> float:
        """The time of the jobs' cycles and the other cycles together."""
        return (cycles + self.other_cycles) * period / NS_PER_US

    def suspect(self, features: Features) -> Features:
        """The unit most likely to set the clock: one on the critical path, or else the deepest."""
        subsets = self._subsets
        on_the_path = {step["module"] for step in self.of(features).critical_path}
        modules = {unit.name: unit.module for unit in subsets.hardware(features).units}
        units = {name: unit for name, unit in by_unit(subsets.built(features)).items() if name in modules}

        def suspicion(name: str) -> tuple[bool, float]:
            return modules[name] in on_the_path, subsets.summed(units[name])["ise_depth"]

        return units[max(units, key=suspicion)] if units else frozenset()
