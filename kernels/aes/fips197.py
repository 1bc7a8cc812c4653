"""The tables of AES, from their definitions in FIPS 197. A column is a word with row 0 in its lowest byte."""

from functools import cache

from . import gf

MODULUS = 0x11B
FIELD = gf.field(MODULUS)
SBOX_CONSTANT = 0x63


def _affine(byte: int) -> int:
    spread = byte ^ byte << 1 ^ byte << 2 ^ byte << 3 ^ byte << 4
    return (spread ^ spread >> 8) & 0xFF ^ SBOX_CONSTANT


@cache
def sbox(inverse: bool = False) -> list[int]:
    if inverse:
        return [sbox().index(byte) for byte in range(256)]
    return [_affine(reciprocal) for reciprocal in FIELD.inverses]


@cache
def t_table(row: int, inverse: bool = False) -> list[int]:
    """What each byte in `row` adds to its column in a round."""
    factors = (14, 9, 13, 11) if inverse else (2, 1, 1, 3)
    return [
        sum(FIELD.times(byte, factor) << 8 * ((row + i) % 4) for i, factor in enumerate(factors))
        for byte in sbox(inverse)
    ]


def t_tables(rows: int, inverse: bool = False) -> list[int]:
    return [entry for row in range(rows) for entry in t_table(row, inverse)]


def round_constants(key_bytes: int) -> list[int]:
    return [FIELD.power(2, exponent) for exponent in range({16: 10, 24: 8, 32: 7}[key_bytes])]


def bits_of(byte: int) -> list[int]:
    return [bit for bit in range(8) if byte >> bit & 1]
