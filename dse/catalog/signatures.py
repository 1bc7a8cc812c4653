"""Constants by which a kernel's algorithm can be recognized in other people's code."""

import re
from dataclasses import dataclass

from dse.catalog.reading import TomlTable

WIDTHS = (1, 2, 4, 8)


@dataclass(frozen=True)
class Signature:
    name: str  # such as `the S-box`
    width: int  # of each number, in bytes
    numbers: tuple[int, ...]  # that follow each other in a table


def read_signatures(table: TomlTable) -> tuple[Signature, ...]:
    """Each key of `[signatures]` names some constants, and its value has them in hexadecimal."""
    signatures = []
    for name in table:
        words = table.get(name, str).split()
        width = len(words[0]) // 2 if words else 0
        if width not in WIDTHS or not all(
            re.fullmatch(rf"[0-9a-fA-F]{{{2 * width}}}", word) for word in words
        ):
            raise table.error(
                name, 'write numbers that all have 2, 4, 8 or 16 hex digits, as in "63 7c 77 7b"'
            )
        signatures.append(Signature(name, width, tuple(int(word, 16) for word in words)))
    return tuple(signatures)
