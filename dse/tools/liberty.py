"""Reads the cells that area mapping can use from a Liberty file, and writes them as a small one.

A foundry's file is megabytes of timing tables and special cells. Without them a library is quick to send to
workers, and neither Yosys nor ABC meets a construct that it misreads.
"""

import gzip
import io
import math
import re
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from dse import names
from dse.errors import InputError
from dse.inputs import MIB, read_at_most
from dse.text import decode
from dse.tools.cache import cached_json

READER_VERSION = 1  # raise it when the same file would give other cells
MAX_LIBRARY_BYTES = 256 * MIB  # unpacked
MAX_DEPTH = 32  # of groups within each other
MAX_GATE_INPUTS = 6  # ABC maps to no wider gate
SPECIAL_CELL_FLAGS = (
    *("dont_use", "pad_cell", "is_pad", "is_macro_cell", "is_level_shifter", "is_isolation_cell"),
    *("always_on", "retention_cell", "clock_gating_integrated_cell", "switch_cell_type"),
)
SPECIAL_GROUPS = ("latch", "latch_bank", "ff_bank", "statetable", "test_cell", "bus", "bundle", "memory")
FLIP_FLOP_ATTRIBUTES = ("clocked_on", "next_state", "clear", "preset")

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STATEMENT = re.compile(
    rf"""(?:\s|;|\\)*+
    (?: /\*.*?\*/ | //[^\n]*
      | (?P<close>\}})
      | (?P<key>[\w.]+) \s*
        (?: : [\s\\]* (?P<value>{_STRING}|(?:(?!/[*/])[^;\n}}])*)
          | \( (?P<arguments>(?:{_STRING}|[^")]++)*+) \) (?P<open>(?:\s|/\*.*?\*/)*+\{{)? )
      | (?P<end>\Z) )""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Cell:
    name: str
    area: float
    inputs: list[str]
    outputs: dict[str, str]  # each one's function
    state: list[str]  # a flip-flop's stored bit and its complement
    clocking: dict[str, str]


@dataclass
class _Group:
    kind: str
    names: list[str]
    attributes: dict[str, str] = field(default_factory=dict)
    groups: list["_Group"] = field(default_factory=list)

    def members(self, *kinds: str) -> list["_Group"]:
        return [group for group in self.groups if group.kind in kinds]


def read_cells(path: Path) -> tuple[str, tuple[Cell, ...]]:
    """A hash of the file, which may be gzipped, and its usable cells."""
    text = decode(_unpacked(path))
    digest = names.digest(text.encode())
    rows = cached_json(
        "liberty", [digest, READER_VERSION], lambda _: list(map(asdict, usable_cells(text, str(path))))
    )
    return digest, tuple(Cell(**row) for row in rows)


def usable_cells(text: str, file: str) -> list[Cell]:
    """The gates with one output and the flip-flops, smallest first."""
    groups = [cell for library in _parse(text, file).members("library") for cell in library.members("cell")]
    if not groups:
        raise InputError(f"{file}: holds no cells; give a standard-cell library in Liberty format (.lib)")
    cells = sorted(filter(None, map(_usable, groups)), key=lambda cell: (cell.area, cell.name))
    single = [cell for cell in cells if len(cell.inputs) == 1 and not cell.state]
    inverters = [cell for cell in single if _inverts(cell)]
    needed = {
        "inverter": inverters,
        "gate with two inputs": [cell for cell in cells if len(cell.inputs) == 2 and not cell.state],
        "flip-flop": [cell for cell in cells if cell.state],
    }
    if lacking := [what for what, found in needed.items() if not found]:
        raise InputError(
            f"{file}: has no usable {' and no '.join(lacking)}; such a cell needs an `area` above 0, a "
            "`function` and no `dont_use`. Join a library that comes in several files into one"
        )
    if len(single) == len(inverters):  # ABC cannot map without a buffer
        first = inverters[0]
        passing = dict.fromkeys(first.outputs, first.inputs[0])
        cells.append(replace(first, name=f"two_{first.name}", area=2 * first.area, outputs=passing))
    return list({cell.name: cell for cell in cells}.values())


def as_liberty(cells: Iterable[Cell]) -> str:
    lines = ["library (cells) {"]
    for cell in cells:
        lines += [f'  cell ("{cell.name}") {{', f"    area : {cell.area:.9f};"]
        if cell.state:
            clocking = " ".join(f'{key} : "{value}";' for key, value in cell.clocking.items())
            lines.append(f"    ff ({', '.join(cell.state)}) {{ {clocking} }}")
        lines += [f'    pin ("{pin}") {{ direction : input; }}' for pin in cell.inputs]
        lines += [
            f'    pin ("{pin}") {{ direction : output; function : "{function}"; }}'
            for pin, function in cell.outputs.items()
        ]
        lines.append("  }")
    return "\n".join([*lines, "}", ""])


def _unpacked(path: Path) -> bytes:
    remedy = "give the library's NLDM view, which is far smaller than its CCS view"
    data = read_at_most(path, MAX_LIBRARY_BYTES, remedy)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_LIBRARY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot read it ({error}); check that the file is whole") from None
    if len(data) > MAX_LIBRARY_BYTES:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_LIBRARY_BYTES // MIB} MiB; {remedy}"
        )
    return data


def _usable(group: _Group) -> Cell | None:
    pins = {name: pin.attributes for pin in group.members("pin") for name in pin.names}
    inputs = [name for name, pin in pins.items() if pin.get("direction") == "input"]
    outputs = {
        name: pin.get("function", "") for name, pin in pins.items() if pin.get("direction") == "output"
    }
    flip_flops = group.members("ff")
    try:
        area = float(group.attributes.get("area", 0))
    except ValueError:
        return None
    if (
        not (0 < area < math.inf and inputs and outputs and all(outputs.values()))
        or any(group.attributes.get(flag, "false").lower() != "false" for flag in SPECIAL_CELL_FLAGS)
        or any("three_state" in pin or pin.get("direction") == "inout" for pin in pins.values())
        or group.members(*SPECIAL_GROUPS)
    ):
        return None
    if len(flip_flops) == 1:
        clocking = {k: v for k, v in flip_flops[0].attributes.items() if k in FLIP_FLOP_ATTRIBUTES}
        return Cell(group.names[0], area, inputs, outputs, flip_flops[0].names, clocking)
    variables = set(re.findall(r"[A-Za-z_]\w*", " ".join(outputs.values())))
    is_gate = len(outputs) == 1 and variables == set(inputs) and len(inputs) <= MAX_GATE_INPUTS
    return Cell(group.names[0], area, inputs, outputs, [], {}) if is_gate else None


def _inverts(cell: Cell) -> bool:
    return len(re.findall("[!']", "".join(cell.outputs.values()))) % 2 == 1


def _parse(text: str, file: str) -> _Group:
    stack, offset = [_Group("file", [])], 0
    while (statement := _STATEMENT.match(text, offset)) and statement["end"] is None:
        if statement["close"]:
            if len(stack) == 1:
                break
            stack.pop()
        elif statement["open"]:
            group = _Group(statement["key"], [_unquoted(name) for name in statement["arguments"].split(",")])
            if len(stack) <= 3:  # nothing below a library's cells' pins matters
                stack[-1].groups.append(group)
            stack.append(group)
            if len(stack) > MAX_DEPTH:  # no library is that deep, so closing braces are missing
                break
        elif statement["value"] is not None:
            stack[-1].attributes[statement["key"]] = _unquoted(statement["value"])
        offset = statement.end()
    if statement is None or statement["close"] or len(stack) > 1:
        line = text.count("\n", 0, len(text) - len(text[offset:].lstrip("; \t\r\n"))) + 1
        cause = "this is not Liberty syntax" if statement is None else "the braces do not match"
        raise InputError(f"{file}:{line}: {cause}; give a whole .lib file as text, not a compiled .db")
    return stack[0]


def _unquoted(text: str) -> str:
    return " ".join(text.replace("\\", " ").replace('"', " ").split())
