"""The tables and constants of SM4 (GB/T 32907-2016), from their definitions."""

from functools import reduce
from operator import xor

from . import gf

FK = [0xA3B1BAC6, 0x56AA3350, 0x677D9197, 0xB27022DC]
CK = [int.from_bytes(bytes(7 * (4 * i + j) % 256 for j in range(4)), "big") for i in range(32)]

# The linear maps L and L' are the xor of a word and of these left rotations of it.
ROTATIONS = {"data": (2, 10, 18, 24), "key": (13, 23)}


def swapped(words: list[int]) -> list[int]:
    """The words as a little-endian processor loads them."""
    return [int.from_bytes(word.to_bytes(4, "big"), "little") for word in words]


def merged_tables(which: str, count: int) -> list[int]:
    """The linear map of the S-box's output at each of a word's first `count` bytes, little-endian."""
    words = [value << 24 - 8 * byte for byte in range(count) for value in SBOX]
    return swapped([_linear(word, ROTATIONS[which], 32) for word in words])


def _linear(value: int, rotations: tuple[int, ...], bits: int) -> int:
    return reduce(xor, (value << n | value >> bits - n for n in rotations), value) % 2**bits


def _sbox() -> list[int]:
    """An inversion modulo 0x1F5 between two equal affine maps (Liu et al., ACISP 2007)."""

    def affine(byte: int) -> int:
        return _linear(byte, (1, 3, 6, 7), 8) ^ 0xD3

    return [affine(gf.field(0x1F5).inverses[affine(byte)]) for byte in range(256)]


SBOX = _sbox()
