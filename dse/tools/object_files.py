"""The global symbols of object files, their renaming, and where a link has put each of their sections."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from dse.tools.cache import cached
from dse.tools.runner import run, write_files
from dse.tools.toolchain import Stage, Toolchain

# An input section in the GNU linker's map. A long name has a line to itself.
_PLACED_SECTION = re.compile(r"^ ([^\s*]\S*)\s+0x([0-9a-f]+) +0x([0-9a-f]+) (\S.*)$", re.MULTILINE)
_START_OF_PLACES = "Linker script and memory map"


@dataclass(frozen=True)
class GlobalSymbols:
    defined: frozenset[str]
    undefined: frozenset[str]
    weak: frozenset[str]  # among the defined ones, as are the next
    common: frozenset[str]  # variables that the linker joins with any other of the same name
    has_state: bool  # the file has writable memory, under whichever names


@dataclass(frozen=True)
class PlacedSection:
    file: str  # an object's path, or `ARCHIVE(MEMBER)`
    name: str
    address: int
    size: int


@lru_cache(maxsize=4096)
def global_symbols(path: Path) -> GlobalSymbols:
    """`path` is an object file or a program in the cache, where a path's content never changes."""
    with path.open("rb") as stream:
        sections = list(ELFFile(stream).iter_sections())
        symbols = [
            table.get_symbol(index)
            for table in sections
            if isinstance(table, SymbolTableSection)
            for index in range(table["sh_info"], table.num_symbols())  # the local symbols come first
        ]
    undefined = frozenset(symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF")
    common = frozenset(symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_COMMON")
    weak = frozenset(symbol.name for symbol in symbols if symbol["st_info"]["bind"] == "STB_WEAK")
    is_writable = any(section["sh_flags"] & SH_FLAGS.SHF_WRITE and section["sh_size"] for section in sections)
    defined = frozenset(symbol.name for symbol in symbols) - undefined
    return GlobalSymbols(defined, undefined, weak & defined, common, has_state=is_writable or bool(common))


def rename_symbols(toolchain: Toolchain, path: Path, renaming: Mapping[str, str]) -> Path:
    """Returns a copy of a cached object file in which the symbols have their new names, and nothing else."""
    if not renaming:
        return path

    def build(folder: Path) -> list[str]:
        write_files(folder, {"names": "".join(f"{old} {new}\n" for old, new in renaming.items())})
        run([toolchain.program("objcopy"), "--redefine-syms=names", path, "out.o"], folder)
        return ["out.o"]

    inputs = ["rename", path.parent.name, dict(renaming), toolchain.versions(Stage.ASSEMBLE)]
    return cached("assemble", inputs, build) / "out.o"


def placed_sections(linker_map: str) -> list[PlacedSection]:
    rows = _PLACED_SECTION.findall(linker_map.partition(_START_OF_PLACES)[2])
    return [PlacedSection(file, name, int(start, 16), int(size, 16)) for name, start, size, file in rows]
