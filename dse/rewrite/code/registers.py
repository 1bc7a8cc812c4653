"""Register names, and sets of registers as bit masks."""

from collections.abc import Iterable

NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
)
NUMBERS = {name: n for n, name in enumerate(NAMES)} | {f"x{n}": n for n in range(32)} | {"fp": 8}


def mask_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


def members(mask: int) -> list[int]:
    return [number for number in range(32) if mask >> number & 1]


def _named(*prefixes: str) -> int:
    return mask_of(number for number, name in enumerate(NAMES) if name.startswith(prefixes))


ALL = (1 << 32) - 1
RESERVED = _named("zero", "sp", "gp", "tp")
ARGUMENTS = _named("a")
CALLER_SAVED = _named("ra", "a", "t") & ~RESERVED
SEEN_BY_CALLER = _named("a0", "a1", "s") | RESERVED
