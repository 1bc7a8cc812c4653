"""LMS and SLH-DSA, on signatures that Python's hashlib has made, at lengths that the known answers lack."""

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.job import Job, JobChoice
from dse.measure.bench import Bench
from dse.measure.request import Request


def bench_of(name, **knobs):
    catalog = open_catalog()
    kernel = catalog.kernel(name)
    settings = {knob: [value] for knob, value in {"ise": "bitmanip+zkn", **knobs}.items()}
    point = variants.one_point(kernel, catalog.platform, settings, JobChoice().for_kernel(kernel))
    return Bench(Request(point, kernel, catalog.platform))


def signed(bench, length):
    return bench.reference.sample(bench.kernel.interface.ops["verify"], Job(("verify",), length, 0))


def forged(vector, field, position):
    data = bytearray(vector.fields[field])
    data[position] ^= 1
    return Vector("verify", vector.fields | {field: bytes(data)}, f"{field}[{position}]", rejected=True)


@pytest.mark.parametrize("knobs", [{}, {"opt": "Os", "unroll": 1, "blocks": "streamed"}], ids=str)
def test_lms_pads_messages_around_each_boundary(knobs):
    """54 bytes come before the message."""
    bench = bench_of("lms-sha256", **knobs)
    assert bench.check([signed(bench, length) for length in (0, 1, 2, 9, 10, 11, 74)]) == 7


@pytest.mark.parametrize(
    ("name", "key_bytes", "signature_bytes"),
    [
        # The types, the identifier and the root; the leaf, a type, the randomizer, a chain, a type, the path.
        ("lms-sha256", (0, 3, 4, 7, 23, 24, 55), (0, 3, 7, 39, 2183, 2187, 2507)),
        # The seed and the root; the randomizer, a FORS tree, and the top layer's chains and path.
        pytest.param("slh-dsa-sha2-128s", (15, 16, 31), (15, 16, 2927, 7711, 7855), marks=pytest.mark.long),
    ],
)
def test_a_change_in_any_part_is_refused(name, key_bytes, signature_bytes):
    bench = bench_of(name)
    valid = signed(bench, 32)
    forgeries = [forged(valid, "public_key", position) for position in key_bytes]
    forgeries += [forged(valid, "signature", position) for position in signature_bytes]
    assert bench.check([valid, *forgeries]) == 1 + len(forgeries)
