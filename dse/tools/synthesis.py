"""Area and depth of a module, in Yosys's generic CMOS gates or in a user's cell library."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from dse.errors import InputError, PointFailure
from dse.tools import netlist, yosys
from dse.tools.cache import cached
from dse.tools.liberty.model import BUFFER, Cell, Liberty
from dse.tools.liberty.reading import read_library
from dse.tools.liberty.writing import as_liberty
from dse.tools.netlist import Timing
from dse.tools.programs import yosys_version

TRANSISTORS_PER_GE = 4
# Yosys's own CMOS costs (`stat -tech cmos`), which marshall2021 also uses.
GATE_TRANSISTORS = {
    "$_BUF_": 1,
    "$_NOT_": 2,
    "$_NAND_": 4,
    "$_NOR_": 4,
    "$_AND_": 6,
    "$_OR_": 6,
    "$_ANDNOT_": 6,
    "$_ORNOT_": 6,
    "$_AOI3_": 6,
    "$_OAI3_": 6,
    "$_AOI4_": 8,
    "$_OAI4_": 8,
    "$_NMUX_": 10,
    "$_MUX_": 12,
    "$_XOR_": 12,
    "$_XNOR_": 12,
}
# Yosys gives no cost for an asynchronous set or reset; we add two NAND gates to the plain flip-flop.
STORAGE_TRANSISTORS = {
    **{f"$_DFF_{edge}_": 16 for edge in "PN"},
    **{f"$_DFF_{edge}{level}{value}_": 24 for edge in "PN" for level in "PN" for value in "01"},
}
TRANSISTORS = GATE_TRANSISTORS | STORAGE_TRANSISTORS
GENERIC_MAPPING = ("dffunmap", "abc -g cmos", "opt_clean")
HIDDEN_LATCH = "dse_latch"  # dfflibmap would stop at a latch without naming its line
WIRE = "dse_wire"
MACROS = "dse_memory_macros"
_MACROS_NOTE = re.compile(r'\(\* memory_macros = "([\w* ]+)" \*\)')  # as the wrapper of a core has it
FLIP_FLOP_MAPPING = (
    "read_liberty -lib cells.lib",
    "dffunmap",
    f"chtype -set {HIDDEN_LATCH} t:$_DLATCH* t:$_SR_*",
    "dfflibmap -liberty cells.lib",
)
LIBERTY_MAPPING = (
    *FLIP_FLOP_MAPPING,
    "abc -liberty cells.lib -script +strash;dc2;dch;amap,-m;topo",  # for area, like the generic mapping
    f"chtype -map {WIRE} $_BUF_",
    "opt_clean",
)
FLOP = "module probe(input clk, a, b, output reg q); always @(posedge clk) q <= a ^ b; endmodule\n"


@dataclass(frozen=True)
class Synthesis:
    area: float  # in gate equivalents, or in the cell library's own unit
    cells: dict[str, int]
    timing: Timing
    netlist: Path = field(compare=False)  # a `Netlist` as JSON, in the cache

    @property
    def depth(self) -> int:
        return self.timing.longest


@dataclass(frozen=True)
class Box:
    """A submodule that was synthesized apart. It adds to paths, but not to area."""

    files: Mapping[str, str]
    synthesis: Synthesis


def front_end(files: Mapping[str, str], top: str) -> list[str]:
    """The commands that read a design, and drop its trace outputs and whatever else is not hardware."""
    return [
        *yosys.read_commands(files),
        f"hierarchy -check -top {top}",
        f"delete -output {top}/o:trace_*",
        "delete t:$print t:$check",
        "setattr -unset keep_hierarchy",  # of instances
        "setattr -mod -unset keep_hierarchy",
    ]


def boxing_memory_macros(files: Mapping[str, str]) -> list[str]:
    """The commands that put aside the arrays of a core's caches, which are macros on a chip."""
    if not (arrays := _memory_macros(files)):
        return []
    selection = " ".join(f"core/c:*.{name}" for name in arrays)  # a dot ends the names of its instances
    return [
        "proc",
        "flatten -noscopeinfo core",
        "opt_clean",
        "memory_dff core",
        "memory_collect core",
        f"submod -name {MACROS} {selection} %% core/t:$mem_v2 %i",
        f"blackbox {MACROS}",
    ]


def exposing_memory_macros(files: Mapping[str, str]) -> list[str]:
    """Once the design is flat, their pins become ports, like those of the other memories."""
    return [f"expose -evert t:{MACROS}"] if _memory_macros(files) else []


