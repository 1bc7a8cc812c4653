"""The constants and functions of SHA-256 and SHA-512, from their definitions in FIPS 180-4."""

from itertools import count, islice
from typing import NamedTuple


class Sigma(NamedTuple):
    """The xor of right rotations and, where `shift` is not 0, of one right shift."""

    rotations: tuple[int, ...]
    shift: int = 0


# By word size in bytes, then by the names that the Zknh instructions give them.
FUNCTIONS = {
    4: {
        "sum0": Sigma((2, 13, 22)),
        "sum1": Sigma((6, 11, 25)),
        "sig0": Sigma((7, 18), shift=3),
        "sig1": Sigma((17, 19), shift=10),
    },
    8: {
        "sum0": Sigma((28, 34, 39)),
        "sum1": Sigma((14, 18, 41)),
        "sig0": Sigma((1, 8), shift=7),
        "sig1": Sigma((19, 61), shift=6),
    },
}


def initial_value(word_bytes: int) -> list[int]:
    return [_root_fraction(prime, 2, 8 * word_bytes) for prime in _primes(8)]


def round_constants(word_bytes: int, rounds: int) -> list[int]:
    return [_root_fraction(prime, 3, 8 * word_bytes) for prime in _primes(rounds)]


def _primes(how_many: int) -> list[int]:
    return list(islice((n for n in count(2) if all(n % d for d in range(2, n))), how_many))


def _root_fraction(number: int, degree: int, bits: int) -> int:
    """The first bits of the fractional part of a root."""
    scaled = number << degree * bits
    root = 0
    for bit in reversed(range(scaled.bit_length() // degree + 1)):
        if (root | 1 << bit) ** degree <= scaled:
            root |= 1 << bit
    return root % (1 << bits)
