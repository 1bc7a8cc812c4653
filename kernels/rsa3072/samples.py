"""The timed run verifies the first known answer, since a new key would take seconds to find."""

import json
from pathlib import Path
from random import Random

from dse.design.job import Job


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    vector = json.loads(Path(__file__).with_name("vectors.json").read_text())["vectors"][0]
    return {field: bytes.fromhex(vector[field]) for field in ("public_key", "digest", "signature")}
