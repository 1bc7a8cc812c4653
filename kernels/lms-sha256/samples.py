"""Valid signatures for the timed runs, of height 10 and width 4 (RFC 8554).

No private key is needed: random chain values and a random path lead to some root, and that is the public key.
"""

from hashlib import sha256
from random import Random
from typing import Any

TREE_TYPE, HEIGHT = 6, 10
OTS_TYPE, STEPS, CHECKSUM_DIGITS = 3, 15, 3
D_PBLC, D_MESG, D_LEAF, D_INTR = 0x8080, 0x8181, 0x8282, 0x8383


def sample(operation: str, rng: Random, job: Any) -> dict[str, bytes]:
    identifier, randomizer, leaf = rng.randbytes(16), rng.randbytes(32), rng.getrandbits(HEIGHT)
    message = rng.randbytes(job.bytes)

    def hashed(number: int, domain: int, data: bytes) -> bytes:
        return sha256(identifier + number.to_bytes(4) + domain.to_bytes(2) + data).digest()

    digits = hashed(leaf, D_MESG, randomizer + message).hex()
    digits += f"{sum(STEPS - int(digit, 16) for digit in digits):0{CHECKSUM_DIGITS}x}"
    values, ends = [rng.randbytes(32) for _ in digits], b""
    for chain, value in enumerate(values):
        for step in range(int(digits[chain], 16), STEPS):
            value = hashed(leaf, chain, bytes([step]) + value)
        ends += value

    node, path = 2**HEIGHT + leaf, [rng.randbytes(32) for _ in range(HEIGHT)]
    value = hashed(node, D_LEAF, hashed(leaf, D_PBLC, ends))
    for sibling in path:
        value = hashed(node // 2, D_INTR, sibling + value if node % 2 else value + sibling)
        node //= 2

    tree_type, ots_type = TREE_TYPE.to_bytes(4), OTS_TYPE.to_bytes(4)
    return {
        "public_key": tree_type + ots_type + identifier + value,
        "message": message,
        "signature": b"".join([leaf.to_bytes(4), ots_type, randomizer, *values, tree_type, *path]),
    }
