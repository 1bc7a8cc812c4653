"""Keys and signatures for timed runs."""

from random import Random

from dse.design.job import Job

from . import fips204

PARAMETERS = fips204.Parameters(
    rows=6, columns=5, eta=4, tau=49, omega=55, z_bits=20, high_values=16, strength=192
)
TYPICAL_ATTEMPTS = 5  # FIPS 204 gives the mean as 5.1


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    return fips204.sample(PARAMETERS, rng, job.bytes, TYPICAL_ATTEMPTS if operation == "sign" else None)
