"""Valid signatures for the timed runs (FIPS 205), without the two million hashes of signing.

Random bytes lead to some root at every layer, so only the top layer has to sign anything. Its one-time key
and a random path give the public key. The randomizer is then drawn until the digest chooses that key.
"""

from dataclasses import dataclass
from hashlib import sha256
from random import Random
from typing import Any

N = 16
LAYERS, XMSS_HEIGHT, FORS_TREES, FORS_HEIGHT = 7, 9, 14, 12
CHAINS, STEPS, CHECKSUM_DIGITS = 35, 15, 3
WOTS_HASH, WOTS_PK, TREE, FORS_TREE, FORS_ROOTS = range(5)


@dataclass(frozen=True)
class KeyPair:
    """A key pair's place in the hypertree, and the hashes that belong to it."""

    seed: bytes
    layer: int
    number: int  # within its layer

    def hashed(self, kind: int, first: int, second: int, data: bytes) -> bytes:
        tree, key_pair = divmod(self.number, 2**XMSS_HEIGHT)
        words = (0 if kind == TREE else key_pair, first, second)
        address = bytes([self.layer, *tree.to_bytes(8), kind]) + b"".join(word.to_bytes(4) for word in words)
        return sha256(self.seed.ljust(64, b"\0") + address + data).digest()[:N]

    def chained(self, values: list[bytes], starts: list[int], stops: list[int]) -> list[bytes]:
        values = list(values)
        for chain in range(CHAINS):
            for step in range(starts[chain], stops[chain]):
                values[chain] = self.hashed(WOTS_HASH, chain, step, values[chain])
        return values

    def climbed(self, kind: int, index: int, node: bytes, path: list[bytes]) -> bytes:
        for height, sibling in enumerate(path, 1):
            node = self.hashed(kind, height, index // 2, sibling + node if index % 2 else node + sibling)
            index //= 2
        return node

    def xmss_root(self, digits: list[int], values: list[bytes], path: list[bytes]) -> bytes:
        key = self.hashed(WOTS_PK, 0, 0, b"".join(self.chained(values, digits, [STEPS] * CHAINS)))
        return self.climbed(TREE, self.number % 2**XMSS_HEIGHT, key, path)


def sample(operation: str, rng: Random, job: Any) -> dict[str, bytes]:
    def random_values(count: int) -> list[bytes]:
        return [rng.randbytes(N) for _ in range(count)]

    seed, message = rng.randbytes(N), rng.randbytes(job.bytes)
    top = KeyPair(seed, LAYERS - 1, rng.getrandbits(XMSS_HEIGHT))
    top_secrets, top_path = random_values(CHAINS), random_values(XMSS_HEIGHT)
    public_key = seed + top.xmss_root([0] * CHAINS, top_secrets, top_path)
    while True:
        signature = random_values(1)
        fors_leaves, number = _digest(signature[0], public_key, message)
        if number >> XMSS_HEIGHT * top.layer == top.number:
            break

    lowest, roots = KeyPair(seed, 0, number), b""
    for tree, leaf in enumerate(fors_leaves):
        index, (secret, *path) = tree << FORS_HEIGHT | leaf, random_values(1 + FORS_HEIGHT)
        roots += lowest.climbed(FORS_TREE, index, lowest.hashed(FORS_TREE, 0, index, secret), path)
        signature += [secret, *path]
    node = lowest.hashed(FORS_ROOTS, 0, 0, roots)
    for layer in range(top.layer):
        values, path = random_values(CHAINS), random_values(XMSS_HEIGHT)
        node = KeyPair(seed, layer, number >> XMSS_HEIGHT * layer).xmss_root(_digits(node), values, path)
        signature += values + path
    signature += top.chained(top_secrets, [0] * CHAINS, _digits(node)) + top_path
    return {"public_key": public_key, "message": message, "signature": b"".join(signature)}


def _digest(randomizer: bytes, public_key: bytes, message: bytes) -> tuple[list[int], int]:
    """The leaf of each FORS tree, and the number of the lowest layer's key pair."""
    inner = sha256(randomizer + public_key + bytes(2) + message).digest()
    digest = sha256(randomizer + public_key[:N] + inner + bytes(4)).digest()
    leaves = [int(digest.hex()[3 * tree : 3 * tree + 3], 16) for tree in range(FORS_TREES)]
    tree = int.from_bytes(digest[21:28]) % 2 ** (XMSS_HEIGHT * (LAYERS - 1))
    return leaves, tree << XMSS_HEIGHT | int.from_bytes(digest[28:30]) % 2**XMSS_HEIGHT


def _digits(value: bytes) -> list[int]:
    checksum = sum(STEPS - int(digit, 16) for digit in value.hex())
    return [int(digit, 16) for digit in f"{value.hex()}{checksum:0{CHECKSUM_DIGITS}x}"]
