"""The structure of look-up tables."""

from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from dse.rewrite.algebra.words import rotated

Entries = tuple[int, ...]


class Factor(NamedTuple):
    low: int  # the lowest bit of the index that it reads
    entries: Entries


class Lowered(NamedTuple):
    """A table as a person would write it, with its entries in the lowest bits."""

    entries: Entries
    shift: int  # rotating them left by this much gives the table


@lru_cache(1 << 12)
def factors(table: Entries) -> tuple[Factor, ...]:
    """Tables on fields of the index whose XOR is this one, as when code joins two S-boxes for speed."""
    for bits in range(1, len(table).bit_length() - 1):
        size, first = 1 << bits, table[0]
        if all(entry == table[i % size] ^ table[i - i % size] ^ first for i, entry in enumerate(table)):
            varying = reduce(or_, (entry ^ first for entry in table[:size]))
            rest = factors(tuple(entry ^ first & varying for entry in table[::size]))
            lowest = Factor(0, tuple(entry & varying for entry in table[:size]))
            return lowest, *(Factor(low + bits, entries) for low, entries in rest)
    return (Factor(0, table),)


@lru_cache(1 << 12)
def lowered(table: Entries, xlen: int) -> Lowered:
    support = reduce(or_, table)
    shift = min(range(xlen), key=lambda amount: rotated(support, amount, xlen).bit_length())
    if rotated(support, shift, xlen).bit_length() > xlen // 2:  # its bits are scattered
        shift = 0
    return Lowered(tuple(rotated(entry, shift, xlen) for entry in table), shift)
