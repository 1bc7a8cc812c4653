"""Static timing analysis of a flat netlist, from its library's tables.

The conditions are those of a design before layout. The clock is ideal. Inputs change at its rising edge, and
outputs are due at the next one. A net's load is its pins, plus the library's wire-load model if it has one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from dse.tools.liberty.model import FALL, INVERTER, RISE, Cell, Edges, Liberty
from dse.tools.netlist import Net, Netlist, in_order

NEVER = -math.inf  # the arrival time of an edge that nothing causes
CLOCK_SLEW = 0.0


class PathCell(NamedTuple):
    cell: int  # its index in the netlist
    time: float  # from the launching clock edge until it has switched, or for the last one until it may store


@dataclass(frozen=True)
class TimingReport:
    period: float  # the shortest, in ns
    path: list[PathCell]  # the one that sets it
    loads: dict[Net, float]  # in pF, as the mean of both edges
    slews: dict[Net, Edges[float]]


class _Instance(NamedTuple):
    cell: Cell
    pins: dict[str, Net]


class _Arrival(NamedTuple):
    time: float
    cell: int | None = None
    cause: "_Arrival | None" = None


_NO_ARRIVAL = Edges(_Arrival(NEVER), _Arrival(NEVER))
_SHARP = Edges(0.0, 0.0)


def analyse(netlist: Netlist, liberty: Liberty) -> TimingReport:
    return _Timer(netlist, liberty).analysis()


class _Timer:
    def __init__(self, netlist: Netlist, liberty: Liberty) -> None:
        self._netlist = netlist
        self._instances = [
            _Instance(liberty.by_name[kind], {pin: nets[0] for pin, nets in pins.items() if nets})
            for kind, pins in netlist["cells"]
        ]
        self._drivers = {
            pins[pin]: index
            for index, (cell, pins) in enumerate(self._instances)
            for pin in cell.outputs
            if pin in pins
        }
        self._loads = self._net_loads(liberty)
        self._slews: dict[Net, Edges[float]] = {}
        # For each flip-flop, the edge of the clock input on which it stores.
        self._edges = {
            index: self._storing_edge(instance)
            for index, instance in enumerate(self._instances)
            if instance.cell.state
        }
        self._gates = in_order(
            {
                index: [self._drivers[net] for pin in cell.inputs if (net := pins[pin]) in self._drivers]
                for index, (cell, pins) in enumerate(self._instances)
                if not cell.state
            }
        )

    def analysis(self) -> TimingReport:
        ends = (end for launch in sorted({RISE, *self._edges.values()}) for end in self._ends(launch))
        period, last = max(ends, key=lambda end: end[0], default=(0.0, _Arrival(0.0)))
        path: list[PathCell] = []
        arrival: _Arrival | None = last
        while arrival and arrival.cell is not None:
            path.insert(0, PathCell(arrival.cell, arrival.time))
            arrival = arrival.cause
        loads = {net: (rise + fall) / 2 for net, (rise, fall) in self._loads.items()}
        return TimingReport(max(period, 0.0), path, loads, self._slews)

    def _net_loads(self, liberty: Liberty) -> dict[Net, Edges[float]]:
        rise: dict[Net, float] = defaultdict(float)
        fall: dict[Net, float] = defaultdict(float)
        fanout: Counter[Net] = Counter()
        for cell, pins in self._instances:
            for pin, net in pins.items():
                on_rise, on_fall = cell.capacitance.get(pin, _SHARP)
                rise[net] += on_rise
                fall[net] += on_fall
                fanout[net] += pin not in cell.outputs
        wires = {count: liberty.wire_capacitance(count) for count in set(fanout.values())}
        return {
            net: Edges(rise[net] + wires[count], fall[net] + wires[count]) for net, count in fanout.items()
        }

    def _storing_edge(self, flip_flop: _Instance) -> int:
        """Follows the clock back through its inverters and buffers."""
        is_falling, net = flip_flop.cell.stores_on_fall, flip_flop.pins[min(flip_flop.cell.clock_pins)]
        while net in self._drivers and len((driver := self._instances[self._drivers[net]]).cell.inputs) == 1:
            is_falling ^= driver.cell.truth_table == INVERTER
            net = driver.pins[driver.cell.inputs[0]]
        return FALL if is_falling else RISE

    def _ends(self, launch: int) -> Iterator[tuple[float, _Arrival]]:
        """The ends of the paths that start at this edge of the clock, each with the period that it needs."""
        arrivals = self._arrivals(launch)

        def periods(time: float, capture: int) -> float:
            return time if capture == launch else 2 * time  # the opposite edge comes after half a period

        for net in (net for nets in self._netlist["outputs"].values() for net in nets):
            for arrival in arrivals.get(net, ()):
                yield periods(arrival.time, RISE), arrival
        for index, capture in self._edges.items():
            cell, pins = self._instances[index]
            for setup in cell.setups:
                net = pins[setup.pin]
                for arrival, slew, table in zip(
                    arrivals.get(net, _NO_ARRIVAL), self._slews.get(net, _SHARP), setup.time, strict=True
                ):
                    time = arrival.time + (table.at(slew, CLOCK_SLEW) if table else 0.0)
                    yield periods(time, capture), _Arrival(time, index, arrival)
            for pin in cell.unchecked_pins:
                for arrival in arrivals.get(pins[pin], ()):
                    yield periods(arrival.time, capture), arrival

    def _arrivals(self, launch: int) -> dict[Net, Edges[_Arrival]]:
        """The latest rise and fall of each net after this edge of the clock. It also fills in the slews."""
        at_once = Edges(_Arrival(0.0), _Arrival(0.0))
        inputs = [net for nets in self._netlist["inputs"].values() for net in nets]
        arrivals = dict.fromkeys(inputs, at_once if launch == RISE else _NO_ARRIVAL)
        self._slews |= dict.fromkeys(inputs, _SHARP)
        for index, edge in self._edges.items():
            cell, pins = self._instances[index]
            clock = {pins[pin]: at_once if edge == launch else _NO_ARRIVAL for pin in cell.clock_pins}
            for output in cell.outputs.keys() & pins.keys():
                arrivals[pins[output]], self._slews[pins[output]] = self._switch(index, output, clock, {})
        for index in self._gates:
            cell, pins = self._instances[index]
            (output,) = cell.outputs
            arrivals[pins[output]], self._slews[pins[output]] = self._switch(
                index, output, arrivals, self._slews
            )
        return arrivals

    def _switch(
        self,
        index: int,
        output: str,
        arrivals: Mapping[Net, Edges[_Arrival]],
        slews: Mapping[Net, Edges[float]],
    ) -> tuple[Edges[_Arrival], Edges[float]]:
        """When a cell's output has switched at the latest, and its slowest transition by any arc."""
        cell, pins = self._instances[index]
        loads = self._loads[pins[output]]
        latest, slowest = list(_NO_ARRIVAL), [0.0, 0.0]
        for pin, edge, cause, delay, slew in cell.transitions[output]:
            net = pins[pin]
            if net in arrivals:  # a constant has none
                input_slew, before = slews.get(net, _SHARP)[cause], arrivals[net][cause]
                time = before.time + delay.at(input_slew, loads[edge])
                if time > latest[edge].time:
                    latest[edge] = _Arrival(time, index, before)
                slowest[edge] = max(slowest[edge], slew.at(input_slew, loads[edge]))
        return Edges(*latest), Edges(*slowest)
