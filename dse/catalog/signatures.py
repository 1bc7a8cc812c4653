"""Constants by which a kernel's algorithm can be recognized in other people's code."""

import re
from dataclasses import dataclass

from dse.catalog.reading import TomlTable

WIDTHS = (1, 2, 4, 8)


@dataclass(frozen=True)
class TableSignature:
    name: str  # such as `the S-box`
    width: int  # of each number, in bytes
    numbers: tuple[int, ...]  # that follow each other in a table


@dataclass(frozen=True)
class RotationSignature:
    name: str
    amounts: frozenset[int]  # by which a round rotates 32-bit words to the left


Signature = TableSignature | RotationSignature


def read_signatures(table: TomlTable) -> tuple[Signature, ...]:
    return tuple(_read_signature(table, name) for name in table)


def _read_signature(table: TomlTable, name: str) -> Signature:
    """A text has a table's numbers in hexadecimal, and a list has rotations."""
    if isinstance(table.get(name, object), list):
        return RotationSignature(name, frozenset(table.items(name, int)))
    words = table.get(name, str).split()
    width = len(words[0]) // 2 if words else 0
    if width not in WIDTHS or not all(re.fullmatch(rf"[0-9a-fA-F]{{{2 * width}}}", word) for word in words):
        raise table.error(name, 'write numbers that all have 2, 4, 8 or 16 hex digits, as in "63 7c 77 7b"')
    return TableSignature(name, width, tuple(int(word, 16) for word in words))
