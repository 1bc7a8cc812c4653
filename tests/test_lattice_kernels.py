"""ML-KEM and ML-DSA: what the known answers leave open."""

import pytest

from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.measure.bench import Bench
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from tests.test_kernels import CATALOG, PLATFORM, check_every_operation, covering, points_of
from tests.unit_models import join, split

WITH_UNITS = {"ise": "keccak-state", "lattice_ise": "butterfly"}
ON_SECRETS = {
    **dict.fromkeys(("ml-kem-512", "ml-kem-768", "ml-kem-1024"), ("keygen", "encapsulate", "decapsulate")),
    **dict.fromkeys(("ml-dsa-44", "ml-dsa-65"), ("keygen", "sign")),
}


def request_for(name, knobs, ops=None):
    kernel = CATALOG.kernel(name)
    settings = {knob: [value] for knob, value in knobs.items()}
    point = variants.one_point(kernel, PLATFORM, settings, JobChoice(ops).for_kernel(kernel))
    return Request(point, kernel, PLATFORM)


@pytest.mark.parametrize("name", ["ml-kem-512", "ml-dsa-44"])
def test_a_variant_with_both_units_is_right(name):
    request = request_for(name, WITH_UNITS)
    check_every_operation(request.kernel, request.point)


@pytest.mark.parametrize("knobs", [{}, WITH_UNITS], ids=str)
def test_a_secret_key_is_decoded_modulo_q(knobs):
    """FIPS 203 reduces each field of 12 bits, and decapsulation refuses no key."""
    bench = Bench(request_for("ml-kem-512", knobs))
    known = next(vector for vector in bench.kernel.vectors if vector.op == "decapsulate").fields
    key, length = known["secret_key"], 4 * 384  # two polynomials of s, and two of t
    fields = split(int.from_bytes(key[:length], "little"), 8 * length, 12)
    raised = join([field + 3329 if field + 3329 < 2**12 else field for field in fields], 12)
    unreduced = raised.to_bytes(length, "little") + key[length:]
    assert unreduced != key
    assert bench.check([Vector("decapsulate", known | {"secret_key": unreduced}, "unreduced")]) == 1


@pytest.mark.long
@pytest.mark.parametrize(("name", "attempts"), [("ml-dsa-44", 4), ("ml-dsa-65", 5)])
def test_the_timed_signature_takes_the_mean_number_of_attempts(name, attempts):
    assert evaluate(request_for(name, WITH_UNITS, ["sign"])).ops["sign"]["attempts"] == attempts


@pytest.mark.long
@pytest.mark.parametrize("name", ON_SECRETS)
def test_each_knob_value_keeps_the_secrets_of_every_operation(name):
    kernel = CATALOG.kernel(name)
    job = JobChoice(ON_SECRETS[name]).for_kernel(kernel)
    for point in covering(kernel, points_of(kernel), 1):
        record = evaluate(Request(Point(name, point.changes, job), kernel, PLATFORM))
        assert (record.constant_time, record.accepted_leaks) == (True, []), (record.knobs, record.reason)
