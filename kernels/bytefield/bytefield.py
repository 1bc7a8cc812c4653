"""S-boxes that are an inversion in GF(2^8) between two affine maps, as in SEED and Camellia.

A kernel that borrows this folder borrows `field` too.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor

from . import gf

ByteMap = Callable[[int], int]


def linear(columns: Sequence[int], x: int) -> int:
    """A matrix times `x`. Column i is the image of bit i."""
    return reduce(xor, (column * (x >> bit & 1) for bit, column in enumerate(columns)))


def word(lanes: Sequence[int]) -> int:
    """Four bytes, the lowest first, as one word."""
    return int.from_bytes(bytes(lanes), "little")


def affine_words(lanes: Sequence[ByteMap]) -> list[int]:
    """One affine map per byte of a word, the lowest first: the eight columns, then the constant."""
    columns = [word([lane(1 << bit) ^ lane(0) for lane in lanes]) for bit in range(8)]
    return [*columns, word([lane(0) for lane in lanes])]


def power_words(exponent: int, polynomial: int) -> list[int]:
    """The same for raising every byte to a power of two, which is linear."""
    return affine_words([lambda x: gf.field(polynomial).power(x, exponent)] * 4)
