"""Verilog that recognizes instructions, from their rows in the instruction table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dse.catalog.instructions import Field, Instruction

BITS_DOWNWARDS = range(31, -1, -1)
R_TYPE_FIELDS = ((0, 7), (7, 12), (12, 17), (17, 20), (20, 25), (25, 32))  # as slices of a word's digits


@dataclass(frozen=True)
class DecoderRow:
    """One line of the decoder's `casez`."""

    name: str
    pattern: str
    answer: str


def decoder_answers(instructions: Sequence[Instruction]) -> list[str]:
    """What the decoder says of a word, from the highest bit down."""
    answers = ["hit", "writes_rd", "reads_rs1", "reads_rs2"]
    return [*answers, "reads_rs3"] if any(row.third_source for row in instructions) else answers


def decoder_rows(instructions: Sequence[Instruction]) -> list[DecoderRow]:
    answers = decoder_answers(instructions)
    return [
        DecoderRow(row.name, _pattern(mask, match), _answer(row, answers))
        for row in instructions
        for mask, match in _legal_words(row)
    ]


def third_source_number(instructions: Sequence[Instruction]) -> str:
    """An expression of `decode`: the number of the third source register, for a word that has one."""
    readers = [row for row in instructions if row.third_source]
    of_rd = [row for row in readers if row.reads_rd]
    rs3, rd = "decode[31:27]", "decode[11:7]"
    if not of_rd:
        return rs3
    return rd if of_rd == readers else f"{recognize(of_rd, readers, 'decode')} ? {rd} : {rs3}"


def recognize(wanted: Sequence[Instruction], among: Sequence[Instruction], word: str = "insn") -> str:
    """An expression of the signal `word` that tells `wanted` from the rest of `among`.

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
    return " | ".join(_product(word, mask, match) for mask, match in terms) or "1'b1"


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


def _product(word: str, mask: int, match: int) -> str:
    tested = [bit for bit in BITS_DOWNWARDS if mask >> bit & 1]
    return " & ".join(f"{word}[{bit}]" if match >> bit & 1 else f"~{word}[{bit}]" for bit in tested)


def _pattern(mask: int, match: int) -> str:
    digits = "".join(str(match >> bit & 1) if mask >> bit & 1 else "?" for bit in BITS_DOWNWARDS)
    return "32'b" + "_".join(digits[start:end] for start, end in R_TYPE_FIELDS)


def _answer(row: Instruction, answers: Sequence[str]) -> str:
    flags = {
        "hit": True,
        "writes_rd": row.writes_rd,
        "reads_rs1": "rs1" in row.sources,
        "reads_rs2": "rs2" in row.sources,
        "reads_rs3": row.third_source is not None,
    }
    return f"{len(answers)}'b" + "".join(str(int(flags[name])) for name in answers)
