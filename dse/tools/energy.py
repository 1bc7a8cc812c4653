"""The energy of a netlist's cells, from what its nets did and from the library's tables."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from statistics import fmean

from dse.tools import sta
from dse.tools.liberty.functions import holds
from dse.tools.liberty.model import Cell, Edges, Liberty, Power
from dse.tools.netlist import Net, Netlist

SWITCHING, INTERNAL, CLOCK_PINS, LEAKAGE = KINDS = ("switching", "internal", "clock", "leakage")
PJ_PER_NW_NS = 1e-6

Breakdown = dict[str, dict[str, float]]  # by module, and then by kind


@dataclass(frozen=True)
class NetActivity:
    """What a netlist's nets did in some cycles."""

    cycles: int
    transitions: Mapping[Net, int]
    duties: Mapping[Net, float]  # the share of the time for which each was high
    clocks: Collection[Net]


def cell_energies(
    netlist: Netlist, owners: Sequence[str], liberty: Liberty, activity: NetActivity, period_ns: float
) -> Breakdown:
    """In pJ. `owners` has the module of each cell.

    A net's charge counts for the cell that drives it. The clock and the other inputs have no driver here, so
    each cell pays for its own pins on them.
    """
    assert liberty.voltage is not None
    wiring, per_pf = sta.analyse(netlist, liberty), liberty.voltage**2 / 2
    inputs = {net for nets in netlist["inputs"].values() for net in nets}
    found: Breakdown = defaultdict(lambda: dict.fromkeys(KINDS, 0.0))
    for (kind, connections), owner in zip(netlist["cells"], owners, strict=True):
        cell, totals = liberty.by_name[kind], found[owner]
        nets = {pin: bits[0] for pin, bits in connections.items() if bits}
        instance = _Instance(cell, nets, activity, wiring.slews, wiring.loads)
        totals[LEAKAGE] += cell.leakage_nw * activity.cycles * period_ns * PJ_PER_NW_NS
        for pin, net in nets.items():
            if not (edges := activity.transitions[net]):
                continue
            if pin in cell.outputs:
                load, inside = wiring.loads.get(net, 0.0), instance.per_output_edge(pin)
            else:
                load = fmean(cell.capacitance[pin]) if net in inputs else 0.0
                inside = instance.per_input_edge(pin)
            is_clock = net in activity.clocks
            totals[CLOCK_PINS if is_clock else SWITCHING] += edges * load * per_pf
            totals[CLOCK_PINS if is_clock else INTERNAL] += edges * inside
    return dict(found)


def inverts_its_state(flip_flop: Cell, output: str) -> bool:
    return not holds(flip_flop.outputs[output], dict(zip(flip_flop.state, (1, 0), strict=False)))


@dataclass(frozen=True)
class _Instance:
    """One cell in its place. Rising and falling edges alternate, so an edge costs the mean of the two."""

    cell: Cell
    nets: Mapping[str, Net]
    activity: NetActivity
    slews: Mapping[Net, Edges[float]]
    loads: Mapping[Net, float]

    def per_input_edge(self, pin: str) -> float:
        """What an edge costs whether or not an output follows. It is free in states that have no table."""
        groups = [group for group in self.cell.powers if group.pin == pin]
        energy, covered = self._expected(groups, self._slew(pin), 0.0)
        return energy / max(1.0, covered)

    def per_output_edge(self, pin: str) -> float:
        """The mean over the inputs that can cause the edge, each weighted by its own transitions."""
        by_cause: dict[str | None, list[Power]] = defaultdict(list)
        for group in self.cell.powers:
            if group.pin == pin:
                by_cause[group.related].append(group)
        busiest = max(self.cell.inputs, key=self._transitions)
        load, energies, weights = self.loads.get(self.nets[pin], 0.0), [], []
        for cause, groups in by_cause.items():
            slew = fmean(self._slew(cause or busiest))
            energy, covered = self._expected(groups, Edges(slew, slew), load)
            if covered:
                energies.append(energy / covered)
                weights.append(self._transitions(cause or busiest))
        return fmean(energies, weights if any(weights) else None) if energies else 0.0

    def _expected(self, groups: Sequence[Power], slew: Edges[float], load: float) -> tuple[float, float]:
        """The sum of the groups' energies times their probabilities, and the sum of those probabilities.

        Groups for one condition on several rails add up. A group without a condition covers the other states.
        """
        by_condition: dict[str | None, float] = defaultdict(float)
        for group in groups:
            edges = zip(group.energy, slew, strict=True)
            by_condition[group.when] += sum(table.at(time, load) for table, time in edges if table) / 2
        chances: dict[str | None, float] = {when: self._chance(when) for when in by_condition if when}
        if None in by_condition:
            chances[None] = max(0.0, 1 - sum(chances.values()))
        return sum(by_condition[when] * chance for when, chance in chances.items()), sum(chances.values())

    def _chance(self, condition: str) -> float:
        """Takes the inputs and the stored bit to be independent of each other."""
        duties = [self._duty(pin) for pin in self.cell.inputs]
        if self.cell.state:
            pin = next(pin for pin in self.cell.outputs if pin in self.nets)
            duties.append(1 - self._duty(pin) if inverts_its_state(self.cell, pin) else self._duty(pin))
        return sum(
            math.prod(duty if bit else 1 - duty for bit, duty in zip(state, duties, strict=True))
            for state in _states_where(self.cell, condition)
        )

    def _transitions(self, pin: str) -> int:
        return self.activity.transitions[self.nets[pin]] if pin in self.nets else 0

    def _duty(self, pin: str) -> float:
        return self.activity.duties[self.nets[pin]]

    def _slew(self, pin: str) -> Edges[float]:
        return self.slews.get(self.nets.get(pin, "0"), Edges(0.0, 0.0))


def _states_where(cell: Cell, condition: str) -> list[tuple[int, ...]]:
    return _states(tuple(cell.inputs), tuple(cell.state), tuple(cell.outputs.items()), condition)


@cache
def _states(
    inputs: tuple[str, ...], state: tuple[str, ...], outputs: tuple[tuple[str, str], ...], condition: str
) -> list[tuple[int, ...]]:
    """The values of the inputs, and last of any stored bit, under which the condition holds."""
    found = []
    for bits in product((0, 1), repeat=len(inputs) + bool(state)):
        values = dict(zip((*inputs, *state), (*bits, 1 - bits[-1]), strict=False))
        values |= {pin: holds(function, values) for pin, function in outputs}
        if holds(condition, defaultdict(lambda: 1, values)):  # any other name is a supply, which is on
            found.append(bits)
    return found
