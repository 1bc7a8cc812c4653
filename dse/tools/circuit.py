"""Joins netlists that were synthesized apart into one circuit of gates and flip-flops."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

from dse.errors import PointFailure
from dse.tools import netlist, yosys
from dse.tools.cache import cached_json
from dse.tools.liberty.model import Liberty
from dse.tools.liberty.writing import as_liberty
from dse.tools.netlist import Netlist
from dse.tools.programs import yosys_version
from dse.tools.synthesis import TRANSISTORS, TRANSISTORS_PER_GE, area_per_ge

LOW, HIGH, CLOCK = 0, 1, 2  # the nets that every circuit has
LETTERS = "ABCD"  # for the inputs of a library's cell


class Formula(NamedTuple):
    """An OR of two ANDs, each of one or two pins. A small letter stands for the inverse of a pin."""

    first: str
    second: str
    inverted: bool = False


# Yosys's gates, by their output Y.
GATES = {
    "$_BUF_": Formula("A", "A"),
    "$_NOT_": Formula("a", "a"),
    "$_AND_": Formula("AB", "AB"),
    "$_NAND_": Formula("a", "b"),
    "$_OR_": Formula("A", "B"),
    "$_NOR_": Formula("ab", "ab"),
    "$_XOR_": Formula("Ab", "aB"),
    "$_XNOR_": Formula("AB", "ab"),
    "$_ANDNOT_": Formula("Ab", "Ab"),
    "$_ORNOT_": Formula("A", "b"),
    "$_MUX_": Formula("As", "BS"),
    "$_NMUX_": Formula("as", "bS"),
    "$_AOI3_": Formula("AB", "C", inverted=True),
    "$_OAI3_": Formula("ab", "c"),
    "$_AOI4_": Formula("AB", "CD", inverted=True),
    "$_OAI4_": Formula("ab", "cd"),
}
# Yosys's flip-flops: the clock's edge, and each asynchronous pin with its active level and forced value.
FLIP_FLOPS: dict[str, tuple[str, list[tuple[str, str, int]]]] = {
    **{f"$_DFF_{edge}_": (edge, []) for edge in "NP"},
    **{
        f"$_DFF_{edge}{level}{value}_": (edge, [("R", level, value)])
        for edge, level, value in product("NP", "NP", (LOW, HIGH))
    },
    **{
        f"$_DFFSR_{edge}{s}{r}_": (edge, [("S", s, HIGH), ("R", r, LOW)])
        for edge, s, r in product("NP", repeat=3)
    },
}


@dataclass(frozen=True)
class Register:
    part: str
    name: str = "that synthesis has left without a name"
    place: str = ""  # of its declaration


@dataclass(frozen=True)
class FlipFlop:
    next: int  # the net that it stores when `clock` rises
    clock: int
    initial: int
    register: Register
    cell: int  # the index of its cell in its part's netlist


@dataclass(frozen=True)
class Circuit:
    """Nets are numbered in this order: LOW, HIGH, CLOCK, the inputs, the flip-flops, the gates."""

    flip_flops: list[FlipFlop]
    gates: list[tuple[int, ...]]  # as activity.cpp reads them, after the gates that drive them
    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]
    loads: dict[str, list[tuple[int, float]]]  # for each part, its cells' output nets and sizes in GE
    nets: dict[str, dict[netlist.Net, int]]  # for each part, the numbers of its netlist's nets

    @property
    def has_derived_clocks(self) -> bool:
        return any(flop.clock != CLOCK for flop in self.flip_flops)

    @cached_property
    def clock_nets(self) -> set[int]:
        """The clock, and every gate that it reaches."""
        first_gate = CLOCK + 1 + sum(map(len, self.inputs.values())) + len(self.flip_flops)
        reached = {CLOCK}
        for net, (*literals, _) in enumerate(self.gates, first_gate):
            if any(literal // 2 in reached for literal in literals):
                reached.add(net)
        return reached


class _Storage(NamedTuple):
    """The nets of a flip-flop while its circuit is being built."""

    next: int
    clock: int
    output: int  # after any asynchronous pins have acted
    register: Register
    cell: int


class CircuitBuilder:
    """`modules` are the netlists by name; one may instantiate another."""

    def __init__(self, modules: Mapping[str, Netlist], liberty: Liberty | None = None) -> None:
        self._modules = modules
        self._library = _library_cells(liberty) if liberty else {}
        self._single_gates = _single_gates(liberty) if liberty else {}
        self._sizes = _cell_sizes(liberty)
        self._nets = count(CLOCK + 1)
        self._drivers: dict[int, int] = {}  # of the nets that only cross a module's boundary
        self._gates: dict[int, tuple[Formula, Mapping[str, int]]] = {}
        self._storage: dict[int, _Storage] = {}  # by the net that has the stored bit
        self._initially_high: set[int] = set()
        self._loads: dict[str, list[tuple[int, float]]] = {}
        self._own_nets: dict[str, dict[netlist.Net, int]] = {}  # of each part
        self._cell = 0  # the index of the part's cell that is being added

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
        self._drivers.update(dict.fromkeys(clock, CLOCK))
        feeds = {net: list(map(self._source, pins.values())) for net, (_, pins) in self._gates.items()}
        try:
            gates = [net for net in TopologicalSorter(feeds).static_order() if net in feeds]
        except CycleError:
            raise PointFailure("core and units form a combinational loop; break it with a register") from None
        order = [LOW, HIGH, CLOCK, *(net for nets in inputs.values() for net in nets), *self._storage, *gates]
        numbers = {net: number for number, net in enumerate(order)}
        high = set(map(self._source, self._initially_high))

        def numbered(net: int) -> int:
            return numbers.get(self._source(net), LOW)

        def gate(net: int) -> tuple[int, ...]:
            (first, second, inverted), pins = self._gates[net]
            letters = (first[0], first[-1], second[0], second[-1])
            return (*(2 * numbered(pins[pin.upper()]) + pin.islower() for pin in letters), int(inverted))

        return Circuit(
            [
                FlipFlop(
                    numbered(bit.next), numbered(bit.clock), int(bit.output in high), bit.register, bit.cell
                )
                for bit in self._storage.values()
            ],
            list(map(gate, gates)),
            {name: list(map(numbered, nets)) for name, nets in inputs.items()},
            {name: list(map(numbered, nets)) for name, nets in outputs.items()},
            {part: [(numbered(net), size) for net, size in loads] for part, loads in self._loads.items()},
            {
                part: {own: numbered(net) for own, net in nets.items()}
                for part, nets in self._own_nets.items()
            },
        )

    def _instantiate(
        self, module: Netlist, part: str, sizes: Mapping[str, float], register: Register | None = None
    ) -> dict[str, list[int]]:
        """`register` is given for the inside of a library's cell, whose own names mean nothing to a user."""
        own: dict[netlist.Net, int] = {"0": LOW, "1": HIGH, "x": LOW, "z": LOW}
        if register is None:
            self._own_nets[part] = own

        def nets(bits: Iterable[netlist.Net]) -> list[int]:
            return [own[bit] if bit in own else own.setdefault(bit, next(self._nets)) for bit in bits]

        registers = {cell: Register(part, name, place) for cell, name, place in module["registers"]}
        unnamed = register or Register(part)
        for index, (kind, connections) in enumerate(module["cells"]):
            if register is None:
                self._cell = index
            pins = {pin: nets(bits) for pin, bits in connections.items()}
            driven = self._add_cell(kind, pins, registers.get(index, unnamed))
            if kind in sizes:  # a flip-flop's two outputs switch together, and share its size
                self._loads[part] += [(net, sizes[kind] / len(driven)) for net in driven]
        self._initially_high.update(nets(module["initially_high"]))
        return {name: nets(bits) for name, bits in (module["inputs"] | module["outputs"]).items()}

    def _add_cell(self, kind: str, pins: Mapping[str, list[int]], register: Register) -> list[int]:
        """Returns the nets that the cell drives."""
        if kind in GATES:
            self._gates[pins["Y"][0]] = (GATES[kind], {pin: pins[pin][0] for pin in pins if pin != "Y"})
            return pins["Y"]
        if kind in self._single_gates:
            formula, inputs, output = self._single_gates[kind]
            self._gates[pins[output][0]] = (formula, {letter: pins[pin][0] for letter, pin in inputs.items()})
            return pins[output]
        if kind in FLIP_FLOPS:
            self._add_flip_flop(kind, {pin: nets[0] for pin, nets in pins.items()}, register)
            return pins["Q"]
        if kind in self._modules:
            module, ports = self._modules[kind], self.add(kind)
        elif kind in self._library:
            module = self._library[kind]
            ports = self._instantiate(module, register.part, {}, register)
        else:
            raise PointFailure(f"{register.part}: cannot simulate the cell {kind}; use gates and flip-flops")
        driven = []
        for name, nets in pins.items():
            if name in module["inputs"]:
                self.connect(nets, ports[name])
            elif nets:
                self.connect(ports[name], nets)
                driven += nets
        return driven

    def _add_flip_flop(self, kind: str, pins: Mapping[str, int], register: Register) -> None:
        edge, asynchronous = FLIP_FLOPS[kind]

        def forced(net: int) -> int:
            for pin, level, value in asynchronous:
                when_low, when_high = (net, value) if level == "P" else (value, net)
                net = self._add_gate("$_MUX_", A=when_low, B=when_high, S=pins[pin])
            return net

        stored = next(self._nets)
        self._drivers[pins["Q"]] = output = forced(stored)
        clock = pins["C"] if edge == "P" else self._add_gate("$_NOT_", A=pins["C"])
        self._storage[stored] = _Storage(forced(pins["D"]), clock, output, register, self._cell)

    def _add_gate(self, kind: str, **pins: int) -> int:
        output = next(self._nets)
        self._gates[output] = (GATES[kind], pins)
        return output

    def _source(self, net: int) -> int:
        while net in self._drivers:
            net = self._drivers[net]
        return net


