"""Renders what joins units to a core: the unit port with its decoder, and the module around both."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.design.hardware import Hardware
from dse.render.decoder import decoder_answers, decoder_rows, third_source_number
from dse.render.engine import render
from dse.render.signals import (
    CORE_PREFIX,
    EXTENSION_PREFIX,
    Loans,
    Pin,
    Pins,
    inputs,
    names_of,
    outputs,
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
    loans: Loans

    @classmethod
    def of(cls, units: Sequence[WiredUnit], xlen: int) -> "PortNeeds":
        return cls(
            xlen,
            clock=any(unit.is_clocked for unit in units),
            memory=any(unit.is_master for unit in units),
            loans=Loans.of(unit.loans for unit in units),
        )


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
    return clock + memory + signals.extension(needs.loans)


def joints(needs: PortNeeds) -> Joints:
    signals = signals_at(needs.xlen)
    wires = prefixed(EXTENSION_PREFIX, signals.extension(needs.loans))
    core = {name: name for name in names_of(signals.core + wires)}
    port = {name: name for name in names_of(signals.clock) if needs.clock}
    if needs.memory:
        wires += signals.core_request
        for name in names_of(signals.data_request):
            core[name] = CORE_PREFIX + name
            port |= {CORE_PREFIX + name: CORE_PREFIX + name, name: name}
        port |= {name: name for name in names_of(signals.data_answer)}
    port |= {name: EXTENSION_PREFIX + name for name in names_of(signals.extension(needs.loans))}
    return Joints(wires, core, port)


def render_port(units: Sequence[WiredUnit], hardware: Hardware) -> str:
    xlen, masters = hardware.xlen, [unit for unit in units if unit.is_master]
    signals, needs = signals_at(xlen), PortNeeds.of(units, xlen)
    rows = [row for unit in units for row in unit.instructions]
    borrowers = [unit for unit in units if unit.loans.multiplier]
    variables = {
        "module": PORT_MODULE,
        "xlen": xlen,
        "pins": port_pins(needs),
        "units": units,
        "masters": masters,
        "isolate": isolates_operands(hardware),
        "answers": decoder_answers(rows),
        "decoder": decoder_rows(rows),
        "rs3_number": third_source_number(rows) if needs.loans.third_source else None,
        "results": _results(units, xlen),
        "readies": _readies(units),
        "request": {pin.name: _request(masters, pin, "mem_valid") for pin in outputs(signals.unit_memory)},
        "factors": {
            pin.name: _request(borrowers, pin, "selected") for pin in outputs(signals.multiplier) if borrowers
        },
        "unused": _perhaps_unused(units, needs),
    }
    return render(
        "rtl/ise_port.v.j2", hardware.platform.shared, variables, filters={"with_commas": with_commas}
    )


def render_system(units: Sequence[WiredUnit], hardware: Hardware) -> str:
    """The core and its unit port as one module, with the ports of a core without units."""
    variables = {
        "module": SYSTEM_MODULE,
        "pins": signals_at(hardware.xlen).core,
        "joints": joints(PortNeeds.of(units, hardware.xlen)),
    }
    return render(
        "rtl/core_with_units.v.j2", hardware.platform.shared, variables, filters={"with_commas": with_commas}
    )


def with_commas(lines: str) -> str:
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


def _request(rivals: Sequence[WiredUnit], pin: Pin, turn: str) -> str:
    """This part of a request for the memory or the multiplier, from the unit whose wire `turn` is high."""
    wires = {unit.name: unit.connections[pin.name] for unit in rivals if unit.has(pin.name)}
    if len(rivals) > 1:
        wires = {name: masked(wire, pin.width, f"{name}_{turn}") for name, wire in wires.items()}
    return " | ".join(wires.values()) or f"{pin.width}'b0"


def _perhaps_unused(units: Sequence[WiredUnit], needs: PortNeeds) -> list[str]:
    """The signals that these units may leave unread, wholly or in part, and that a linter would report."""
    signals = signals_at(needs.xlen)
    unused = names_of(inputs(signals.execute))
    if needs.clock:
        unused += names_of(signals.clock)
    if needs.memory:
        unused.append("dmem_rdata")
    if needs.loans.third_source:
        unused.append("rs3")
    if needs.loans.multiplier:
        unused += ["mul_lower", "mul_upper"]
    return unused + [f"{unit.name}_selected" for unit in units]
