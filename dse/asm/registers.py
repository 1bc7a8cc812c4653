"""The names and numbers of the registers, and sets of registers as bit masks."""

from collections.abc import Iterable

TEMPORARIES = tuple(f"t{index}" for index in range(7))
ARGUMENTS = tuple(f"a{index}" for index in range(8))
RESULTS = ARGUMENTS[:2]
SAVED = tuple(f"s{index}" for index in range(12))
# In the order of their numbers.
REGISTERS = (
    "zero",
    "ra",
    "sp",
    "gp",
    "tp",
    *TEMPORARIES[:3],
    *SAVED[:2],
    *ARGUMENTS,
    *SAVED[2:],
    *TEMPORARIES[3:],
)
# Every spelling that the assembler accepts.
NUMBERS = {name: n for n, name in enumerate(REGISTERS)} | {f"x{n}": n for n in range(32)} | {"fp": 8}
ZERO, RA, SP, T1 = (NUMBERS[name] for name in ("zero", "ra", "sp", "t1"))


def mask_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


def members(mask: int) -> list[int]:
    return [number for number in range(len(REGISTERS)) if mask >> number & 1]


def _mask_of_names(*names: str) -> int:
    return mask_of(NUMBERS[name] for name in names)


ALL = _mask_of_names(*REGISTERS)
RESERVED = _mask_of_names("zero", "sp", "gp", "tp")
# The standard calling convention.
SEEN_BY_CALLEE = _mask_of_names(*ARGUMENTS)
SEEN_BY_CALLER = _mask_of_names(*RESULTS, *SAVED) | RESERVED
CALLER_SAVED = _mask_of_names("ra", *ARGUMENTS, *TEMPORARIES)
SCRATCH = _mask_of_names(*ARGUMENTS[2:], *TEMPORARIES)  # they neither survive a call nor hold its result
