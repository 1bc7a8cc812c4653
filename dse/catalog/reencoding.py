"""New encodings for a port that passes on only funct7, funct3 and the values of two registers, as CFU does.

An instruction that has such a form keeps its encoding. Any other gets function numbers that are still free,
one for each value of its immediates. One that finds no room, or reads a third register, stays as it is.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dse.catalog.instructions import REGISTER_POSITIONS, Instruction, parse_encoding

FUNCTION_BITS = 10  # a function number is funct3 and then funct7
FUNCT7_BITS = 7
FUNCTION_FIELDS = 0xFE007000


def fits(row: Instruction, opcode: int) -> bool:
    in_the_function = all(not field.mask & ~FUNCTION_FIELDS for field in row.immediates)
    return row.match & ~FUNCTION_FIELDS == opcode and in_the_function and not row.third_source


def reencode(rows: Sequence[Instruction], opcode: int) -> list[Instruction]:
    """The built-in instructions are placed first, so that no user's unit can move them."""
    taken: set[int] = set()
    placed: dict[str, Instruction] = {}
    generals = [row for row in rows if row.within is None]
    for row in sorted(
        generals, key=lambda row: (not row.built_in, not fits(row, opcode), -_immediate_bits(row))
    ):
        if not fits(row, opcode) or taken & set(_numbers(row)):
            row = _moved(row, opcode, taken) or row
        if fits(row, opcode):
            taken.update(_numbers(row))
        placed[row.name] = row
    declared = {row.name: row for row in generals}
    return [
        _following(row, declared[row.within], placed[row.within])
        if row.within in placed
        else placed.get(row.name, row)
        for row in rows
    ]


def _immediate_bits(row: Instruction) -> int:
    return sum(field.width for field in row.immediates)


def _numbers(row: Instruction) -> Iterator[int]:
    """The function numbers of an instruction that fits."""
    words = [row.match]
    for field in row.immediates:
        words = [word | value << field.low for word in words for value in range(1 << field.width)]
    return ((word >> 12 & 7) << FUNCT7_BITS | word >> 25 for word in words)


def _moved(row: Instruction, opcode: int, taken: set[int]) -> Instruction | None:
    width = _immediate_bits(row)
    if width > FUNCT7_BITS or row.third_source:
        return None
    starts = list(range(0, 1 << FUNCTION_BITS, 1 << width))
    # A user's instruction starts where its name says, so that other units seldom move it.
    first = 0 if row.built_in else zlib.crc32(row.name.encode()) % len(starts)
    for start in starts[first:] + starts[:first]:
        if taken.isdisjoint(range(start, start + (1 << width))):
            digits = f"{start:0{FUNCTION_BITS}b}"
            funct7 = [digits[3 : FUNCTION_BITS - width], *(f"{f.name}:{f.width}" for f in row.immediates)]
            rd, rs1, rs2 = (name if name in row.registers else "00000" for name in ("rd", "rs1", "rs2"))
            return _encoded(row, [*funct7, rs2, rs1, digits[:3], rd, f"{opcode:07b}"])
    return None


def _following(special: Instruction, declared: Instruction, general: Instruction) -> Instruction:
    """A special case of an instruction that has moved is that instruction with its immediates fixed."""
    if not general.is_reencoded or special.immediates:
        return special
    values = {field.name: field.of(special.match) for field in declared.fields}
    word, tokens = general.encode(**values), []
    digits, registers = (
        f"{word:032b}",
        {32 - 5 - REGISTER_POSITIONS[name]: name for name in special.registers},
    )
    for start, end in ((0, 7), (7, 12), (12, 17), (17, 20), (20, 25), (25, 32)):
        tokens.append(registers.get(start, digits[start:end]))
    return _encoded(special, tokens)


def _encoded(row: Instruction, tokens: Iterable[str]) -> Instruction:
    encoding = " ".join(filter(None, tokens))
    match, fields = parse_encoding(encoding, row.place)
    limits = {field.name: field.at_most for field in row.fields}
    fields = tuple(replace(field, at_most=limits[field.name]) for field in fields)
    return replace(row, encoding=encoding, match=match, fields=fields, is_reencoded=True)
