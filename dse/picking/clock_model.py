"""The clock's side of the integer program: bounds on the period, and on the time that a choice takes."""

from dse.measure.timing import NS_PER_US
from dse.picking.clocks import Clocks
from dse.picking.features import Features
from dse.picking.hardware_model import HardwareModel
from dse.picking.integer_program import IntegerProgram, Linear
from dse.picking.workload import PERIOD, SLOWS_CLOCK


class ClockModel:
    """A choice's clock counts as slow as that of each part of its hardware that has been timed."""

    def __init__(self, program: IntegerProgram, hardware: HardwareModel, clocks: Clocks) -> None:
        self._program, self._hardware, self._clocks = program, hardware, clocks
        self._figures: dict[str, Linear] = {}
        self._times: list[tuple[Linear, Linear, float]] = []  # each with its cycles, and the most of those
        self._learned: list[Features] = []

    def figure(self, name: str) -> Linear:
        """One of the CLOCK_FIGURES."""
        self._start()
        self._figures[name] = self._program.amount(self._clocks.figure(frozenset(), name))
        for features in self._learned:
            self._bound_figure(name, features)
        return self._figures[name]

    def time(self, cycles: Linear, most_cycles: float) -> Linear:
        clocks = self._clocks
        if clocks.fixed_period:
            return self._time_at(cycles, clocks.fixed_period)
        self._start()
        time = self._program.amount(clocks.time_us(most_cycles, clocks.figure(frozenset(), PERIOD)))
        self._times.append((time, cycles, most_cycles))
        for features in self._learned:
            self._bound_time(*self._times[-1], features)
        return time

    def learn(self) -> None:
        """Takes in the subsets that were timed since the last call."""
        for features in self._clocks.timed:
            if features not in self._learned and self._hardware.can_have(features):
                self._learned.append(features)
                for name in self._figures:
                    self._bound_figure(name, features)
                for time in self._times:
                    self._bound_time(*time, features)

    def _start(self) -> None:
        self._clocks.measure([frozenset()])
        self.learn()

    def _bound_figure(self, name: str, features: Features) -> None:
        """`slows_clock` only serves a side question, so the likeliest unit is blamed without a trial."""
        cause = self._clocks.suspect(features) if name == SLOWS_CLOCK else features
        bound = self._hardware.has_part(cause) * self._clocks.figure(features, name)
        self._program.at_most(bound - self._figures[name], 0)

    def _bound_time(self, time: Linear, cycles: Linear, most_cycles: float, features: Features) -> None:
        """Where the hardware lacks the features, the row gives way to that of the bare core."""
        period, bare = (self._clocks.figure(each, PERIOD) for each in (features, frozenset()))
        if features and period <= bare:
            return
        absent = self._hardware.has_part(features) * -1 + 1
        relief = self._clocks.time_us(most_cycles, period - bare)
        self._program.at_most(self._time_at(cycles, period) - absent * relief - time, 0)

    def _time_at(self, cycles: Linear, period: float) -> Linear:
        return (cycles + self._clocks.other_cycles) * (period / NS_PER_US)
