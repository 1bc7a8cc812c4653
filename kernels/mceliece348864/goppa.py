"""The parameters of mceliece348864."""

from . import gf

MODULUS = 0x1009
FIELD = gf.field(MODULUS)
LENGTH = 3488
WEIGHT = 64
CHECKS = FIELD.degree * WEIGHT


def element_at(index: int) -> int:
    """The element at this place in field order: the index with its digits reversed."""
    return int(f"{index:0{FIELD.degree}b}"[::-1], 2)
