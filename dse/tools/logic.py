"""A design's logic before it is mapped to gates: flat, with the library's flip-flops, and in ABC's format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dse.errors import PointFailure
from dse.tools import netlist, yosys
from dse.tools.liberty.model import Liberty
from dse.tools.liberty.writing import as_liberty
from dse.tools.netlist import Net, Netlist, in_order
from dse.tools.synthesis import (
    FLIP_FLOP_MAPPING,
    boxing_memory_macros,
    exposing_memory_macros,
    front_end,
    refuse_latches,
)

OWNER = "dse_owner"  # the attribute in which a cell or an inner wire remembers its module
# Yosys's simple gates: their inputs, and the patterns of these that make the output high.
COVERS = {
    "$_BUF_": ("A", ["1"]),
    "$_NOT_": ("A", ["0"]),
    "$_AND_": ("AB", ["11"]),
    "$_OR_": ("AB", ["1-", "-1"]),
    "$_XOR_": ("AB", ["01", "10"]),
    "$_XNOR_": ("AB", ["00", "11"]),
    "$_MUX_": ("ABS", ["1-0", "-11"]),
}


class StoredBit(NamedTuple):
    """A name that the RTL has for what a flip-flop drives."""

    net: Net
    wire: str  # with the instances that lead to it, joined by dots
    bit: int
    inverted: bool


class _Gate(NamedTuple):
    kind: str
    inputs: list[Net]
    owner: str


def elaboration(files: Mapping[str, str], top: str, parts: Sequence[str]) -> list[str]:
    """The commands that leave simple gates and the library's flip-flops, each marked with its part."""
    return [
        *front_end(files, top),
        *boxing_memory_macros(files),
        f"setattr -mod -set keep_hierarchy 1 {' '.join(parts)}",
        f"synth -flatten -noabc -nofsm -top {top}",
        *FLIP_FLOP_MAPPING,
        *(f'setattr -set {OWNER} "{part}" {part}/* {part}/x:* %d' for part in parts),
        "setattr -mod -unset keep_hierarchy",
        "flatten -noscopeinfo",
        "delete t:$scopeinfo",
        *exposing_memory_macros(files),
        "opt_clean",
    ]


class UnmappedLogic:
    """`parts` are the modules that own cells. A part owns all that lies within it, but for other parts."""

    def __init__(
        self, files: Mapping[str, str], top: str, parts: Sequence[str], liberty: Liberty, folder: Path
    ) -> None:
        library = {"cells.lib": as_liberty(cell for cell in liberty.cells if cell.state)}
        yosys.run_script(
            [*elaboration(files, top, parts), "write_json logic.json"], {**files, **library}, folder
        )
        module = yosys.read_module(folder / "logic.json", top)
        refuse_latches(module)
        nets = (net for wire in module["netnames"].values() for net in wire["bits"])
        self.highest_net = max(net for net in nets if isinstance(net, int))
        self._gates: dict[Net, _Gate] = {}
        flip_flops: dict[str, Any] = {}
        for name, cell in module["cells"].items():
            kind, pins = cell["type"], cell["connections"]
            if kind in COVERS:
                inputs = [pins[pin][0] for pin in COVERS[kind][0]]
                self._gates[pins["Y"][0]] = _Gate(kind, inputs, cell["attributes"][OWNER])
            elif kind in liberty.by_name:
                flip_flops[name] = cell
            else:
                raise PointFailure(f"the cell library has nothing with timing for {kind}; add such a cell")
        self.flip_flops: Netlist = netlist.essentials({**module, "cells": flip_flops})
        self.flip_flops["registers"] = _registers(module, flip_flops, liberty)
        self.flip_flop_owners: list[str] = [cell["attributes"][OWNER] for cell in flip_flops.values()]
        self.stored_bits = self._stored_bits(module, flip_flops)

        # The nets that must outlive mapping, and the part to which each gives the gates before it.
        self.sinks: dict[Net, str] = {}
        for cell in flip_flops.values():
            self._add_sinks(netlist.pins_of(cell, "input"))
        for port in self.flip_flops["outputs"].values():
            self._add_sinks(port)

    @property
    def borders(self) -> dict[Net, str]:
        """The nets on which one part's gates drive another's, in the order of the signals' flow."""
        crossing = {
            net
            for gate in self._gates.values()
            for net in gate.inputs
            if net in self._gates and self._gates[net].owner != gate.owner
        }
        order = in_order({net: gate.inputs for net, gate in self._gates.items()})
        return {net: self._gates[net].owner for net in order if net in crossing}

    def as_blif(self, outputs: Sequence[Net]) -> str:
        used = dict.fromkeys(net for gate in self._gates.values() for net in gate.inputs)
        inputs = [net for net in used if isinstance(net, int) and net not in self._gates]
        lines = [
            ".model logic",
            f".inputs {' '.join(map(blif_name, inputs))}",
            f".outputs {' '.join(map(blif_name, outputs))}",
            *(".names low", ".names high", "1"),
        ]
        for output, gate in self._gates.items():
            lines.append(f".names {' '.join(map(blif_name, [*gate.inputs, output]))}")
            lines += [f"{pattern} 1" for pattern in COVERS[gate.kind][1]]
        return "\n".join([*lines, ".end", ""])

    def _add_sinks(self, nets: Sequence[Net]) -> None:
        self.sinks |= {net: self._gates[net].owner for net in nets if net in self._gates}

    def _stored_bits(self, module: Mapping[str, Any], flip_flops: Mapping[str, Any]) -> list[StoredBit]:
        """Where the library lacks a reset to some value, a flip-flop holds the inverse of its bit."""
        carriers = {
            net: (net, False) for cell in flip_flops.values() for net in netlist.pins_of(cell, "output")
        }
        carriers |= {
            net: (gate.inputs[0], True)
            for net, gate in self._gates.items()
            if gate.kind == "$_NOT_" and gate.inputs[0] in carriers
        }
        return [
            StoredBit(carriers[net][0], name, bit, carriers[net][1])
            for name, wire in module["netnames"].items()
            if not wire["hide_name"]
            for bit, net in enumerate(wire["bits"])
            if net in carriers
        ]


def _registers(
    module: Mapping[str, Any], flip_flops: Mapping[str, Any], liberty: Liberty
) -> list[tuple[int, str, str]]:
    """A register goes by its name within its own part, and not by those of the ports that it drives."""
    inner = {name: wire for name, wire in module["netnames"].items() if OWNER in wire["attributes"]}
    owners = [cell["attributes"][OWNER] for cell in flip_flops.values()]
    named = []
    for part in dict.fromkeys(owners):
        wires = {name: wire for name, wire in inner.items() if wire["attributes"][OWNER] == part}
        found = netlist.registers({**module, "cells": flip_flops, "netnames": wires}, liberty.by_name)
        named += [register for register in found if owners[register[0]] == part]
    return named


def blif_name(net: Net) -> str:
    return f"w{net}" if isinstance(net, int) else "high" if net == "1" else "low"
