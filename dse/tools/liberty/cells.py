"""Reads one `cell` group, if it is an ordinary gate or flip-flop."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import cast, get_args

from dse.tools.liberty.functions import Sense, sense_of, truth_table, variables
from dse.tools.liberty.model import Arc, Cell, Edges, Power, Setup
from dse.tools.liberty.syntax import LibGroup
from dse.tools.liberty.tables import Malformed, Tables, number

MAX_GATE_INPUTS = 6  # ABC maps to no wider gate
SPECIAL_CELL_FLAGS = (
    *("dont_use", "pad_cell", "is_pad", "is_macro_cell", "is_level_shifter", "is_isolation_cell"),
    *("always_on", "retention_cell", "clock_gating_integrated_cell", "switch_cell_type"),
)
SPECIAL_GROUPS = ("latch", "latch_bank", "ff_bank", "statetable", "test_cell", "bus", "bundle", "memory")
FLIP_FLOP_ATTRIBUTES = ("clocked_on", "next_state", "clear", "preset")
ARC_TYPES = ("combinational", "rising_edge", "falling_edge")  # each as the start of a `timing_type`
SETUP_TYPES = ("setup_", "recovery_")


def usable_cell(group: LibGroup, library: LibGroup, tables: Tables) -> Cell | None:
    pins = {name: pin for pin in group.members("pin") for name in pin.names}
    cell = _logic(group, pins)
    if cell is None:
        return None
    pins = {name: pins[name] for name in (*cell.inputs, *cell.outputs)}
    return replace(
        cell,
        capacitance={name: _capacitance(pin, library, tables) for name, pin in pins.items()},
        arcs=tuple(arc for name in cell.outputs for arc in _arcs(cell, name, pins[name], tables)),
        setups=tuple(
            Setup(name, tables.edges(timing, "rise_constraint", "fall_constraint", tables.ns))
            for name in cell.inputs
            for timing in _timings(pins[name], SETUP_TYPES)
            if timing.get("related_pin") in cell.clock_pins
        ),
        powers=tuple(power for name, pin in pins.items() for power in _powers(name, pin, tables)),
        leakage_nw=_leakage(group, library) * tables.nw,
    )


def _logic(group: LibGroup, pins: dict[str, LibGroup]) -> Cell | None:
    """The cell without its electrical figures."""
    inputs = [name for name, pin in pins.items() if pin.get("direction") == "input"]
    outputs = {name: pin.get("function") for name, pin in pins.items() if pin.get("direction") == "output"}
    is_special = (
        any(group.get(flag, "false").lower() != "false" for flag in SPECIAL_CELL_FLAGS)
        or any(pin.get("three_state") or pin.get("direction") == "inout" for pin in pins.values())
        or group.members(*SPECIAL_GROUPS)
    )
    if is_special or not (inputs and outputs and all(outputs.values())) or number(group, "area") <= 0:
        return None
    cell = Cell(group.name, number(group, "area"), inputs, outputs)
    if len(flip_flops := group.members("ff")) == 1:
        keys = [key for key, _ in flip_flops[0].attributes if key in FLIP_FLOP_ATTRIBUTES]
        return replace(
            cell, state=flip_flops[0].names, clocking={key: flip_flops[0].get(key) for key in keys}
        )
    function, *others = outputs.values()
    if others or variables(function) != set(inputs) or len(inputs) > MAX_GATE_INPUTS:
        return None
    try:
        truth_table(function, inputs)
    except ValueError:
        raise Malformed(f"the function {function!r} is not a Boolean expression") from None
    return cell


def _capacitance(pin: LibGroup, library: LibGroup, tables: Tables) -> Edges[float]:
    either = number(pin, "capacitance", number(library, f"default_{pin.get('direction')}_pin_cap"))
    return Edges(*(number(pin, f"{edge}_capacitance", either) * tables.pf for edge in Edges._fields))


def _timings(pin: LibGroup, types: tuple[str, ...]) -> list[LibGroup]:
    return [each for each in pin.members("timing") if each.get("timing_type", ARC_TYPES[0]).startswith(types)]


def _arcs(cell: Cell, output: str, pin: LibGroup, tables: Tables) -> Iterator[Arc]:
    for timing in _timings(pin, ARC_TYPES):
        delay = tables.edges(timing, "cell_rise", "cell_fall", tables.ns)
        slew = tables.edges(timing, "rise_transition", "fall_transition", tables.ns)
        for related in timing.get("related_pin").split():
            if related in (cell.clock_pins if cell.state else cell.inputs):
                yield Arc(related, output, _sense(cell, related, timing.get("timing_sense")), delay, slew)


def _sense(cell: Cell, pin: str, stated: str) -> Sense:
    if cell.state:
        return "non_unate"
    if stated in get_args(Sense):
        return cast(Sense, stated)
    return sense_of(cell.truth_table, cell.inputs.index(pin))


def _powers(name: str, pin: LibGroup, tables: Tables) -> Iterator[Power]:
    for group in pin.members("internal_power"):
        either = tables.edges(group, "power", "power", tables.pj).rise
        rise, fall = tables.edges(group, "rise_power", "fall_power", tables.pj)
        energy = Edges(rise or either, fall or either)
        if any(energy):
            when, supply = group.get("when") or None, group.get("related_pg_pin") or None
            for related in group.get("related_pin").split() or [""]:
                yield Power(name, related or None, when, energy, supply)


def _leakage(cell: LibGroup, library: LibGroup) -> float:
    """Where no total is stated, each supply adds its unconditional figure, or the mean of its states."""
    groups = cell.members("leakage_power")
    if cell.get("cell_leakage_power") or not groups:
        return number(cell, "cell_leakage_power", number(library, "default_cell_leakage_power"))
    total = 0.0
    for supply in sorted({group.get("related_pg_pin") for group in groups}):
        own = [group for group in groups if group.get("related_pg_pin") == supply]
        unconditional = [group for group in own if not group.get("when")]
        total += fmean(number(group, "value") for group in unconditional or own)
    return total