def _memory_macros(files: Mapping[str, str]) -> list[str]:
    return [name for text in files.values() for found in _MACROS_NOTE.findall(text) for name in found.split()]


def flat_script(files: Mapping[str, str], top: str, mapping: Sequence[str] = GENERIC_MAPPING) -> list[str]:
    return [
        *front_end(files, top),
        *boxing_memory_macros(files),
        f"synth -flatten -top {top}",
        "delete t:$scopeinfo",
        *exposing_memory_macros(files),
        *mapping,
    ]


def synthesize(
    files: Mapping[str, str], top: str, liberty: Liberty | None = None, boxes: Mapping[str, Box] | None = None
) -> Synthesis:
    boxes = boxes or {}
    box_files = {name: text for box in boxes.values() for name, text in box.files.items()}
    delays = {module: box.synthesis.timing for module, box in boxes.items()}
    commands = [
        *yosys.read_commands(box_files, ports_only=True),
        *flat_script(files, top, LIBERTY_MAPPING if liberty else GENERIC_MAPPING),
        "write_json netlist.json",
    ]
    kept = ["figures.json", "gates.json"]

    def measure(folder: Path) -> list[str]:
        library = {"cells.lib": _cells_for_area(liberty)} if liberty else {}
        yosys.run_script(commands, {**files, **box_files, **library}, folder)
        module = yosys.read_module(folder / "netlist.json", top)
        cells = Counter(cell["type"] for cell in module["cells"].values() if cell["type"] not in delays)
        refuse_latches(module)
        area, storage = _library_area(cells, liberty) if liberty else _generic_area(cells)
        timing = netlist.timing(module, storage - delays.keys(), delays)
        named = {cell.strip("$_"): count for cell, count in sorted(cells.items())}
        (folder / "figures.json").write_text(json.dumps([area, named, vars(timing)]))
        gates = netlist.essentials(module, storage)
        (folder / "gates.json").write_text(json.dumps(gates, separators=(",", ":")))
        return kept

    inputs = [
        files,
        box_files,
        {module: vars(timing) for module, timing in delays.items()},
        commands,
        liberty and _cells_for_area(liberty),
        TRANSISTORS,
        yosys_version(),
    ]
    entry = cached("synthesize", [*inputs, kept, netlist.FORM], measure)
    area, cells, timing = json.loads((entry / "figures.json").read_text())
    return Synthesis(area, cells, Timing(**timing), entry / "gates.json")


def load_library(paths: Sequence[Path]) -> Liberty:
    """Refuses a library that cannot give a core's area, before any point is blamed for it."""
    library = read_library(paths)
    try:
        synthesize({"probe.v": FLOP}, "probe", library)
    except PointFailure as error:
        remedy = "give a library with an inverter, a NAND or NOR gate and a plain D flip-flop"
        raise InputError(f"{', '.join(map(str, paths))}: {error}; {remedy}") from None
    return library


def area_per_ge(liberty: Liberty | None) -> float:
    return liberty.area_per_ge if liberty else 1.0


@lru_cache(maxsize=4)
def _cells_for_area(liberty: Liberty) -> str:
    """ABC needs a buffer, but only to join nets. It gets one that becomes a wire again."""
    wire = Cell(WIRE, 2 * liberty.inverter.area, ["A"], {"Y": "A"})
    return as_liberty([*(cell for cell in liberty.cells if cell.truth_table != BUFFER), wire])


def refuse_latches(module: Mapping[str, Any]) -> None:
    for cell in module["cells"].values():
        if cell["type"].startswith(("$_DLATCH", "$_SR_", HIDDEN_LATCH)):
            place = netlist.place_of(cell)
            raise PointFailure(f"{place}: this infers a latch; assign the signal on every path, or clock it")


def _generic_area(cells: Mapping[str, int]) -> tuple[float, set[str]]:
    if unknown := sorted(cells.keys() - TRANSISTORS.keys()):
        raise PointFailure(f"no area is known for the cell {unknown[0]}; use plain gates and flip-flops")
    transistors = sum(TRANSISTORS[cell] * count for cell, count in cells.items())
    return transistors / TRANSISTORS_PER_GE, set(STORAGE_TRANSISTORS)


def _library_area(cells: Mapping[str, int], liberty: Liberty) -> tuple[float, set[str]]:
    areas = {cell.name: cell.area for cell in liberty.cells}
    if unmapped := sorted(cells.keys() - areas.keys()):
        raise PointFailure(f"the cell library has nothing for {unmapped[0]}; add such a cell")
    area = sum(areas[cell] * count for cell, count in cells.items())
    return round(area, 9), {cell.name for cell in liberty.cells if cell.state}
