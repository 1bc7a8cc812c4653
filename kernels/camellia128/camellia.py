"""Camellia's constants and subkey order (RFC 3713). The S-boxes come from their definition in Aoki et al.,
"Specification of Camellia - a 128-bit Block Cipher", where bit 1 is the most significant."""

from functools import partial
from math import isqrt

from . import bytefield, gf

POLYNOMIAL = 0x169
FIELD = gf.field(POLYNOMIAL)

# The input bits whose sum is each output bit.
F = ("62", "71", "853", "83", "74", "52", "81", "64")
H = ("562", "62", "74", "82", "73", "81", "51", "63")

# The inversion g reads a byte in the basis alpha^i beta^j, where beta is a root of the polynomial.
BASIS = [FIELD.power(2, 238 * i + j) for j in range(2) for i in range(4)]
COORDINATES = {bytefield.linear(BASIS, x): x for x in range(256)}

# How far each S-box rotates the input and the output of SBOX1 to the left.
ROTATIONS = {1: (0, 0), 2: (0, 1), 3: (0, 7), 4: (1, 0)}

# The S-box of each byte, the lowest first, in the two words of the F-function's input.
HIGH_BOXES, LOW_BOXES = (4, 3, 2, 1), (1, 4, 3, 2)

# The bytes of a word, the lowest first, to which the P-function copies each S-box's output.
SPREAD = {1: (0, 1, 1, 1), 2: (1, 1, 1, 0), 3: (1, 1, 0, 1), 4: (1, 0, 1, 1)}

# Sigma1 to Sigma4 as words: hexadecimal places 2 to 17 of the square roots of the first primes.
SIGMA = [isqrt(prime << 2 * 68) >> shift & 0xFFFFFFFF for prime in (2, 3, 5, 7) for shift in (32, 0)]

KL, KA = 0, 1

# The subkeys in the order of encryption: the source, and the rotation that brings the subkey to its top.
SUBKEYS = [
    (source, (rotation + 64 * half) % 128)
    for source, rotation, halves in (
        (KL, 0, (0, 1)),  # kw1, kw2
        (KA, 0, (0, 1)),  # k1, k2
        (KL, 15, (0, 1)),  # k3, k4
        (KA, 15, (0, 1)),  # k5, k6
        (KA, 30, (0, 1)),  # ke1, ke2
        (KL, 45, (0, 1)),  # k7, k8
        (KA, 45, (0,)),  # k9
        (KL, 60, (1,)),  # k10
        (KA, 60, (0, 1)),  # k11, k12
        (KL, 77, (0, 1)),  # ke3, ke4
        (KL, 94, (0, 1)),  # k13, k14
        (KA, 94, (0, 1)),  # k15, k16
        (KL, 111, (0, 1)),  # k17, k18
        (KA, 111, (0, 1)),  # kw3, kw4
    )
    for half in halves
]
ENCRYPTION_ORDER = list(range(26))
DECRYPTION_ORDER = [24, 25, *range(23, 1, -1), 0, 1]

# For a loop over the subkeys: where each starts, in bits, when the words of KL and KA alternate.
SUBKEY_STARTS = [(rotation // 32 * 2 + source) * 32 + rotation % 32 for source, rotation in SUBKEYS]


def _rotl8(x: int, amount: int) -> int:
    return (x << amount | x >> 8 - amount) & 0xFF


def _sums(rows: tuple[str, ...], x: int) -> int:
    bits = [sum(x >> 8 - int(bit) & 1 for bit in row) % 2 for row in rows]
    return sum(bit << place for place, bit in enumerate(reversed(bits)))


def _before_inversion(box: int, x: int) -> int:
    return bytefield.linear(BASIS, _sums(F, _rotl8(x, ROTATIONS[box][0]) ^ 0xC5))


def _after_inversion(box: int, x: int) -> int:
    return _rotl8(_sums(H, COORDINATES[x]) ^ 0x6E, ROTATIONS[box][1])


SBOX = {
    box: [_after_inversion(box, FIELD.inverses[_before_inversion(box, x)]) for x in range(256)]
    for box in ROTATIONS
}
BYTE_TABLES = [s for box in SBOX for s in SBOX[box]]
WORD_TABLES = [s * bytefield.word(SPREAD[box]) for box in SBOX for s in SBOX[box]]
BEFORE_INVERSION = bytefield.affine_words([partial(_before_inversion, box) for box in HIGH_BOXES])
AFTER_INVERSION = bytefield.affine_words([partial(_after_inversion, box) for box in HIGH_BOXES])
