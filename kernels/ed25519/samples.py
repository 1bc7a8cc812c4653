"""Keys and signatures for timed runs. They come from a seed and are unfit for use."""

from hashlib import sha512
from random import Random

from dse.design.job import Job

from .edwards import CURVE, L


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    seed, message = rng.randbytes(32), Random("message").randbytes(job.bytes)
    expanded = sha512(seed).digest()
    scalar = int.from_bytes(expanded[:32], "little") % 2**254 // 8 * 8 + 2**254
    public_key = encoded_multiple(scalar)
    nonce = hashed(expanded[32:] + message)
    commitment = encoded_multiple(nonce)
    s = (nonce + hashed(commitment + public_key + message) * scalar) % L
    signature = commitment + s.to_bytes(32, "little")
    return {"seed": seed, "public_key": public_key, "message": message, "signature": signature}


def hashed(data: bytes) -> int:
    return int.from_bytes(sha512(data).digest(), "little") % L


def encoded_multiple(scalar: int) -> bytes:
    x, y = CURVE.times(scalar % L, CURVE.base)
    return (x % 2 << 255 | y).to_bytes(32, "little")
