"""Joins netlists that were synthesized apart into one circuit of truth tables and flip-flops."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import count
from pathlib import Path

from dse.errors import PointFailure
from dse.tools import netlist, yosys
from dse.tools.cache import cached_json
from dse.tools.liberty import as_liberty
from dse.tools.netlist import Netlist
from dse.tools.programs import yosys_version
from dse.tools.synthesis import TRANSISTORS, TRANSISTORS_PER_GE, Liberty, area_per_ge

LOW, HIGH = 0, 1  # the constant nets
GATE_INPUTS = 4


def _table(function: Callable[..., int]) -> int:
    """Bit i is the output for the inputs whose bits make up i."""
    width = function.__code__.co_argcount
    return sum((function(*(row >> pin & 1 for pin in range(width))) & 1) << row for row in range(1 << width))


# Yosys's gates: the input pins, and the function of the output Y.
GATES = {
    "$_BUF_": ("A", _table(lambda a: a)),
    "$_NOT_": ("A", _table(lambda a: ~a)),
    "$_AND_": ("AB", _table(lambda a, b: a & b)),
    "$_NAND_": ("AB", _table(lambda a, b: ~(a & b))),
    "$_OR_": ("AB", _table(lambda a, b: a | b)),
    "$_NOR_": ("AB", _table(lambda a, b: ~(a | b))),
    "$_XOR_": ("AB", _table(lambda a, b: a ^ b)),
    "$_XNOR_": ("AB", _table(lambda a, b: ~(a ^ b))),
    "$_ANDNOT_": ("AB", _table(lambda a, b: a & ~b)),
    "$_ORNOT_": ("AB", _table(lambda a, b: a | ~b)),
    "$_MUX_": ("ABS", _table(lambda a, b, s: b if s else a)),
    "$_NMUX_": ("ABS", _table(lambda a, b, s: ~(b if s else a))),
    "$_AOI3_": ("ABC", _table(lambda a, b, c: ~(a & b | c))),
    "$_OAI3_": ("ABC", _table(lambda a, b, c: ~((a | b) & c))),
    "$_AOI4_": ("ABCD", _table(lambda a, b, c, d: ~(a & b | c & d))),
    "$_OAI4_": ("ABCD", _table(lambda a, b, c, d: ~((a | b) & (c | d)))),
}
# Yosys's flip-flops on the rising edge: each asynchronous pin, its active level and the value that it forces.
FLIP_FLOPS: dict[str, list[tuple[str, str, int]]] = {
    "$_DFF_P_": [],
    **{f"$_DFF_P{level}{value}_": [("R", level, value)] for level in "NP" for value in (LOW, HIGH)},
    **{f"$_DFFSR_P{s}{r}_": [("S", s, HIGH), ("R", r, LOW)] for s in "NP" for r in "NP"},
}


@dataclass(frozen=True)
class Circuit:
    """Nets are numbered in this order: LOW, HIGH, the inputs, the flip-flops, the gates."""

    flip_flops: list[tuple[int, int]]  # the net that each takes next, and its first value
    gates: list[tuple[int, ...]]  # a truth table and four nets, after the gates that drive those
    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]
    loads: dict[str, list[tuple[int, float]]]  # for each part, its cells' output nets and sizes in GE


class CircuitBuilder:
    """`modules` are the netlists by name; one may instantiate another."""

    def __init__(self, modules: Mapping[str, Netlist], liberty: Liberty | None = None) -> None:
        self._modules = modules
        self._library = _library_cells(liberty) if liberty else {}
        self._sizes = _cell_sizes(liberty)
        self._nets = count(HIGH + 1)
        self._drivers: dict[int, int] = {}  # of the nets that only cross a module's boundary
        self._gates: dict[int, tuple[int, list[int]]] = {}
        self._flip_flops: dict[int, tuple[int, int]] = {}  # what each stored bit takes next, and drives
        self._clocks: set[tuple[str, int]] = set()
        self._initially_high: set[int] = set()
        self._loads: dict[str, list[tuple[int, float]]] = {}

    def add(self, module: str) -> dict[str, list[int]]:
        """Adds an instance, which is a part of that name, and returns the nets of its ports."""
        self._loads.setdefault(module, [])
        return self._instantiate(self._modules[module], module, self._sizes)

    def connect(self, sources: Sequence[int], sinks: Sequence[int]) -> None:
        self._drivers.update(zip(sinks, sources, strict=True))

    def finish(
        self, clock: Iterable[int], inputs: Mapping[str, list[int]], outputs: Mapping[str, list[int]]
    ) -> Circuit:
        """`clock` has the nets that are the clock. A net that nothing drives is low."""
        clocks = set(clock)
        if parts := sorted(part for part, net in self._clocks if self._source(net) not in clocks):
            raise _unclocked(parts[0])
        feeds = {net: list(map(self._source, nets)) for net, (_, nets) in self._gates.items()}
        try:
            gates = [net for net in TopologicalSorter(feeds).static_order() if net in feeds]
        except CycleError:
            raise PointFailure("core and units form a combinational loop; break it with a register") from None
        order = [LOW, HIGH, *(net for nets in inputs.values() for net in nets), *self._flip_flops, *gates]
        numbers = {net: number for number, net in enumerate(order)}
        high = set(map(self._source, self._initially_high))

        def numbered(net: int) -> int:
            return numbers.get(self._source(net), LOW)

        def gate(net: int) -> tuple[int, ...]:
            return (self._gates[net][0], *map(numbered, feeds[net]), *[LOW] * (GATE_INPUTS - len(feeds[net])))

        return Circuit(
            [(numbered(after), int(output in high)) for after, output in self._flip_flops.values()],
            list(map(gate, gates)),
            {name: list(map(numbered, nets)) for name, nets in inputs.items()},
            {name: list(map(numbered, nets)) for name, nets in outputs.items()},
            {part: [(numbered(net), size) for net, size in loads] for part, loads in self._loads.items()},
        )

    def _instantiate(self, module: Netlist, part: str, sizes: Mapping[str, float]) -> dict[str, list[int]]:
        own: dict[netlist.Net, int] = {"0": LOW, "1": HIGH, "x": LOW, "z": LOW}

        def nets(bits: Iterable[netlist.Net]) -> list[int]:
            return [own[bit] if bit in own else own.setdefault(bit, next(self._nets)) for bit in bits]

        for kind, connections in module["cells"]:
            driven = self._add_cell(kind, {pin: nets(bits) for pin, bits in connections.items()}, part)
            if kind in sizes:  # a flip-flop's two outputs switch together, and share its size
                self._loads[part] += [(net, sizes[kind] / len(driven)) for net in driven]
        self._initially_high.update(nets(module["initially_high"]))
        return {name: nets(bits) for name, bits in (module["inputs"] | module["outputs"]).items()}

    def _add_cell(self, kind: str, pins: Mapping[str, list[int]], part: str) -> list[int]:
        """Returns the nets that the cell drives."""
        if kind in GATES:
            names, table = GATES[kind]
            self._gates[pins["Y"][0]] = (table, [pins[name][0] for name in names])
            return pins["Y"]
        if kind in FLIP_FLOPS:
            self._add_flip_flop(kind, {pin: nets[0] for pin, nets in pins.items()})
            self._clocks.add((part, pins["C"][0]))
            return pins["Q"]
        if kind in self._modules:
            module, ports = self._modules[kind], self.add(kind)
        elif kind in self._library:
            module = self._library[kind]
            ports = self._instantiate(module, part, sizes={})
        else:
            raise _unclocked(part)
        driven = []
        for name, nets in pins.items():
            if name in module["inputs"]:
                self.connect(nets, ports[name])
            elif nets:
                self.connect(ports[name], nets)
                driven += nets
        return driven

    def _add_flip_flop(self, kind: str, pins: Mapping[str, int]) -> None:
        def forced(net: int) -> int:
            for pin, level, value in FLIP_FLOPS[kind]:
                choices, net = [net, value] if level == "P" else [value, net], next(self._nets)
                self._gates[net] = (GATES["$_MUX_"][1], [*choices, pins[pin]])
            return net

        stored = next(self._nets)
        self._drivers[pins["Q"]] = output = forced(stored)
        self._flip_flops[stored] = (forced(pins["D"]), output)

    def _source(self, net: int) -> int:
        while net in self._drivers:
            net = self._drivers[net]
        return net


def _unclocked(part: str) -> PointFailure:
    return PointFailure(
        f"{part}: toggles cannot be counted, since a flip-flop is not on the rising edge of clk; "
        "use an enable in place of a gated or inverted clock"
    )


def _cell_sizes(liberty: Liberty | None) -> dict[str, float]:
    if liberty is None:
        return {cell: transistors / TRANSISTORS_PER_GE for cell, transistors in TRANSISTORS.items()}
    gate = area_per_ge(liberty)
    return {cell.name: cell.area / gate for cell in liberty.cells}


def _library_cells(liberty: Liberty) -> dict[str, Netlist]:
    """Each cell's function, in Yosys's gates."""
    commands = ["read_liberty cells.lib", "opt_expr", "opt_clean", "write_json cells.json"]
    files = {"cells.lib": as_liberty(liberty.cells)}

    def read(folder: Path) -> object:
        yosys.run_script(commands, files, folder)
        modules = json.loads((folder / "cells.json").read_text())["modules"]
        return {name: netlist.essentials(module) for name, module in modules.items()}

    return dict(cached_json("liberty", [commands, files, yosys_version()], read))
