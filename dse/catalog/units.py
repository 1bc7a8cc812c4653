"""A unit: its instructions, knobs and Verilog."""

import re
from dataclasses import dataclass
from pathlib import Path

from dse import names, paths
from dse.catalog.files import Files
from dse.catalog.instructions import XLENS, Instruction, read_instruction
from dse.catalog.knobs import Knob, read_knobs
from dse.catalog.reading import TomlTable, read_toml
from dse.errors import InputError


@dataclass(frozen=True)
class Unit:
    name: str
    description: str
    verilog: str
    files: Files
    instructions: tuple[Instruction, ...]
    knobs: dict[str, Knob]
    stateful: bool = False  # its instructions must stay in program order
    folder: str | None = None  # where a user's unit came from

    @property
    def module(self) -> str:
        return f"unit_{names.identifier(self.name)}"

    @property
    def xlens(self) -> list[int]:
        return [xlen for xlen in XLENS if self.instructions_at(xlen)]

    def instructions_at(self, xlen: int) -> list[Instruction]:
        return [instruction for instruction in self.instructions if xlen in instruction.xlens]

    def groups_at(self, xlen: int) -> list[str]:
        return list(dict.fromkeys(instruction.group for instruction in self.instructions_at(xlen)))


def read_unit(folder: Path, *, built_in: bool) -> Unit:
    table = read_toml(folder / "unit.toml")
    origin = None if built_in else str(folder)
    return make_unit(folder_name(folder), table, rtl_files(folder, table), origin)


def make_unit(name: str, table: TomlTable, files: Files, folder: str | None = None) -> Unit:
    xlens = tuple(table.items("xlen", int, list(XLENS)))
    unit = Unit(
        name=name,
        description=table.get("description", str, ""),
        verilog=verilog_file(table, files),
        files=files,
        instructions=tuple(read_instruction(row, name, xlens) for row in table.tables("instructions")),
        knobs=read_knobs(table.table("knobs")),
        stateful=table.get("stateful", bool, False),
        folder=folder,
    )
    table.close()
    if not unit.xlens:
        raise table.error("instructions", "a unit needs at least one instruction at XLEN 32 or 64; add one")
    return unit


def folder_name(folder: Path) -> str:
    """A folder's name, which becomes part of symbols, module names and knobs."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", folder.name):
        raise InputError(f"{folder}: rename the folder to a letter followed by letters, digits, - and _")
    return folder.name


def rtl_files(folder: Path, table: TomlTable) -> Files:
    """The folder's files, over those that it borrows."""
    library = paths.data_folder("templates") / "rtl" / "lib"
    files = Files()
    for name in table.items("borrows", str):
        known = [path.name for path in library.iterdir()]
        files |= Files.read(library / names.choose(name, known, "library", table.place("borrows")))
    return files | Files.read_whole(folder)


def verilog_file(table: TomlTable, files: Files) -> str:
    return names.choose(table.get("verilog", str), files.texts, "file", table.place("verilog"))
