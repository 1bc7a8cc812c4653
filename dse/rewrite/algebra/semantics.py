"""What each instruction computes, as a formula over the primitive operations."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import MEMO, apply, index_values, tabulated
from dse.rewrite.algebra.words import Word, ones


class Address(NamedTuple):
    symbol: str


@dataclass(frozen=True, eq=False)
class Lookup:
    """A function of a few bits, such as an S-box."""

    entry: Callable[[int], int]
    index: "Formula"


SOURCES = "abc"  # in a formula, the registers that the instruction reads, in order
# A formula is a source, a constant, an address, a look-up, or a primitive operation with its operands.
Formula: TypeAlias = "str | int | Address | Lookup | tuple[str, *tuple[Formula, ...]]"

PRIMITIVES = ("add", "sub", "and", "or", "xor", "sll", "srl", "sra", "ror", "slt", "sltu")
WITH_IMMEDIATE = {f"{op}i": op for op in PRIMITIVES if op not in ("sub", "sltu")} | {"sltiu": "sltu"}
ON_LOW_WORDS = ("add", "sub", "sll", "srl", "sra", "ror", "rol", "neg")


@lru_cache(MEMO)
def evaluated(formula: Formula, sources: tuple[Word, ...], xlen: int) -> Word:
    if isinstance(formula, str):
        return sources[SOURCES.index(formula)]
    if isinstance(formula, int):
        return words.constant(formula, xlen)
    if isinstance(formula, Address):
        return words.symbol(formula.symbol, xlen)
    if isinstance(formula, Lookup):
        index = evaluated(formula.index, sources, xlen)
        if (values := index_values(index)) is None:
            raise ValueError("the index has too many unknown bits for a table")
        return tabulated(index, [formula.entry(value) & ones(xlen) for value in values])
    return apply(formula[0], *(evaluated(operand, sources, xlen) for operand in formula[1:]))


@lru_cache(MEMO)
def formula_of(mnemonic: str, registers: int, numbers: tuple[int, ...], xlen: int) -> "Formula | None":
    """The formula of an instruction that reads so many registers and has these immediates, if we know it."""
    operands: list[Formula] = [*SOURCES[:registers], *numbers]
    stem = mnemonic.removesuffix("w")
    op = WITH_IMMEDIATE.get(stem, stem)
    if stem != mnemonic and op in ON_LOW_WORDS and xlen == 64:
        return _on_low_words(op, operands)
    if len(operands) == 2 and (op := WITH_IMMEDIATE.get(mnemonic, mnemonic)) in PRIMITIVES:
        return (op, operands[0], operands[1])
    define = _definitions(xlen).get((mnemonic, registers, len(numbers)))
    return define(*numbers) if define else None


def extended(formula: Formula, width: int, xlen: int) -> Formula:
    """The low bits, sign-extended."""
    return formula if width == xlen else ("sra", ("sll", formula, xlen - width), xlen - width)


def _on_low_words(op: str, operands: list[Formula]) -> "Formula | None":
    if op == "neg":
        op, operands = "sub", [0, *operands]
    if len(operands) != 2:
        return None
    a, b = operands
    if op == "rol":
        op, b = "ror", ("sub", 0, b)
    low: Formula = ("and", a, ones(32))
    sources: dict[str, Formula] = {"srl": low, "sra": extended(a, 32, 64), "ror": ("or", low, ("sll", a, 32))}
    return extended((op, sources.get(op, a), b if op in ("add", "sub") else ("and", b, 31)), 32, 64)


def exchanged(formula: Formula, lower: Iterable[int], distance: int) -> Formula:
    """Each of the bits `lower` exchanged with the one `distance` above it."""
    mask = sum(1 << bit for bit in lower)
    moved = ("or", ("and", ("srl", formula, distance), mask), ("sll", ("and", formula, mask), distance))
    return ("or", moved, ("and", formula, ~(mask | mask << distance)))


def _reversed(control: int, xlen: int) -> Formula:
    formula: Formula = "a"
    for step in (1, 2, 4, 8, 16, 32):
        if control & step:
            formula = exchanged(formula, (bit for bit in range(xlen) if not bit & step), step)
    return formula


def _shuffled(control: int, steps: Iterable[int]) -> Formula:
    formula: Formula = "a"
    for step in steps:
        if control & step:
            formula = exchanged(formula, (bit for bit in range(32) if bit & 3 * step == step), step)
    return formula


def _packed(width: int) -> Formula:
    return ("or", ("and", "a", ones(width)), ("sll", ("and", "b", ones(width)), width))


@cache
def _definitions(xlen: int) -> dict[tuple[str, int, int], Callable[..., Formula]]:
    """Makes formulas from immediates. The keys are the mnemonic and the numbers of sources and immediates."""
    return {
        ("li", 0, 1): lambda value: value,
        ("lui", 0, 1): lambda value: extended(value << 12, 32, xlen),
        ("mv", 1, 0): lambda: "a",
        ("not", 1, 0): lambda: ("xor", "a", -1),
        ("neg", 1, 0): lambda: ("sub", 0, "a"),
        ("seqz", 1, 0): lambda: ("sltu", "a", 1),
        ("snez", 1, 0): lambda: ("sltu", 0, "a"),
        ("sltz", 1, 0): lambda: ("slt", "a", 0),
        ("sgtz", 1, 0): lambda: ("slt", 0, "a"),
        ("sgt", 2, 0): lambda: ("slt", "b", "a"),
        ("sgtu", 2, 0): lambda: ("sltu", "b", "a"),
        ("sext.b", 1, 0): lambda: extended("a", 8, xlen),
        ("sext.h", 1, 0): lambda: extended("a", 16, xlen),
        ("sext.w", 1, 0): lambda: extended("a", 32, xlen),
        ("zext.b", 1, 0): lambda: ("and", "a", ones(8)),
        ("zext.h", 1, 0): lambda: ("and", "a", ones(16)),
        ("zext.w", 1, 0): lambda: ("and", "a", ones(32)),
        ("andn", 2, 0): lambda: ("and", "a", ("xor", "b", -1)),
        ("orn", 2, 0): lambda: ("or", "a", ("xor", "b", -1)),
        ("xnor", 2, 0): lambda: ("xor", "a", ("xor", "b", -1)),
        ("rol", 2, 0): lambda: ("ror", "a", ("sub", 0, "b")),
        ("pack", 2, 0): lambda: _packed(xlen // 2),
        ("packh", 2, 0): lambda: _packed(8),
        ("packw", 2, 0): lambda: extended(_packed(16), 32, xlen),
        ("rev8", 1, 0): lambda: _reversed(xlen - 8, xlen),
        ("brev8", 1, 0): lambda: _reversed(7, xlen),
        ("grevi", 1, 1): lambda control: _reversed(control, xlen),
        ("zip", 1, 0): lambda: _shuffled(15, (8, 4, 2, 1)),
        ("unzip", 1, 0): lambda: _shuffled(15, (1, 2, 4, 8)),
        ("shfli", 1, 1): lambda control: _shuffled(control, (8, 4, 2, 1)),
        ("unshfli", 1, 1): lambda control: _shuffled(control, (1, 2, 4, 8)),
        ("sh1add", 2, 0): lambda: ("add", ("sll", "a", 1), "b"),
        ("sh2add", 2, 0): lambda: ("add", ("sll", "a", 2), "b"),
        ("sh3add", 2, 0): lambda: ("add", ("sll", "a", 3), "b"),
        ("sboxaddr", 2, 2): lambda byte, scale: (
            "add",
            ("sll", ("and", ("srl", "a", 8 * byte), 0xFF), min(scale, 2)),
            "b",
        ),
    }
