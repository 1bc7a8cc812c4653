"""What a linked program holds."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from dse.errors import InputError
from dse.inputs import MIB, read_at_most

MAX_ELF_BYTES = 256 * MIB


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int
    is_function: bool


@dataclass(frozen=True)
class Section:
    name: str
    address: int
    size: int
    data: bytes  # empty for zero-filled memory
    is_code: bool
    is_writable: bool


@dataclass(frozen=True)
class Span:
    """A stretch of a code section that the source gave all as instructions, or all as data."""

    address: int
    data: bytes
    is_data: bool

    def words(self) -> Iterator[tuple[int, int]]:
        """Read as instructions, the address and word of each; a compressed one has 16 bits."""
        offset = 0
        while offset < len(self.data):
            length = 4 if self.data[offset] & 3 == 3 else 2
            yield self.address + offset, int.from_bytes(self.data[offset : offset + length], "little")
            offset += length


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_at_most(path, MAX_ELF_BYTES, "strip its debugging information")
        if not data.startswith(b"\x7fELF"):
            raise InputError(f"{path}: not an ELF file; give a linked RISC-V program")
        with self._parsing():
            self._file = ELFFile(io.BytesIO(data))
            self._sections = list(self._file.iter_sections())

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # on a damaged file, pyelftools raises errors of many kinds
            raise InputError(
                f"{self.path}: the ELF file is damaged ({error}); link or copy it again"
            ) from None

    @property
    def xlen(self) -> int:
        return self._file.elfclass

    @property
    def is_riscv_program(self) -> bool:
        return bool(self._file["e_machine"] == "EM_RISCV" and self._file["e_type"] == "ET_EXEC")

    @property
    def entry(self) -> int:
        return int(self._file["e_entry"])

    @cached_property
    def sections(self) -> list[Section]:
        """Those that take up memory."""
        with self._parsing():
            return [
                Section(
                    section.name,
                    section["sh_addr"],
                    section["sh_size"],
                    b"" if section["sh_type"] == "SHT_NOBITS" else section.data(),
                    bool(section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
                    bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE),
                )
                for section in self._sections
                if section["sh_flags"] & SH_FLAGS.SHF_ALLOC
            ]

    @cached_property
    def symbols(self) -> list[Symbol]:
        tables = [section for section in self._sections if isinstance(section, SymbolTableSection)]
        with self._parsing():
            entries = [symbol for table in tables for symbol in table.iter_symbols()]
        symbols = [
            Symbol(
                symbol.name, symbol["st_value"], symbol["st_size"], symbol["st_info"]["type"] == "STT_FUNC"
            )
            for symbol in entries
            if symbol.name and symbol["st_shndx"] != "SHN_UNDEF"
        ]
        return sorted(symbols, key=lambda symbol: symbol.address)

    def address_of(self, name: str) -> int | None:
        return next((symbol.address for symbol in self.symbols if symbol.name == name), None)

    def function_at(self, address: int) -> str | None:
        around = (s for s in self.symbols if s.is_function and s.address <= address < s.address + s.size)
        return next((symbol.name for symbol in around), None)

    def spans(self) -> Iterator[Span]:
        """The code sections, cut at the assembler's mapping symbols."""
        marks = {s.address: s.name == "$d" for s in self.symbols if s.name.startswith(("$d", "$x"))}
        for section in filter(lambda section: section.is_code, self.sections):
            base, size = section.address, len(section.data)
            starts = sorted({0, *(address - base for address in marks if 0 <= address - base < size)})
            for start, end in pairwise([*starts, size]):
                yield Span(base + start, section.data[start:end], marks.get(base + start, False))

    def instructions(self) -> Iterator[tuple[int, int]]:
        """The address and word of all that could run in the code sections."""
        return (pair for span in self.spans() for pair in span.words())
