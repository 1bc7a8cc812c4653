"""One row of the instruction table: its encoding, and everything that follows from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from dse import names
from dse.catalog.core_encodings import core_clash
from dse.catalog.reading import TomlTable
from dse.errors import InputError, InstructionClash

REGISTER_POSITIONS = {"rd": 7, "rs1": 15, "rs2": 20, "rs3": 27}
IMMEDIATE_BITS = 0xFFF07000  # bits 31:20 and 14:12
XLENS = (32, 64)


@dataclass(frozen=True)
class Field:
    name: str
    low: int
    width: int
    at_most: int | None = None  # higher values are reserved

    @property
    def highest(self) -> int:
        return (1 << self.width) - 1 if self.at_most is None else self.at_most

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.low

    def of(self, word: int) -> int:
        return (word & self.mask) >> self.low


@dataclass(frozen=True)
class Instruction:
    name: str
    unit: str
    group: str
    encoding: str
    does: str
    match: int
    fields: tuple[Field, ...]
    xlens: tuple[int, ...]
    status: str
    extensions: tuple[str, ...] = ()
    within: str | None = None
    reads_rd: bool = False  # the old value of rd is its third source
    place: str = ""
    built_in: bool = True  # rather than of a user's unit
    is_reencoded: bool = False  # for a core's port that cannot take the declared encoding

    @property
    def is_known_to_the_assembler(self) -> bool:
        return self.built_in and self.status == "ratified" and not self.is_reencoded

    @property
    def standing(self) -> str:
        """Its status, as users are told it. With another encoding, an instruction is not ratified."""
        return "custom" if self.is_reencoded else self.status

    @cached_property
    def mask(self) -> int:
        return 0xFFFFFFFF ^ sum(field.mask for field in self.fields)

    @property
    def registers(self) -> list[str]:
        return [name for name in REGISTER_POSITIONS if any(field.name == name for field in self.fields)]

    @property
    def sources(self) -> tuple[str, ...]:
        """The registers that it reads, in the order of its intrinsic's parameters."""
        named = tuple(name for name in self.registers if name != "rd")
        return (*named, "rd") if self.reads_rd else named

    @property
    def third_source(self) -> str | None:
        """The register that a unit gets as its input `rs3`."""
        return next((name for name in self.sources if name in ("rs3", "rd")), None)

    @property
    def writes_rd(self) -> bool:
        return "rd" in self.registers

    @property
    def immediates(self) -> list[Field]:
        return [field for field in self.fields if field.name not in REGISTER_POSITIONS]

    @property
    def operands(self) -> list[str]:
        return self.registers + [field.name for field in self.immediates]

    @property
    def identifier(self) -> str:
        return names.identifier(self.name)

    def matches(self, word: int) -> bool:
        return word & self.mask == self.match

    def reserved_field(self, word: int) -> Field | None:
        """The immediate, if any, that has a reserved value in a word that matches."""
        return next((field for field in self.immediates if field.of(word) > field.highest), None)

    def overlaps(self, other: "Instruction") -> bool:
        return not (self.match ^ other.match) & self.mask & other.mask

    def encode(self, **operands: int) -> int:
        return self.match | sum(operands[field.name] << field.low for field in self.fields)


def read_instruction(
    row: TomlTable, unit: str, unit_xlens: tuple[int, ...], *, built_in: bool
) -> Instruction:
    name = row.get("name", str)
    if not re.fullmatch(r"[a-z][a-z0-9_.]*", name):
        raise row.error("name", f"{name!r} cannot be a mnemonic; use small letters, digits, _ and dots")
    encoding = " ".join(row.get("encoding", str).split())
    match, fields = parse_encoding(encoding, row.place("encoding"))
    extensions = tuple(extension.lower() for extension in row.items("extensions", str))
    status = row.get("status", str, "ratified" if extensions else "custom")
    statuses = ["ratified"] if extensions else ["draft", "custom"]
    instruction = Instruction(
        name=name,
        unit=unit,
        group=row.get("group", str, name),
        encoding=encoding,
        does=row.get("does", str, ""),
        match=match,
        fields=_with_limits(fields, row.table("at_most")),
        xlens=tuple(row.items("xlen", int, list(unit_xlens))),
        status=names.choose(status, statuses, "status", row.place("status")),
        extensions=extensions,
        within=row.optional("within", str),
        reads_rd=row.get("reads_rd", bool, False),
        place=row.place(),
        built_in=built_in,
    )
    row.close()
    _check_third_source(instruction, row)
    if taken := core_clash(instruction.mask, match):
        raise row.error("encoding", f"{name} clashes with {taken} in the core; use the opcode 1111011")
    return instruction


