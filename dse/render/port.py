"""Checks the units' ports, and renders what joins them to a core: the decoder and the result multiplexer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dse import names
from dse.catalog.instructions import Instruction
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.errors import PointFailure
from dse.render.engine import render

PORT_MODULE = "ise_port"
SYSTEM_MODULE = "core_with_units"
MEMORY_PORTS = ("mem_valid", "mem_write", "mem_addr", "mem_wdata", "mem_ready", "mem_rdata")


@dataclass(frozen=True)
class ModulePort:
    name: str
    direction: str
    width: int
    line: int


@dataclass(frozen=True)
class WiredUnit:
    name: str
    module: str
    instructions: list[Instruction]
    selected: str  # true when the executing instruction is this unit's
    inputs: dict[str, tuple[int, str]]  # each input's width, and what drives it
    outputs: dict[str, int]

    @property
    def is_clocked(self) -> bool:
        return "clk" in self.inputs or "rst" in self.inputs

    @property
    def is_master(self) -> bool:
        return "mem_valid" in self.outputs


def wire_unit(unit: Unit, ports: Sequence[ModulePort], hardware: Hardware) -> WiredUnit:
    xlen, name = hardware.xlen, names.identifier(unit.name)
    rows = [row for row in hardware.decoded if row.unit == unit.name]
    inputs = {
        "clk": (1, "clk"),
        "rst": (1, "rst"),
        "valid": (1, f"valid && {name}_selected"),
        "insn": (32, "insn"),
        "rs1": (xlen, "rs1"),
        "rs2": (xlen, "rs2"),
        "mem_ready": (1, "dmem_ready && !core_dmem_valid"),
        "mem_rdata": (xlen, "dmem_rdata"),
    }
    # Plain Verilog declares every port, whichever groups this point carries.
    for row in unit.instructions_at(xlen):
        inputs[f"op_{row.identifier}"] = (1, _recognize([row], rows) if row in rows else "1'b0")
    for row in sorted(unit.instructions_at(xlen), key=lambda row: row in rows):
        inputs |= {f.name: (f.width, f"insn[{f.low + f.width - 1}:{f.low}]") for f in row.immediates}
    outputs = {"result": xlen, "ready": 1, "mem_valid": 1, "mem_write": 1, "mem_addr": 32, "mem_wdata": xlen}
    expected = {port: ("input", width) for port, (width, _) in inputs.items()}
    _check_ports(unit, ports, rows, expected | {port: ("output", width) for port, width in outputs.items()})
    return WiredUnit(
        name,
        unit.module,
        rows,
        _recognize(rows, hardware.decoded),
        {port.name: inputs[port.name] for port in ports if port.name in inputs},
        {port.name: port.width for port in ports if port.name in outputs},
    )


def render_port(units: Sequence[WiredUnit], hardware: Hardware) -> str:
    return _render("rtl/ise_port.v.j2", PORT_MODULE, units, hardware)


def render_system(units: Sequence[WiredUnit], hardware: Hardware) -> str:
    """The core and its port as one module, with the ports of a core without units."""
    return _render("rtl/core_with_units.v.j2", SYSTEM_MODULE, units, hardware)


def _render(template: str, module: str, units: Sequence[WiredUnit], hardware: Hardware) -> str:
    variables = {
        "module": module,
        "xlen": hardware.xlen,
        "units": units,
        "clocked": any(unit.is_clocked for unit in units),
        "masters": [unit for unit in units if unit.is_master],
        "isolate": hardware.core_values.get("isolate", False),
        "pattern": _pattern,
    }
    return render(template, hardware.platform.shared, variables)


def _check_ports(
    unit: Unit,
    ports: Sequence[ModulePort],
    rows: Sequence[Instruction],
    expected: Mapping[str, tuple[str, int]],
) -> None:
    file = unit.files.origin(unit.verilog)
    for port in ports:
        if port.name not in expected:
            raise PointFailure(str(names.unknown(port.name, expected, "port", f"{file}:{port.line}")))
        direction, width = expected[port.name]
        if (port.direction, port.width) != (direction, width):
            raise PointFailure(
                f"{file}:{port.line}: {port.name} is a {port.width}-bit {port.direction}; "
                f"make it a {width}-bit {direction}"
            )
    declared = {port.name for port in ports}
    required = {"result"} if any("rd" in row.registers for row in rows) else set()
    if declared & set(MEMORY_PORTS):
        required |= {"valid", "ready", "mem_valid", "mem_addr", "mem_ready"}
    if declared & {"mem_write", "mem_wdata"}:
        required |= {"mem_write", "mem_wdata"}
    if missing := sorted(required - declared):
        line = ports[0].line if ports else 1
        raise PointFailure(f"{file}:{line}: {unit.module} lacks the port {', '.join(missing)}; declare it")


def _recognize(wanted: Sequence[Instruction], among: Sequence[Instruction]) -> str:
    """Tells `wanted` from the rest of `among` by as few bits as a greedy choice finds.

    The decode stage has checked the whole word already, so no other word can be executing.
    """
    others = [row for row in among if row not in wanted]
    terms: list[tuple[int, int]] = []
    for row in wanted:
        if any(row.mask & mask == mask and row.match & mask == match for mask, match in terms):
            continue
        differences = [(row.match ^ other.match) & row.mask & other.mask for other in others]
        mask = 0
        while differences:
            bit = max(range(32), key=lambda bit: sum(difference >> bit & 1 for difference in differences))
            mask |= 1 << bit
            differences = [difference for difference in differences if not difference >> bit & 1]
        terms.append((mask, row.match & mask))
    products = [
        " & ".join(
            f"{'' if match >> bit & 1 else '~'}insn[{bit}]" for bit in range(31, -1, -1) if mask >> bit & 1
        )
        for mask, match in terms
    ]
    return " | ".join(products) or "1'b1"


def _pattern(row: Instruction) -> str:
    bits = "".join(str(row.match >> bit & 1) if row.mask >> bit & 1 else "?" for bit in range(31, -1, -1))
    return "32'b" + "_".join(
        bits[start:end] for start, end in ((0, 7), (7, 12), (12, 17), (17, 20), (20, 25), (25, 32))
    )
