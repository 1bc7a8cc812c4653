"""Received words for timed runs: codewords with as many errors as the code corrects."""

from random import Random

from dse.design.job import Job

from . import code


def sample(operation: str, rng: Random, job: Job) -> dict[str, bytes]:
    parity_bytes = code.LENGTH - job.bytes
    message = rng.randbytes(job.bytes)
    codeword = message + _parity(message, code.generator(parity_bytes))
    if operation == "encode":
        return {"input": message, "output": codeword}
    received = bytearray(codeword)
    for place in rng.sample(range(code.LENGTH), parity_bytes // 2):
        received[place] ^= rng.randrange(1, 256)
    syndromes = bytes(code.FIELD.evaluate(received, root) for root in code.roots(parity_bytes))
    return {"input": bytes(received), "output": message, "codeword": codeword, "syndromes": syndromes}


def _parity(message: bytes, generator: list[int]) -> bytes:
    rest = bytearray(message + bytes(len(generator)))
    for place in range(len(message)):
        for offset, coefficient in enumerate(generator, 1):
            rest[place + offset] ^= code.FIELD.times(rest[place], coefficient)
    return bytes(rest[len(message) :])
