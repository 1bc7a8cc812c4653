"""Keys and ciphertexts for timed runs, with their answers."""

from random import Random

from dse.design.job import Job

from . import fips203

PARAMETERS = fips203.Parameters(rank=4, eta1=2, du=11, dv=5)


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    return fips203.sample(PARAMETERS, rng.randbytes(64), rng.randbytes(32))
