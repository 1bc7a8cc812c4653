"""Which of a netlist's signals can depend on which, once some of its inputs are held at known values.

A gate whose known inputs decide its output passes nothing on. So a multiplexer with a known select hides the
input that it does not choose.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import product

from dse.tools.circuit import FLIP_FLOPS, GATES
from dse.tools.netlist import Net, Netlist

Sources = int  # a set, with a bit for each flip-flop and, above those, a bit for each input that is followed

CONSTANTS: dict[Net, int] = {"0": 0, "1": 1, "x": 0, "z": 0}


@dataclass(frozen=True)
class Cycle:
    """One clock cycle: the nets whose values are known, and what each of the others depends on."""

    known: Mapping[Net, int]
    sources: Mapping[Net, Sources]
    stored: Sequence[Sources]  # what each flip-flop's next value depends on

    def sources_of(self, nets: Iterable[Net]) -> Sources:
        return union(self.sources.get(net, 0) for net in nets)


class Logic:
    """A flat netlist of Yosys's generic gates. `followed` has the input nets whose reach is asked for."""

    def __init__(self, netlist: Netlist, followed: Sequence[Net | None]) -> None:
        cells = [(kind, {pin: nets[0] for pin, nets in pins.items()}) for kind, pins in netlist["cells"]]
        self._flip_flops = [(kind, pins) for kind, pins in cells if kind in FLIP_FLOPS]
        self._inputs = {net for nets in netlist["inputs"].values() for net in nets}
        self.has_gated_clock = any(pins["C"] not in self._inputs for _, pins in self._flip_flops)
        self.state_bits = len(self._flip_flops)
        self.whole_state: Sources = (1 << self.state_bits) - 1
        starts = [*(pins["Q"] for _, pins in self._flip_flops), *followed]
        self._starts = {net: 1 << index for index, net in enumerate(starts) if net is not None}

        gates = {
            pins["Y"]: (kind, [pins[pin] for pin in sorted(pins) if pin != "Y"])
            for kind, pins in cells
            if kind not in FLIP_FLOPS
        }
        order = TopologicalSorter({output: inputs for output, (_, inputs) in gates.items()}).static_order()
        self._gates = [(output, *gates[output]) for output in order if output in gates]

    def cycle(self, held: Mapping[Net, int]) -> Cycle:
        """`held` has the values of inputs, and perhaps of flip-flops."""
        known = {**CONSTANTS, **held}
        sources = {net: source for net, source in self._starts.items() if net not in known}
        for output, kind, inputs in self._gates:
            value, deciding = _reduced(kind, tuple(map(known.get, inputs)))
            if value is not None:
                known[output] = value
                continue
            found = 0
            for pin in deciding:
                found |= sources.get(inputs[pin], 0)
            sources[output] = found

        def stored(pins: Mapping[str, Net]) -> Sources:
            """A flip-flop whose clock is gated may keep its value, and must if the gate is shut."""
            used = pins.keys() - {"D", "Q"}
            if pins["C"] not in known:
                used.add("D")
            if pins["C"] not in self._inputs:
                used.add("Q")
            return union(sources.get(pins[pin], 0) for pin in used)

        return Cycle(known, sources, [stored(pins) for _, pins in self._flip_flops])

    def state_at_rest(self, reset: Mapping[Net, int], idle: Mapping[Net, int]) -> dict[Net, int]:
        """The flip-flops that get a value from the inputs `reset`, and keep it under the inputs `idle`."""
        state = self.known_next(self.cycle(reset))
        while True:
            after = self.known_next(self.cycle({**idle, **state}))
            kept = {net: value for net, value in state.items() if after.get(net) == value}
            if kept == state:
                return state
            state = kept

    def earlier(self, sources: Sources, stored: Sequence[Sources]) -> Sources:
        """Adds all that reaches these sources over any number of cycles that store as `stored` says."""
        new = sources
        while new:
            new = union(stored[index] for index in members(new & self.whole_state)) & ~sources
            sources |= new
        return sources

    def before(self, sources: Sources, cycle: Cycle) -> Sources:
        """Puts in place of each flip-flop what it stored in that cycle."""
        stored = union(cycle.stored[index] for index in members(sources & self.whole_state))
        return stored | sources & ~self.whole_state

    def known_next(self, cycle: Cycle) -> dict[Net, int]:
        """The flip-flops whose values after this cycle are known."""
        state = {}
        for kind, pins in self._flip_flops:
            value = cycle.known.get(pins["Q" if pins["C"] in cycle.known else "D"])
            for pin, level, forced in FLIP_FLOPS[kind][1]:
                if cycle.known.get(pins[pin]) == int(level == "P"):
                    value = forced
            if value is not None:
                state[pins["Q"]] = value
        return state


def union(sets: Iterable[Sources]) -> Sources:
    found = 0
    for sources in sets:
        found |= sources
    return found


def members(sources: Sources) -> Iterator[int]:
    while sources:
        highest = sources.bit_length() - 1
        yield highest
        sources ^= 1 << highest


@cache
def _reduced(kind: str, inputs: tuple[int | None, ...]) -> tuple[int | None, tuple[int, ...]]:
    """The gate's output if the known inputs decide it, and otherwise the inputs that can still change it."""
    rows = product(*((0, 1) if value is None else (value,) for value in inputs))
    outputs = {row: _output(kind, row) for row in rows}

    def matters(pin: int) -> bool:
        return any(outputs[row] != outputs[(*row[:pin], 1 - row[pin], *row[pin + 1 :])] for row in outputs)

    deciding = tuple(pin for pin, value in enumerate(inputs) if value is None and matters(pin))
    return (None if deciding else next(iter(outputs.values()))), deciding


def _output(kind: str, inputs: Sequence[int]) -> int:
    """`inputs` are in the alphabetical order of their pins."""
    first, second, inverted = GATES[kind]
    pins = dict(zip(sorted(set((first + second).upper())), inputs, strict=True))
    terms = (all(pins[letter.upper()] == letter.isupper() for letter in term) for term in (first, second))
    return int(any(terms) != inverted)
