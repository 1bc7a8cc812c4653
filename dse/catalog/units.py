"""A unit: its instructions, knobs and Verilog."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from dse import names, paths
from dse.catalog.extensions import without_false_claims
from dse.catalog.files import Files
from dse.catalog.instructions import XLENS, Instruction, read_instruction
from dse.catalog.knobs import Knob, read_knobs
from dse.catalog.reading import TomlTable, read_toml
from dse.errors import InputError

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class Unit:
    name: str
    description: str
    verilog: tuple[str, ...]  # its source files, in the order in which to read them
    files: Files
    instructions: tuple[Instruction, ...]
    knobs: dict[str, Knob]
    stateful: bool = False  # its instructions must stay in program order
    folder: str | None = None  # where a user's unit came from
    include_dirs: tuple[str, ...] = ()
    reaches_memory: bool = False

    @property
    def module(self) -> str:
        return f"unit_{names.identifier(self.name)}"

    @property
    def may_own_a_multiplier(self) -> bool:
        """Whether its knob `multiplier` can free it from sharing the core's."""
        return "multiplier" in self.knobs and "own" in self.knobs["multiplier"].values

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
    built_in = folder is None
    rows = [read_instruction(row, name, xlens, built_in=built_in) for row in table.tables("instructions")]
    verilog = _verilog_files(table, files)
    has_memory_port = _has_memory_port(files.texts[file] for file in verilog)
    unit = Unit(
        name=name,
        description=table.get("description", str, ""),
        verilog=verilog,
        files=files,
        instructions=tuple(rows if built_in else map(without_false_claims, rows)),
        knobs=read_knobs(table.table("knobs")),
        stateful=table.get("stateful", bool, False) or has_memory_port,
        folder=folder,
        include_dirs=_include_dirs(table, files),
        reaches_memory=has_memory_port,
    )
    table.close()
    if not unit.xlens:
        raise table.error("instructions", "a unit needs at least one instruction at XLEN 32 or 64; add one")
    return unit


def _verilog_files(table: TomlTable, files: Files) -> tuple[str, ...]:
    listed = [posixpath.normpath(name) for name in table.items("verilog", str)]
    if not listed:
        raise table.error(
            "verilog", "name the unit's Verilog file, or a list of them, under the key 'verilog'"
        )
    return tuple(names.choose(name, files.texts, "file", table.place("verilog")) for name in listed)


def _include_dirs(table: TomlTable, files: Files) -> tuple[str, ...]:
    subfolders = {str(folder) for name in files.texts for folder in PurePosixPath(name).parents}
    listed = map(posixpath.normpath, table.items("include_dirs", str))
    return tuple(names.choose(name, subfolders, "subfolder", table.place("include_dirs")) for name in listed)


def _has_memory_port(verilog: Iterable[str]) -> bool:
    """Code is compiled before any tool reads the unit's ports, so the Verilog's words have to tell."""
    return any(re.search(r"\bmem_valid\b", _COMMENT.sub(" ", text)) for text in verilog)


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
