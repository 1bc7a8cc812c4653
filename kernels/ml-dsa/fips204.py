"""Keys and signatures of ML-DSA on Python's integers, for timed runs. Nothing here runs in constant time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import shake_128, shake_256
from itertools import accumulate, count, islice
from random import Random

from .modular import RING, Q
from .rings import N, Polynomial, pack, unpack

D = 13
STREAM_BYTES = 6 * 168  # for rejection sampling; too few with a chance far below 2**-128


@dataclass(frozen=True)
class Parameters:
    rows: int  # k
    columns: int  # l
    eta: int
    tau: int
    omega: int
    z_bits: int  # gamma1 is 2 ** (z_bits - 1)
    high_values: int  # gamma2 is (q - 1) / (2 high_values)
    strength: int  # lambda

    @property
    def gamma1(self) -> int:
        return 1 << self.z_bits - 1

    @property
    def gamma2(self) -> int:
        return (Q - 1) // (2 * self.high_values)

    def decompose(self, r: int) -> tuple[int, int]:
        high = (r % Q + self.gamma2 - 1) // (2 * self.gamma2) % self.high_values
        return high, RING.centred(r - 2 * self.gamma2 * high)


class Key:
    def __init__(self, parameters: Parameters, seed: bytes) -> None:
        self.parameters = p = parameters
        seeds = shake_256(seed + bytes([p.rows, p.columns])).digest(128)
        rho, secret_seed, self._signing_seed = seeds[:32], seeds[32:96], seeds[96:]
        self._matrix = [[_uniform(rho + bytes([j, i])) for j in range(p.columns)] for i in range(p.rows)]
        s = [_bounded(secret_seed + i.to_bytes(2, "little"), p.eta) for i in range(p.columns + p.rows)]
        t = map(RING.sum, zip(self._times_matrix(s[: p.columns]), s[p.columns :], strict=True))
        split = [[divmod(value + 2 ** (D - 1) - 1, 2**D) for value in f] for f in t]
        t0 = [[low - 2 ** (D - 1) + 1 for _, low in f] for f in split]
        self._secrets = s + t0
        self.public = rho + b"".join(pack([high for high, _ in f], 10) for f in split)
        self._public_hash = shake_256(self.public).digest(64)
        encoded = _encoded(s, p.eta, (2 * p.eta).bit_length()) + _encoded(t0, 2 ** (D - 1), D)
        self.secret = rho + self._signing_seed + self._public_hash + encoded

    def attempts(self, message: bytes) -> Iterator[bytes | None]:
        """Each turn of the rejection loop: None, or a signature. The first signature is the standard's."""
        p = self.parameters
        mu = shake_256(self._public_hash + bytes(2) + message).digest(64)
        mask_seed = shake_256(self._signing_seed + bytes(32) + mu).digest(64)
        for first in count(0, p.columns):
            seeds = [mask_seed + (first + j).to_bytes(2, "little") for j in range(p.columns)]
            fields = [unpack(shake_256(seed).digest(32 * p.z_bits), p.z_bits) for seed in seeds]
            yield self._attempt(mu, [[p.gamma1 - field for field in f] for f in fields])

    def _attempt(self, mu: bytes, y: list[Polynomial]) -> bytes | None:
        p = self.parameters
        beta, w1_bits = p.tau * p.eta, (p.high_values - 1).bit_length()
        w = self._times_matrix(y)
        w1 = b"".join(pack([p.decompose(value)[0] for value in f], w1_bits) for f in w)
        commitment_hash = shake_256(mu + w1).digest(p.strength // 4)
        c = RING.ntt(_challenge(commitment_hash, p.tau))
        products = (RING.inverse_ntt(_product(c, secret)) for secret in self._transformed_secrets)

        z = [RING.sum([f, next(products)]) for f in y]
        if _norm(z) >= p.gamma1 - beta:
            return None
        r = [RING.sum([f, [-value for value in next(products)]]) for f in w]
        if _norm([[p.decompose(value)[1] for value in f] for f in r]) >= p.gamma2 - beta:
            return None
        ct0 = list(products)
        hints = [
            [i for i in range(N) if p.decompose(f[i])[0] != p.decompose(f[i] + g[i])[0]]
            for f, g in zip(r, ct0, strict=True)
        ]
        places = b"".join(map(bytes, hints))
        if _norm(ct0) >= p.gamma2 or len(places) > p.omega:
            return None
        ends = bytes(accumulate(map(len, hints)))
        return commitment_hash + _encoded(z, p.gamma1, p.z_bits) + places.ljust(p.omega, b"\0") + ends

    @cached_property
    def _transformed_secrets(self) -> list[Polynomial]:
        return [RING.ntt(f) for f in self._secrets]

    def _times_matrix(self, vector: list[Polynomial]) -> list[Polynomial]:
        transformed = [RING.ntt(f) for f in vector]
        return [RING.inverse_ntt(RING.sum(map(_product, row, transformed))) for row in self._matrix]


def _uniform(seed: bytes) -> Polynomial:
    candidates = (field % 2**23 for field in unpack(shake_128(seed).digest(STREAM_BYTES), 24))
    return [value for value in candidates if value < Q][:N]


def _bounded(seed: bytes, eta: int) -> Polynomial:
    values = 2 * eta + 1
    half_bytes = unpack(shake_256(seed).digest(STREAM_BYTES), 4)
    return [eta - half % values for half in half_bytes if half < 16 - 16 % values][:N]


def _challenge(seed: bytes, tau: int) -> Polynomial:
    stream = shake_256(seed).digest(STREAM_BYTES)
    signs, places, c = unpack(stream[:8], 1), iter(stream[8:]), [0] * N
    for i, sign in zip(range(N - tau, N), signs, strict=False):
        j = next(place for place in places if place <= i)
        c[i] = c[j]
        c[j] = (-1) ** sign
    return c


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    return [x * y for x, y in zip(a, b, strict=True)]


def _norm(vector: list[Polynomial]) -> int:
    return max(abs(RING.centred(value)) for f in vector for value in f)


def _encoded(vector: list[Polynomial], bound: int, width: int) -> bytes:
    return b"".join(pack([(bound - value) % Q for value in f], width) for f in vector)


def sample(parameters: Parameters, rng: Random, length: int, attempts: int | None) -> dict[str, bytes]:
    """Every field of every operation. Keys and messages are drawn until signing takes that many attempts."""
    while True:
        seed, message = rng.randbytes(32), rng.randbytes(length)
        key = Key(parameters, seed)
        turns = enumerate(islice(key.attempts(message), attempts), 1)
        taken, signature = next((turn for turn in turns if turn[1]), (0, None))
        if signature and attempts in (None, taken):
            keys = {"seed": seed, "public_key": key.public, "secret_key": key.secret}
            return keys | {"message": message, "signature": signature}
