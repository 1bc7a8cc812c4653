"""Renders what joins units to a core: the unit port with its decoder, and the module around both."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.design.hardware import Hardware
from dse.render.decoder import ANSWERS, MISS, decoder_rows
from dse.render.engine import render
from dse.render.signals import (
    CORE_PREFIX,
    EXTENSION_PREFIX,
    Pin,
    Pins,
    inputs,
    names_of,
    prefixed,
    signals_at,
)
from dse.render.wiring import WiredUnit, isolates_operands, masked

PORT_MODULE = "ise_port"
SYSTEM_MODULE = "core_with_units"


@dataclass(frozen=True)
class PortNeeds:
    """What decides the unit port's own ports. It has a clock or a way to the memory only if a unit does."""

    xlen: int
    clock: bool
    memory: bool

    @classmethod
    def of(cls, units: Sequence[WiredUnit], xlen: int) -> "PortNeeds":
        return cls(xlen, any(unit.is_clocked for unit in units), any(unit.is_master for unit in units))


@dataclass(frozen=True)
class Joints:
    """How the core and the unit port meet. Each connection maps a module's port to a wire or outer port."""

    wires: Pins
    core: dict[str, str]
    port: dict[str, str]


def port_pins(needs: PortNeeds) -> Pins:
    signals = signals_at(needs.xlen)
    clock = signals.clock if needs.clock else ()
    memory = signals.core_request + signals.data_request + signals.data_answer if needs.memory else ()
    return clock + memory + signals.extension


def joints(needs: PortNeeds) -> Joints:
    signals = signals_at(needs.xlen)
    wires = prefixed(EXTENSION_PREFIX, signals.extension)
    core = {name: name for name in names_of(signals.core + wires)}
    port = {name: name for name in names_of(signals.clock) if needs.clock}
    if needs.memory:
        wires += signals.core_request
        for name in names_of(signals.data_request):
            core[name] = CORE_PREFIX + name
            port |= {CORE_PREFIX + name: CORE_PREFIX + name, name: name}
        port |= {name: name for name in names_of(signals.data_answer)}
    port |= {name: EXTENSION_PREFIX + name for name in names_of(signals.extension)}
    return Joints(wires, core, port)


def render_port(units: Sequence[WiredUnit], hardware: Hardware) -> str:
    xlen, masters = hardware.xlen, [unit for unit in units if unit.is_master]
    signals, needs = signals_at(xlen), PortNeeds.of(units, xlen)
    variables = {
        "module": PORT_MODULE,
        "xlen": xlen,
        "pins": port_pins(needs),
        "units": units,
        "masters": masters,
        "isolate": isolates_operands(hardware),
        "answers": ANSWERS,
        "miss": MISS,
        "decoder": decoder_rows([row for unit in units for row in unit.instructions]),
        "results": _results(units, xlen),
        "readies": _readies(units),
        "request": {pin.name: _request(masters, pin) for pin in signals.unit_memory if not pin.is_input},
        "unused": _perhaps_unused(units, needs),
    }
    return render(
        "rtl/ise_port.v.j2", hardware.platform.shared, variables, filters={"with_commas": _with_commas}
    )


def render_system(units: Sequence[WiredUnit], hardware: Hardware) -> str:
    """The core and its unit port as one module, with the ports of a core without units."""
    variables = {
        "module": SYSTEM_MODULE,
        "pins": signals_at(hardware.xlen).core,
        "joints": joints(PortNeeds.of(units, hardware.xlen)),
    }
    return render(
        "rtl/core_with_units.v.j2", hardware.platform.shared, variables, filters={"with_commas": _with_commas}
    )


def _with_commas(lines: str) -> str:
    """Puts a comma after each line but the last."""
    return lines.replace("\n", ",\n", lines.count("\n") - 1)


def _results(units: Sequence[WiredUnit], xlen: int) -> list[str]:
    """The terms whose OR is the selected unit's result. A lone result needs no mask."""
    wires = {unit.name: unit.connections["result"] for unit in units if unit.has("result")}
    if len(wires) > 1:
        wires = {name: masked(wire, xlen, f"{name}_selected") for name, wire in wires.items()}
    return list(wires.values()) or [f"{xlen}'b0"]


def _readies(units: Sequence[WiredUnit]) -> list[str]:
    """The terms whose AND says that the executing instruction ends in this cycle."""
    slow = [unit.name for unit in units if unit.has("ready")]
    return [f"(!{name}_selected || {name}_ready)" for name in slow] or ["1'b1"]


def _request(masters: Sequence[WiredUnit], pin: Pin) -> str:
    """This part of the request of whichever unit asks for the memory."""
    wires = {unit.name: unit.connections[pin.name] for unit in masters if unit.has(pin.name)}
    if len(masters) > 1:
        wires = {name: masked(wire, pin.width, f"{name}_mem_valid") for name, wire in wires.items()}
    return " | ".join(wires.values()) or f"{pin.width}'b0"


def _perhaps_unused(units: Sequence[WiredUnit], needs: PortNeeds) -> list[str]:
    """The signals that these units may leave unread, wholly or in part, and that a linter would report."""
    signals = signals_at(needs.xlen)
    unused = names_of(inputs(signals.execute))
    if needs.clock:
        unused += names_of(signals.clock)
    if needs.memory:
        unused.append("dmem_rdata")
    return unused + [f"{unit.name}_selected" for unit in units]
