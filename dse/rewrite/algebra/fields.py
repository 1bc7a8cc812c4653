"""Arithmetic in binary fields, and the S-boxes and columns that the standards build from it."""

from functools import cache, reduce
from operator import xor

from dse.rewrite.algebra.words import rotated

AES_MODULUS, SM4_MODULUS = 0x11B, 0x1F5


def times(a: int, b: int, modulus: int) -> int:
    product = reduce(xor, (a << bit for bit in range(b.bit_length()) if b >> bit & 1), 0)
    while (excess := product.bit_length() - modulus.bit_length()) >= 0:
        product ^= modulus << excess
    return product


def reciprocal(value: int, modulus: int) -> int:
    """The value to the power 2^m - 2, which is 0 for 0."""
    result = 1
    for _ in range(modulus.bit_length() - 2):
        value = times(value, value, modulus)
        result = times(result, value, modulus)
    return result


def rotations_left(value: int, amounts: tuple[int, ...], width: int) -> int:
    return reduce(xor, (rotated(value, -amount, width) for amount in amounts))


@cache
def aes_sbox(*, inverse: bool) -> tuple[int, ...]:
    """FIPS 197, sections 5.1.1 and 5.3.2."""
    if inverse:
        return tuple(map(aes_sbox(inverse=False).index, range(256)))
    return tuple(rotations_left(reciprocal(x, AES_MODULUS), (0, 1, 2, 3, 4), 8) ^ 0x63 for x in range(256))


def aes_column(byte: int, row: int, *, inverse: bool) -> int:
    """MixColumns of a column that is zero but for this byte. Row 0 is the lowest byte."""
    factors = (14, 9, 13, 11) if inverse else (2, 1, 1, 3)
    column = sum(times(byte, factor, AES_MODULUS) << 8 * place for place, factor in enumerate(factors))
    return rotated(column, -8 * row, 32)


@cache
def sm4_sbox() -> tuple[int, ...]:
    """The table of GB/T 32907, from its algebraic form (Liu et al., ACISP 2007)."""

    def affine(byte: int) -> int:
        return rotations_left(byte, (0, 1, 3, 6, 7), 8) ^ 0xD3

    return tuple(affine(reciprocal(affine(x), SM4_MODULUS)) for x in range(256))
