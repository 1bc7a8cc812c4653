"""What the contract of test_kernels.py leaves out: Reed-Solomon at every error count, and McEliece in CI."""

import random

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.bench import Bench
from dse.measure.request import Request

CATALOG = open_catalog()


def bench_of(name, ops=(), **knobs):
    kernel, settings = CATALOG.kernel(name), {knob: [value] for knob, value in knobs.items()}
    point = variants.one_point(kernel, CATALOG.platform, settings, JobChoice(ops).for_kernel(kernel))
    return Bench(Request(point, kernel, CATALOG.platform))


@pytest.mark.parametrize("tables", ["none", "byte"])
def test_reed_solomon_corrects_up_to_eight_errors_and_reports_more(tables):
    """A word with more errors lies within eight of another codeword once in 40,000 times; none here does."""
    bench, rng, vectors = bench_of("rs255-239", ["decode"], tables=tables), random.Random(1), []
    encoded = next(vector.fields for vector in bench.kernel.vectors if vector.op == "encode")
    for errors in 4 * list(range(13)):
        received = bytearray(encoded["output"])
        for place in rng.sample(range(255), errors):
            received[place] ^= rng.randrange(1, 256)
        fields = {"input": bytes(received), "output": encoded["input"], "codeword": encoded["output"]}
        vectors.append(Vector("decode", fields, f"word {len(vectors)}, with {errors} errors", errors > 8))
    assert bench.check(vectors) == len(vectors)


@pytest.mark.parametrize("multiply", ["masked", "log"])
def test_mceliece_with_ffts_passes_its_known_answers(multiply):
    bench = bench_of("mceliece348864", form="fft", multiply=multiply)
    assert bench.check(bench.kernel.vectors) == 3
