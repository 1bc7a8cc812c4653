"""Keys and ciphertexts for timed runs, with their answers. They come from a seed and are unfit for use."""

import hashlib
from random import Random

from dse.design.job import Job

from .goppa import CHECKS, FIELD, LENGTH, WEIGHT, element_at

ROW_BYTES = (LENGTH - CHECKS) // 8
CONTROL_BYTES = (2 * FIELD.degree - 1) * 2**FIELD.degree // 16
SEED_AND_PIVOTS_BYTES = 40


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    places = rng.sample(range(LENGTH), WEIGHT)
    if operation == "encapsulate":  # which is defined for any matrix
        return encapsulation(Random(0).randbytes(CHECKS * ROW_BYTES), places)
    goppa = goppa_polynomial(rng)
    while True:
        control = rng.randbytes(CONTROL_BYTES)
        if (ciphertext := encode(goppa, support(control), places)) is not None:
            return {
                "secret_key": secret_key(goppa, control, rng),
                "ciphertext": ciphertext,
                "shared_secret": shared_secret(1, error_vector(places), ciphertext),
            }


def error_vector(places: list[int]) -> bytes:
    return sum(1 << place for place in places).to_bytes(LENGTH // 8, "little")


def shared_secret(prefix: int, error: bytes, ciphertext: bytes) -> bytes:
    return hashlib.shake_256(bytes([prefix]) + error + ciphertext).digest(32)


def encapsulation(public_key: bytes, places: list[int]) -> dict[str, bytes]:
    error = error_vector(places)
    tail, checks = divmod(int.from_bytes(error, "little"), 2**CHECKS)
    for row, start in enumerate(range(0, len(public_key), ROW_BYTES)):
        checks ^= (
            int.from_bytes(public_key[start : start + ROW_BYTES], "little") & tail
        ).bit_count() % 2 << row
    ciphertext = checks.to_bytes(CHECKS // 8, "little")
    secret = shared_secret(1, error, ciphertext)
    return {"public_key": public_key, "error": error, "ciphertext": ciphertext, "shared_secret": secret}


def goppa_polynomial(rng: Random) -> list[int]:
    """The specification's y^64 + y^3 + y + z at y = (x + a) / (x + b), which leaves it irreducible."""
    a, b = rng.sample(range(FIELD.order + 1), 2)
    terms = [FIELD.with_roots([a] * power + [b] * (WEIGHT - power)) for power in (WEIGHT, 3, 1, 0)]
    total = [p ^ q ^ r ^ FIELD.times(s, 2) for p, q, r, s in zip(*terms, strict=True)]
    return [FIELD.times(coefficient, FIELD.inverses[total[0]]) for coefficient in total]


def secret_key(goppa: list[int], control: bytes, rng: Random) -> bytes:
    coefficients = b"".join(coefficient.to_bytes(2, "little") for coefficient in reversed(goppa[1:]))
    return bytes(SEED_AND_PIVOTS_BYTES) + coefficients + control + rng.randbytes(LENGTH // 8)


def support(control: bytes) -> list[int]:
    """Any control bits give a permutation of the field."""
    order, pairs = list(range(FIELD.order + 1)), 2 ** (FIELD.degree - 1)
    for bit in range(8 * len(control)):
        if control[bit // 8] >> bit % 8 & 1:
            layer, pair = divmod(bit, pairs)
            gap = 1 << min(layer, 2 * FIELD.degree - 2 - layer)
            low = pair + (pair & -gap)
            order[low], order[low + gap] = order[low + gap], order[low]
    return [element_at(index) for index in order[:LENGTH]]


def encode(goppa: list[int], elements: list[int], places: list[int]) -> bytes | None:
    """The first CHECKS bits whose syndrome is that of `places`; None if no such bits exist."""

    def column(place: int) -> int:
        entry, bits = FIELD.inverses[FIELD.evaluate(goppa, elements[place])], 0
        for _ in range(WEIGHT):
            bits, entry = bits << FIELD.degree | entry, FIELD.times(entry, elements[place])
        return bits << CHECKS

    # Gaussian elimination. The low CHECKS bits of each row say which columns it sums.
    pivots: dict[int, int] = {}

    def reduced(row: int) -> int:
        while (top := row.bit_length()) in pivots:
            row ^= pivots[top]
        return row

    for place in range(CHECKS):
        if (row := reduced(column(place) | 1 << place)) >> CHECKS:
            pivots[row.bit_length()] = row
    syndrome = 0
    for place in places:
        syndrome ^= column(place)
    solution = reduced(syndrome)
    return None if solution >> CHECKS else solution.to_bytes(CHECKS // 8, "little")
