"""SEED's constants (RFC 4269), from their definitions."""

from functools import partial

from . import bytefield, gf

POLYNOMIAL = 0x163
FIELD = gf.field(POLYNOMIAL)
GOLDEN_RATIO = 0x9E3779B9
M = (0xFC, 0xF3, 0xCF, 0x3F)

# S0(x) = A0 x^247 + 169 and S1(x) = A1 x^251 + 56, where x^247 = (1/x)^8 and x^251 = (1/x)^4.
COLUMNS = (
    (0x2C, 0xD0, 0x69, 0xC2, 0x41, 0x44, 0x58, 0xE2),
    (0xD0, 0x2A, 0xE1, 0x2C, 0x21, 0x30, 0xA2, 0x6C),
)
EXPONENTS = (8, 4)
CONSTANTS = (169, 56)


def _after_inversion(box: int, inverse: int) -> int:
    power = FIELD.power(inverse, EXPONENTS[box])
    return bytefield.linear(COLUMNS[box], power) ^ CONSTANTS[box]


S0, S1 = ([_after_inversion(box, FIELD.inverses[x]) for x in range(256)] for box in (0, 1))
AFTER_INVERSION = bytefield.affine_words([partial(_after_inversion, byte % 2) for byte in range(4)])
KC = [(GOLDEN_RATIO << i | GOLDEN_RATIO >> 32 - i) & 0xFFFFFFFF for i in range(16)]

# With W the word of S-box outputs and V that word with its halves exchanged,
# G = (W & MASKS[0]) ^ (V & MASKS[1]) ^ (((W & MASKS[2]) ^ (V & MASKS[3])) >>> 8).
MASKS = [bytefield.word([M[(2 * byte + first) % 4] for byte in range(4)]) for first in (0, 2, 3, 1)]


def extended_sboxes(count: int) -> list[int]:
    """The first `count` of SS0 to SS3, one after the other."""
    return [
        bytefield.word([s & M[(box + byte) % 4] for byte in range(4)])
        for box in range(count)
        for s in (S0, S1)[box % 2]
    ]
