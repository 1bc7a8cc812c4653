"""Register numbers, and sets of registers as bit masks."""

from collections.abc import Iterable

from dse.render.listing import REGISTERS

NUMBERS = {name: n for n, name in enumerate(REGISTERS)} | {f"x{n}": n for n in range(32)} | {"fp": 8}


def mask_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


def members(mask: int) -> list[int]:
    return [number for number in range(32) if mask >> number & 1]


def _named(*prefixes: str) -> int:
    return mask_of(number for number, name in enumerate(REGISTERS) if name.startswith(prefixes))


ALL = (1 << 32) - 1
RESERVED = _named("zero", "sp", "gp", "tp")
ARGUMENTS = _named("a")
CALLER_SAVED = _named("ra", "a", "t") & ~RESERVED
SEEN_BY_CALLER = _named("a0", "a1", "s") | RESERVED
