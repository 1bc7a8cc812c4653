"""Checks the ports that a unit declares, and finds what each one connects to in the unit port."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dse import names
from dse.catalog.instructions import Instruction
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.errors import PointFailure
from dse.render.decoder import recognize
from dse.render.signals import Loans, Pin, Pins, Signals, inputs, names_of, outputs, signals_at
from dse.tools.verilog_ports import DeclaredPort

NEVER_ISOLATED = ("clk", "rst", "valid")
NEEDED_TO_REACH_MEMORY = {"valid", "ready", "mem_valid", "mem_addr", "mem_ready"}
NEEDED_TO_WRITE_MEMORY = {"mem_write", "mem_wdata"}
NEEDED_TO_MULTIPLY = {"valid", "ready", "mul_valid", "mul_a", "mul_b", "mul_ready"}


@dataclass(frozen=True)
class WiredUnit:
    name: str  # the start of its wires' names
    module: str
    instructions: list[Instruction]
    selected: str  # an expression that is true when the executing instruction is this unit's
    pins: Pins
    connections: dict[str, str]  # the expression or wire at each port

    def has(self, port: str) -> bool:
        return port in self.connections

    @property
    def outputs(self) -> Pins:
        return outputs(self.pins)

    @property
    def is_clocked(self) -> bool:
        return self.has("clk") or self.has("rst")

    @property
    def is_master(self) -> bool:
        return self.has("mem_valid")

    @property
    def loans(self) -> Loans:
        return Loans(any(row.third_source for row in self.instructions), self.has("mul_valid"))


def wire_unit(unit: Unit, ports: Sequence[DeclaredPort], hardware: Hardware) -> WiredUnit:
    name, signals = names.identifier(unit.name), signals_at(hardware.xlen)
    rows = [row for row in hardware.decoded if row.unit == unit.name]
    decoded = _instruction_inputs(unit.instructions_at(hardware.xlen), rows)
    allowed = {pin.name: pin for pin in (*signals.unit, *decoded)}
    _check_declared(ports, allowed)
    _check_complete(unit, ports, rows, signals)
    _check_the_core_suits(unit, {port.name for port in ports}, rows, hardware)

    # Any other input takes the unit port's signal of the same name.
    drivers = {
        "valid": f"valid && {name}_selected",
        "mem_ready": "dmem_ready && !core_dmem_valid",
        "mem_rdata": "dmem_rdata",
        "rs3": "rs3" if any(row.third_source for row in rows) else f"{hardware.xlen}'b0",
        "mul_ready": f"mul_ready && {name}_selected",
        **{pin.name: driver for pin, driver in decoded.items()},
    }
    pins = tuple(allowed[port.name] for port in ports)
    connections = {}
    for pin in inputs(pins):
        driver = drivers.get(pin.name, pin.name)
        is_isolated = isolates_operands(hardware) and pin.name not in NEVER_ISOLATED
        connections[pin.name] = masked(f"({driver})", pin.width, f"{name}_awake") if is_isolated else driver
    connections |= {pin.name: f"{name}_{pin.name}" for pin in outputs(pins)}
    return WiredUnit(name, unit.module, rows, recognize(rows, hardware.decoded), pins, connections)


def isolates_operands(hardware: Hardware) -> bool:
    return bool(hardware.core_values.get("isolate", False))


def masked(value: str, width: int, condition: str) -> str:
    """An expression that is `value` while the condition holds, and zero otherwise."""
    return f"{{{width}{{{condition}}}}} & {value}"


def _instruction_inputs(every: Sequence[Instruction], carried: Sequence[Instruction]) -> dict[Pin, str]:
    """The `op_NAME` inputs and the immediates, each with what drives it.

    Plain Verilog declares them for `every` instruction of the unit, whichever ones the point carries.
    """
    drivers = {
        Pin(f"op_{row.identifier}", "input"): recognize([row], carried) if row in carried else "1'b0"
        for row in every
    }
    carried_last = sorted(every, key=lambda row: row in carried)
    for field in {field.name: field for row in carried_last for field in row.immediates}.values():
        drivers[Pin(field.name, "input", field.width)] = f"insn[{field.low + field.width - 1}:{field.low}]"
    return drivers


def _check_declared(ports: Sequence[DeclaredPort], allowed: Mapping[str, Pin]) -> None:
    for port in ports:
        if port.name not in allowed:
            raise PointFailure(str(names.unknown(port.name, allowed, "port", port.place)))
        pin = allowed[port.name]
        if (port.direction, port.width) != (pin.direction, pin.width):
            raise PointFailure(
                f"{port.place}: {port.name} is a {port.width}-bit {port.direction}; "
                f"make it a {pin.width}-bit {pin.direction}"
            )


def _check_the_core_suits(
    unit: Unit, ports: set[str], rows: Sequence[Instruction], hardware: Hardware
) -> None:
    core = hardware.core
    if "mul_valid" in ports and not core.port.lends:
        remedy = f"set {unit.name}.multiplier=own" if unit.may_own_a_multiplier else "give it its own"
        raise PointFailure(
            f"{core.port.title} of {core.name} has no way to the core's multiplier, "
            f"which the unit {unit.name} shares; {remedy}"
        )
    if "mul_valid" in ports and hardware.variables["m"] == "none":
        raise _no_multiplier(unit)
    if "insn" in ports and (moved := [row.name for row in rows if row.is_reencoded]):
        raise PointFailure(
            f"{unit.module} reads `insn`, and {core.port.title} of {core.name} needs another encoding for "
            f"{moved[0]}; use the unit's op_ inputs and immediates, or an R-type encoding in custom-0"
        )


def _no_multiplier(unit: Unit) -> PointFailure:
    remedy = "set core.m to fast, medium or small"
    if unit.may_own_a_multiplier:
        remedy += f", or {unit.name}.multiplier=own"
    return PointFailure(
        f"the unit {unit.name} shares the core's multiplier, and core.m=none has none; {remedy}"
    )


def _check_complete(
    unit: Unit, ports: Sequence[DeclaredPort], rows: Sequence[Instruction], signals: Signals
) -> None:
    declared = {port.name for port in ports}
    needed = {"result"} if any(row.writes_rd for row in rows) else set()
    if declared.intersection(names_of(signals.unit_memory)):
        needed |= NEEDED_TO_REACH_MEMORY
    if declared & NEEDED_TO_WRITE_MEMORY:
        needed |= NEEDED_TO_WRITE_MEMORY
    if declared.intersection(names_of(signals.multiplier)):
        needed |= NEEDED_TO_MULTIPLY
    place = ports[0].place if ports else f"{unit.module}.v"
    if missing := sorted(needed - declared):
        raise PointFailure(f"{place}: {unit.module} lacks the port {', '.join(missing)}; declare it")
    if "mem_valid" in declared and not unit.stateful:  # its name is in an included file, or in pieces
        raise PointFailure(f"{place}: {unit.module} has a memory port; add stateful = true to its unit.toml")
