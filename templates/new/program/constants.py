"""The example library's tables, from their definitions in FIPS 197 and FIPS 180-4."""

from hashlib import sha256
from math import isqrt

AES_MODULUS = 0x11B
IMAGE_BYTES = 1024


def aes_sbox() -> list[int]:
    powers = [1]  # of 3, which generates the field
    while len(powers) < 255:
        powers.append(_doubled(powers[-1]) ^ powers[-1])
    inverses = {0: 0} | {value: powers[-exponent] for exponent, value in enumerate(powers)}
    return [_affine(inverses[byte]) for byte in range(256)]


def aes_table(row: int) -> list[int]:
    columns = ([_doubled(byte), byte, byte, _doubled(byte) ^ byte] for byte in aes_sbox())
    return [int.from_bytes(column[-row:] + column[:-row], "little") for column in columns]


def sha256_start() -> list[int]:
    return [isqrt(prime << 64) % 2**32 for prime in _primes(8)]


def sha256_rounds() -> list[int]:
    return [int(prime ** (1 / 3) % 1 * 2**32) for prime in _primes(64)]


def image_digest() -> bytes:
    """Of the image that app/main.c makes."""
    return sha256(bytes(7 * index % 256 for index in range(IMAGE_BYTES))).digest()


def _doubled(byte: int) -> int:
    return byte << 1 ^ (AES_MODULUS if byte & 0x80 else 0)


def _affine(byte: int) -> int:
    spread = byte ^ byte << 1 ^ byte << 2 ^ byte << 3 ^ byte << 4
    return (spread ^ spread >> 8 ^ 0x63) & 0xFF


def _primes(count: int) -> list[int]:
    return [number for number in range(2, 320) if all(number % other for other in range(2, number))][:count]
