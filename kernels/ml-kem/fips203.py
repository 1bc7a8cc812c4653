"""Keys and ciphertexts of ML-KEM on Python's integers, for timed runs. Nothing here runs in constant time."""

from dataclasses import dataclass
from hashlib import sha3_256, sha3_512, shake_128, shake_256

from .modular import RING, Q
from .rings import N, Polynomial, pack, unpack

ETA2 = 2
MATRIX_BYTES = 5 * 168  # too few once in 2**261 entries


@dataclass(frozen=True)
class Parameters:
    rank: int
    eta1: int
    du: int
    dv: int

    def keygen(self, seed: bytes) -> tuple[bytes, bytes]:
        """The public key and the secret one."""
        seeds = sha3_512(seed[:32] + bytes([self.rank])).digest()
        rho, sigma = seeds[:32], seeds[32:]
        noise = [RING.ntt(_binomial(sigma, counter, self.eta1)) for counter in range(2 * self.rank)]
        s, errors = noise[: self.rank], noise[self.rank :]
        t = [RING.sum([_inner(row, s), error]) for row, error in zip(self._matrix(rho), errors, strict=True)]
        public = b"".join(pack(f, 12) for f in t) + rho
        return public, b"".join(pack(f, 12) for f in s) + public + sha3_256(public).digest() + seed[32:]

    def encapsulate(self, public: bytes, message: bytes) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret."""
        seeds = sha3_512(message + sha3_256(public).digest()).digest()
        secret, coins = seeds[:32], seeds[32:]
        t = [unpack(public[384 * i : 384 * (i + 1)], 12) for i in range(self.rank)]
        y = [RING.ntt(_binomial(coins, counter, self.eta1)) for counter in range(self.rank)]
        columns = [list(column) for column in zip(*self._matrix(public[-32:]), strict=True)]
        *u, v = (
            RING.sum([RING.inverse_ntt(_inner(vector, y)), _binomial(coins, counter, ETA2)])
            for counter, vector in enumerate([*columns, t], self.rank)
        )
        v = RING.sum([v, [bit * (Q + 1) // 2 for bit in unpack(message, 1)]])
        return b"".join(_compressed(f, self.du) for f in u) + _compressed(v, self.dv), secret

    def _matrix(self, rho: bytes) -> list[list[Polynomial]]:
        return [[_uniform(rho + bytes([j, i])) for j in range(self.rank)] for i in range(self.rank)]


def _uniform(seed: bytes) -> Polynomial:
    return [value for value in unpack(shake_128(seed).digest(MATRIX_BYTES), 12) if value < Q][:N]


def _binomial(seed: bytes, counter: int, eta: int) -> Polynomial:
    halves = unpack(shake_256(seed + bytes([counter])).digest(64 * eta), eta)
    return [
        plus.bit_count() - minus.bit_count() for plus, minus in zip(halves[::2], halves[1::2], strict=True)
    ]


def _inner(left: list[Polynomial], right: list[Polynomial]) -> Polynomial:
    return RING.sum(map(_product, left, right))


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    product = []
    for i in range(0, N, 2):
        gamma = RING.zetas[(N + i) // 4] * (-1) ** (i // 2)
        product += [a[i] * b[i] + a[i + 1] * b[i + 1] * gamma, a[i] * b[i + 1] + a[i + 1] * b[i]]
    return product


def _compressed(f: Polynomial, width: int) -> bytes:
    return pack([((value << width) + Q // 2) // Q % 2**width for value in f], width)


def sample(parameters: Parameters, seed: bytes, message: bytes) -> dict[str, bytes]:
    """Every field of every operation."""
    public, secret = parameters.keygen(seed)
    ciphertext, shared_secret = parameters.encapsulate(public, message)
    keys = {"seed": seed, "public_key": public, "secret_key": secret}
    return keys | {"message": message, "ciphertext": ciphertext, "shared_secret": shared_secret}