def check_table(instructions: Iterable[Instruction]) -> None:
    """Refuses two instructions with one name or one encoding, unless one is declared within the other."""
    for first, second in combinations(instructions, 2):
        same_name = first.identifier == second.identifier
        if not (same_name or first.overlaps(second)) or not set(first.xlens) & set(second.xlens):
            continue
        if same_name:
            raise InstructionClash(
                f"{second.place}: the unit {first.unit} has {first.name} already; rename it"
            )
        if not _is_special_case(first, second) and not _is_special_case(second, first):
            raise InstructionClash(
                f"{second.place}: the encoding of {second.name} clashes with {first.name} of the unit "
                f"{first.unit} ({first.encoding}); change its funct3 or funct7"
            )


def _check_third_source(instruction: Instruction, row: TomlTable) -> None:
    name, registers = instruction.name, instruction.registers
    if "rs3" in registers and "rs2" not in registers:
        raise row.error("encoding", f"{name} has rs3 but no rs2; use rs2, which costs no further read port")
    if instruction.reads_rd and "rd" not in registers:
        raise row.error("reads_rd", f"the encoding of {name} has no rd; add it, or remove reads_rd")
    if instruction.reads_rd and "rs3" in registers:
        raise row.error("reads_rd", f"{name} would read both rs3 and rd as its third source; keep one")


def _with_limits(fields: tuple[Field, ...], limits: TomlTable) -> tuple[Field, ...]:
    limited = []
    for field in fields:
        at_most = None if field.name in REGISTER_POSITIONS else limits.optional(field.name, int)
        if at_most is not None and not 0 <= at_most <= field.highest:
            raise limits.error(field.name, f"{field.name} has {field.width} bits; write 0 to {field.highest}")
        limited.append(replace(field, at_most=at_most))
    limits.close()
    return tuple(limited)


def _is_special_case(special: Instruction, general: Instruction) -> bool:
    is_narrower = special.mask & general.mask == general.mask
    return special.within == general.name and is_narrower and special.reads_rd == general.reads_rd


def parse_encoding(encoding: str, place: str) -> tuple[int, tuple[Field, ...]]:
    match, fields, low = 0, [], 32
    for token in encoding.split():
        name, _, digits = token.partition(":")
        is_literal = not token.strip("01")
        if not (is_literal or token in REGISTER_POSITIONS or (name.isidentifier() and digits.isdecimal())):
            raise InputError(f"{place}: cannot read {token!r}; write bits, rd, rs1, rs2, rs3 or NAME:WIDTH")
        width = len(token) if is_literal else int(digits or 5)
        low -= width
        if low < 0:
            break
        if is_literal:
            match |= int(token, 2) << low
        else:
            fields.append(Field(name, low, width))
    if low != 0:
        raise InputError(f"{place}: {encoding!r} has too {'few' if low > 0 else 'many'} bits; it needs 32")
    for field in fields:
        if (position := REGISTER_POSITIONS.get(field.name, field.low)) != field.low:
            raise InputError(f"{place}: {field.name} is at bit {field.low}; move it to bit {position}")
        if field.name not in REGISTER_POSITIONS and field.mask & ~IMMEDIATE_BITS:
            raise InputError(f"{place}: move the immediate {field.name} into bits 31:20 or 14:12")
    return match, tuple(fields)
