"""Verilog that recognizes instructions, from their rows in the instruction table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dse.catalog.instructions import SOURCE_REGISTERS, Field, Instruction

BITS_DOWNWARDS = range(31, -1, -1)
R_TYPE_FIELDS = ((0, 7), (7, 12), (12, 17), (17, 20), (20, 25), (25, 32))  # as slices of a word's digits
# What the decoder answers for a word, from the highest bit down.
ANSWERS = ("hit", "writes_rd", *(f"reads_{source}" for source in SOURCE_REGISTERS))
MISS = f"{len(ANSWERS)}'b{0:0{len(ANSWERS)}}"


@dataclass(frozen=True)
class DecoderRow:
    """One line of the decoder's `casez`."""

    name: str
    pattern: str
    answer: str


def decoder_rows(instructions: Sequence[Instruction]) -> list[DecoderRow]:
    return [
        DecoderRow(row.name, _pattern(mask, match), _answer(row))
        for row in instructions
        for mask, match in _legal_words(row)
    ]


def recognize(wanted: Sequence[Instruction], among: Sequence[Instruction]) -> str:
    """An expression of `insn` that tells `wanted` from the rest of `among`.

    The decode stage has checked the whole word already, so no other word can be executing, and a few bits
    are enough.
    """
    others = [row for row in among if row not in wanted]
    terms: list[tuple[int, int]] = []
    for row in wanted:
        is_covered = any(row.mask & mask == mask and row.match & mask == match for mask, match in terms)
        if not is_covered:
            mask = _telling_bits(row, others)
            terms.append((mask, row.match & mask))
    return " | ".join(_product(mask, match) for mask, match in terms) or "1'b1"


def _legal_words(row: Instruction) -> list[tuple[int, int]]:
    """Masks and matches that cover the instruction, but not the reserved values of its immediates."""
    words = [(row.mask, row.match)]
    for field in row.immediates:
        words = [
            (mask | fixed, match | bits) for mask, match in words for fixed, bits in _legal_values(field)
        ]
    return words


def _legal_values(field: Field) -> Iterator[tuple[int, int]]:
    """Splits the values into aligned runs, one for each bit that is set in their count: 11 is 8 + 2 + 1."""
    count, start = field.highest + 1, 0
    while start < count:
        length = 1 << (count - start).bit_length() - 1
        yield field.mask & ~(length - 1 << field.low), start << field.low
        start += length


def _telling_bits(row: Instruction, others: Sequence[Instruction]) -> int:
    """Takes the bit that rules out most of the others, again and again until none is left."""
    differences = [(row.match ^ other.match) & row.mask & other.mask for other in others]
    mask = 0
    while differences:
        bit = max(range(32), key=lambda bit: sum(difference >> bit & 1 for difference in differences))
        mask |= 1 << bit
        differences = [difference for difference in differences if not difference >> bit & 1]
    return mask


def _product(mask: int, match: int) -> str:
    tested = [bit for bit in BITS_DOWNWARDS if mask >> bit & 1]
    return " & ".join(f"insn[{bit}]" if match >> bit & 1 else f"~insn[{bit}]" for bit in tested)


def _pattern(mask: int, match: int) -> str:
    digits = "".join(str(match >> bit & 1) if mask >> bit & 1 else "?" for bit in BITS_DOWNWARDS)
    return "32'b" + "_".join(digits[start:end] for start, end in R_TYPE_FIELDS)


def _answer(row: Instruction) -> str:
    flags = [True, row.writes_rd, *(source in row.sources for source in SOURCE_REGISTERS)]
    return f"{len(flags)}'b" + "".join(str(int(flag)) for flag in flags)