def _cell_sizes(liberty: Liberty | None) -> dict[str, float]:
    if liberty is None:
        return {cell: transistors / TRANSISTORS_PER_GE for cell, transistors in TRANSISTORS.items()}
    gate = area_per_ge(liberty)
    return {cell.name: cell.area / gate for cell in liberty.cells}


def _single_gates(liberty: Liberty) -> dict[str, tuple[Formula, dict[str, str], str]]:
    """The cells that one formula computes, which is quicker, with their inputs by letter and output."""
    return {
        cell.name: (formula, dict(zip(LETTERS, cell.inputs, strict=False)), next(iter(cell.outputs)))
        for cell in liberty.cells
        if cell.truth_table and len(cell.inputs) <= len(LETTERS)
        if (formula := _formulas(len(cell.inputs)).get(int(cell.truth_table[::-1], 2)))
    }


@cache
def _formulas(inputs: int) -> dict[int, Formula]:
    """Every formula of so many inputs, by its truth table. Bit i is its value for the inputs' bits i."""
    rows = range(1 << inputs)
    always, tables = (1 << len(rows)) - 1, {}
    for place, letter in enumerate(reversed(LETTERS[:inputs])):
        tables[letter] = sum((row >> place & 1) << row for row in rows)
        tables[letter.lower()] = always ^ tables[letter]
    found: dict[int, Formula] = {}
    for a, b, c, d in product(tables, repeat=4):
        table = tables[a] & tables[b] | tables[c] & tables[d]
        found |= {table: Formula(a + b, c + d), always ^ table: Formula(a + b, c + d, inverted=True)}
    return found


def _library_cells(liberty: Liberty) -> dict[str, Netlist]:
    """Each cell's function, in Yosys's gates."""
    commands = ["read_liberty cells.lib", "opt_expr", "opt_clean", "write_json cells.json"]
    files = {"cells.lib": as_liberty(liberty.cells)}

    def read(folder: Path) -> object:
        yosys.run_script(commands, files, folder)
        modules = json.loads((folder / "cells.json").read_text())["modules"]
        return {name: netlist.essentials(module) for name, module in modules.items()}

    return dict(cached_json("liberty", [commands, files, netlist.FORM, yosys_version()], read))
