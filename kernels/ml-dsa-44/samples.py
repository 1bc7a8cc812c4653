"""Keys and signatures for timed runs."""

from random import Random

from dse.design.job import Job

from . import fips204

PARAMETERS = fips204.Parameters(
    rows=4, columns=4, eta=2, tau=39, omega=80, z_bits=18, high_values=44, strength=128
)
TYPICAL_ATTEMPTS = 4  # FIPS 204 gives the mean as 4.25


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    return fips204.sample(PARAMETERS, rng, job.bytes, TYPICAL_ATTEMPTS if operation == "sign" else None)
