"""The constants and tables of a Reed-Solomon code of 255 bytes."""

from collections.abc import Sequence

from . import gf

LENGTH = 255
MODULUS = 0x11D
FIELD = gf.field(MODULUS)


def roots(count: int) -> list[int]:
    return FIELD.powers[1 : count + 1]


def generator(parity_bytes: int) -> list[int]:
    """Without its leading 1."""
    return FIELD.with_roots(roots(parity_bytes))[1:]


def multiples(constants: Sequence[int], tables: str) -> list[int]:
    """The constants times each byte, or each low and then each high nibble. Four products fill a word."""
    indices = range(256) if tables == "byte" else [*range(16), *range(0, 256, 16)]
    products = bytes(FIELD.times(index, constant) for index in indices for constant in constants)
    return [int.from_bytes(products[start : start + 4], "little") for start in range(0, len(products), 4)]


def search_steps(term: int) -> list[int]:
    """What the locator's term of this degree is multiplied by over the next four places."""
    return [FIELD.powers[term * places] for places in (1, 2, 3, 4)]
