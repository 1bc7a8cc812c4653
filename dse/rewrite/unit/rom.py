"""Tables as logic. Only linearly independent output bits are stored; the others are XORs of those."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from dse.rewrite.algebra.tables import Entries
from dse.rewrite.algebra.words import ones


@dataclass(frozen=True)
class Rom:
    index_bits: int
    stored: list[int]  # columns: bit i of each is its value at index i
    # Each other column, and the stored ones whose XOR it is; -1 is a constant 1.
    derived: dict[int, list[int]]
    layouts: dict[Entries, list[int]]  # the column of each bit of each table


@lru_cache(1 << 10)
def factored(tables: tuple[Entries, ...]) -> Rom:
    size = max(map(len, tables))
    layouts = {table: _columns(table, size) for table in tables}
    counts = Counter(column for columns in layouts.values() for column in columns if column)
    stored: list[int] = []
    derived: dict[int, list[int]] = {}
    reduced = {size: (ones(size), {-1})}  # by its highest bit: a sum of stored columns, and which
    for column, _ in counts.most_common():
        rest, parts = column, set[int]()
        while rest.bit_length() in reduced:
            other, its_parts = reduced[rest.bit_length()]
            rest, parts = rest ^ other, parts ^ its_parts
        if rest:
            reduced[rest.bit_length()] = rest, parts | {len(stored)}
            stored.append(column)
        else:
            derived[column] = sorted(parts, reverse=True)
    return Rom(size.bit_length() - 1, stored, derived, layouts)


@lru_cache(1 << 10)
def _columns(table: Entries, size: int) -> list[int]:
    entries = table * (size // len(table))
    return [
        sum((entry >> bit & 1) << index for index, entry in enumerate(entries))
        for bit in range(max(table).bit_length())
    ]
