"""S-boxes that are an inversion in GF(2^8) between two affine maps, as in SEED and Camellia."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor

ByteMap = Callable[[int], int]


def multiply(a: int, b: int, polynomial: int) -> int:
    product = 0
    for bit in range(8):
        product ^= a * (b >> bit & 1)
        a = a << 1 ^ polynomial * (a >> 7)
    return product


def power(x: int, exponent: int, polynomial: int) -> int:
    result = 1
    for digit in f"{exponent:b}":
        result = multiply(result, result, polynomial)
        if digit == "1":
            result = multiply(result, x, polynomial)
    return result


def invert(x: int, polynomial: int) -> int:
    """The inverse of `x`, and 0 for 0."""
    return power(x, 254, polynomial)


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
    return affine_words([lambda x: power(x, exponent, polynomial)] * 4)
