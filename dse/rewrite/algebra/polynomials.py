"""Each bit of a value as a polynomial over GF(2) in the bits of the inputs: its algebraic normal form.

The form is unique, so two computations agree on every input exactly when their polynomials are equal. It
shares nothing with the words and matrices by which matches are found, and so serves to prove them.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

from dse.rewrite.algebra.semantics import SOURCES, Formula, Lookup

# A monomial is a set of variables, as a bit mask. None stands for a polynomial that is too large to keep.
Polynomial = frozenset[int] | None
Bits = tuple[Polynomial, ...]  # the lowest first

ZERO: Polynomial = frozenset()
ONE: Polynomial = frozenset((0,))
MAX_PRODUCT = 1 << 12  # pairs of monomials
MAX_CARRY = 32  # monomials; a carry's doubles with each bit
MAX_INDEX_VARIABLES = 8


def constant(value: int, xlen: int) -> Bits:
    return tuple(ONE if value >> bit & 1 else ZERO for bit in range(xlen))


def variable(number: int, support: int, xlen: int) -> Bits:
    """An input, in which only the bits of `support` can be 1."""
    return tuple(
        frozenset((1 << number * xlen + bit,)) if support >> bit & 1 else ZERO for bit in range(xlen)
    )


def evaluated(formula: Formula, sources: Sequence[Bits], xlen: int) -> Bits:
    if isinstance(formula, str):
        return sources[SOURCES.index(formula)]
    if isinstance(formula, int):
        return constant(formula, xlen)
    if isinstance(formula, Lookup):
        return tabulated(formula.entry, evaluated(formula.index, sources, xlen))
    if len(formula) != 3:  # an address
        return (None,) * xlen
    op, a, b = formula[0], evaluated(formula[1], sources, xlen), evaluated(formula[2], sources, xlen)
    if op in _BITWISE:
        return tuple(map(_BITWISE[op], a, b))
    if op in ("add", "sub"):
        return _sum(a, b, ZERO) if op == "add" else _sum(a, tuple(_xor(bit, ONE) for bit in b), ONE)
    return _shifted(op, a, b) if op in ("sll", "srl", "sra", "ror") else (None,) * xlen


def tabulated(entry: Callable[[int], int | None], index: Bits) -> Bits:
    """Asks for the entry at every value that the index can have. None stands for no such entry."""
    unknown = (None,) * len(index)
    known = [bit for bit in index if bit is not None]
    variables = 0
    for bit in known:
        for monomial in bit:
            variables |= monomial
    if len(known) < len(index) or variables.bit_count() > MAX_INDEX_VARIABLES:
        return unknown
    assignments = [0]
    for place in range(variables.bit_length()):
        if variables >> place & 1:
            assignments += [assignment | 1 << place for assignment in assignments]
    # One transform turns the index's coefficients into its values, and the entries into coefficients.
    coefficients = dict.fromkeys(assignments, 0)
    for place, bit in enumerate(known):
        for monomial in bit:
            coefficients[monomial] |= 1 << place
    entries = [
        found for value in _moebius(tuple(coefficients.values())) if (found := entry(value)) is not None
    ]
    if len(entries) < len(assignments):
        return unknown
    return _polynomials(tuple(assignments), tuple(entries), len(index))


@lru_cache(256)
def _polynomials(assignments: tuple[int, ...], entries: tuple[int, ...], xlen: int) -> Bits:
    pairs = list(zip(assignments, _moebius(entries), strict=True))
    return tuple(frozenset(monomial for monomial, word in pairs if word >> bit & 1) for bit in range(xlen))


@lru_cache(256)
def _moebius(values: tuple[int, ...]) -> tuple[int, ...]:
    """Turns a truth table into coefficients, and back."""
    result = list(values)
    for level in range(len(values).bit_length() - 1):
        for place in range(len(values)):
            if place >> level & 1:
                result[place] ^= result[place ^ 1 << level]
    return tuple(result)


def _xor(a: Polynomial, b: Polynomial) -> Polynomial:
    if a is None or b is None:
        return None
    return a ^ b if a and b else a or b


def _and(a: Polynomial, b: Polynomial) -> Polynomial:
    if ZERO in (a, b):
        return ZERO
    if ONE in (a, b):
        return b if a == ONE else a
    if a is None or b is None or len(a) * len(b) > MAX_PRODUCT:
        return None
    product: set[int] = set()
    for first in a:
        for second in b:
            product ^= {first | second}
    return frozenset(product)


def _or(a: Polynomial, b: Polynomial) -> Polynomial:
    return _xor(_xor(a, b), _and(a, b))


_BITWISE = {"xor": _xor, "and": _and, "or": _or}


def _sum(a: Bits, b: Bits, carry: Polynomial) -> Bits:
    bits = []
    for first, second in zip(a, b, strict=True):
        either = _xor(first, second)
        bits.append(_xor(either, carry))
        carry = _xor(_and(first, second), _and(either, carry))
        if carry is not None and len(carry) > MAX_CARRY:
            carry = None
    return tuple(bits)


def _shifted(op: str, value: Bits, amount: Bits) -> Bits:
    """A barrel shifter, with a stage for each bit of the amount."""
    xlen = len(value)
    for stage, bit in enumerate(amount[: xlen.bit_length() - 1]):
        if bit == ZERO:
            continue
        count = 1 << stage
        if op == "sll":
            moved = (ZERO,) * count + value[:-count]
        else:
            entering = {"srl": (ZERO,) * count, "sra": (value[-1],) * count, "ror": value[:count]}
            moved = value[count:] + entering[op]
        if bit != ONE:
            moved = tuple(_xor(old, _and(bit, _xor(old, new))) for old, new in zip(value, moved, strict=True))
        value = moved
    return value
