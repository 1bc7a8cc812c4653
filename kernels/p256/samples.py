"""Keys and signatures for timed runs, with their answers. They come from a seed and are unfit for use."""

from random import Random

from dse.design.job import Job

from .weierstrass import CURVE, N


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    scalar, nonce = rng.randrange(1, N), rng.randrange(1, N)
    public = Random("public")  # the inputs that are no secret stay the same
    if operation == "shared":
        point = CURVE.times(public.randrange(1, N), CURVE.base)
        output, _ = CURVE.times(scalar, point)
        return {"scalar": encoded(scalar), "point": encoded(*point), "output": encoded(output)}
    digest = public.getrandbits(256)
    r = CURVE.times(nonce, CURVE.base)[0] % N
    s = (digest + r * scalar) * pow(nonce, -1, N) % N
    return {
        "scalar": encoded(scalar),
        "nonce": encoded(nonce),
        "public_key": encoded(*CURVE.times(scalar, CURVE.base)),
        "digest": encoded(digest),
        "signature": encoded(r, s),
    }


def encoded(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(32, "big") for number in numbers)
