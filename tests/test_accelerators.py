"""The SM3 and SM4 accelerators: their padding, their documented timing, and a slow memory."""

import hashlib
import random

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.vectors import Vector
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.measure.bench import Bench
from dse.measure.request import Options, Request

OPERATIONS = {"sm3": ["compress", "hash"], "sm4": ["encrypt", "decrypt"]}
RETURN_CYCLES = 3

# Both units at once, so that the two algorithms share their simulators.
SLOW_HARDWARE = {"core": "pipe2", "core.data_wait": 3, "core.code_wait": 1, "units": "sm3-accel+sm4-accel"}


def accelerated(algorithm, length, knobs=None, exact=False):
    catalog = open_catalog()
    kernel = catalog.kernel(algorithm)
    job = JobChoice(OPERATIONS[algorithm], length).for_kernel(kernel)
    point = Point(algorithm, {"ise": "accel", **(knobs or {})}, job)
    return Bench(Request(point, kernel, catalog.platform, Options(exact=exact)))


def checked_cycles(bench):
    assert bench.check(bench.known_answers) == len(bench.known_answers)
    script = bench.timed_script()
    bench.run(script)
    return {call.op.name: call.reply.cycles for call in script.calls if call.timed}


def test_sm3_pads_every_length():
    messages = [random.Random(length).randbytes(length) for length in range(130)]
    vectors = [
        Vector(
            "hash",
            {"input": message, "output": hashlib.new("sm3", message).digest()},
            f"{len(message)} bytes",
        )
        for message in messages
    ]
    assert accelerated("sm3", 64).check(vectors) == len(vectors)


def test_sm3_takes_its_documented_cycles():
    padded_blocks = 5
    assert checked_cycles(accelerated("sm3", 256))["hash"] == 1 + 16 + 23 * padded_blocks + 8 + RETURN_CYCLES


def test_sm4_takes_its_documented_cycles():
    stream = 10 + 32 * 16 + RETURN_CYCLES
    assert checked_cycles(accelerated("sm4", 256)) == {"encrypt": 9 + stream, "decrypt": 37 + stream}


@pytest.mark.parametrize("algorithm", OPERATIONS)
def test_the_whole_rtl_agrees_under_wait_states(algorithm):
    joined, whole = (accelerated(algorithm, 128, SLOW_HARDWARE, exact) for exact in (False, True))
    assert checked_cycles(joined) == checked_cycles(whole)


@pytest.mark.long
@pytest.mark.parametrize("data_wait", [0, 1, 8])
@pytest.mark.parametrize(
    ("algorithm", "knobs"),
    [
        *(
            ("sm3", {"sm3-accel.rounds": n, "sm3-accel.prefetch": on})
            for n in (1, 2, 3, 4)
            for on in (True, False)
        ),
        *(("sm4", {"sm4-accel.rounds": n}) for n in (1, 2, 4)),
        ("sm4", {"sm4-accel.latency": 2}),
    ],
)
def test_every_architecture_gives_the_known_answers(algorithm, knobs, data_wait):
    checked_cycles(accelerated(algorithm, 128, {**knobs, "core.data_wait": data_wait}))
