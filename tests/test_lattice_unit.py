"""The lattice unit against arithmetic on Python's integers."""

import itertools
import random

import pytest

from tests.unit_bench import PRODUCT_CYCLES, Case, Variant, check_verilog, run_cases
from tests.unit_models import join, split

KEM_Q, DSA_Q = 3329, 8380417
GROUPS = ("kem", "kem-butterfly", "dsa", "dsa-butterfly")
OPERATIONS = {
    "add": lambda a, b, c: a + b,
    "sub": lambda a, b, c: a - b,
    "mul": lambda a, b, c: a * b,
    "mac": lambda a, b, c: a * b + c,
    "mirror": lambda a, b, c: 2 * a - b,
}


def model(case):
    prime, operation = case.row.name.split(".")
    sources = case.rs1, case.rs2, case.rs3
    if prime == "dsa":
        return OPERATIONS[operation](*(source % 2**23 for source in sources)) % DSA_Q
    a, b, c = ([half % 2**12 for half in split(source, 32, 16)] for source in sources)
    if operation == "fold":
        return join([sum(a) % KEM_Q, sum(b) % KEM_Q], 16)
    if operation.endswith("x"):
        operation, b = operation[:-1], b[::-1]
    return join([OPERATIONS[operation](*halves) % KEM_Q for halves in zip(a, b, c, strict=True)], 16)


def documented_cycles(variant, name):
    if name[4:7] not in ("mul", "mac"):
        return 1
    if ("multiplier", "own") in variant.knobs:
        return dict(variant.knobs).get("latency", 1)
    return 1 + PRODUCT_CYCLES[variant.m] * (2 if name.startswith("kem") else 1)


def unit(multiplier, groups=(), m="fast"):
    return Variant("lattice", groups=groups, knobs=(("multiplier", multiplier),), m=m)


def variants():
    """Every subset of the groups. CI takes each group alone, and all of them."""
    two_cycles = Variant("lattice", knobs=(("multiplier", "own"), ("latency", 2)))
    yield pytest.param(two_cycles, id=str(two_cycles))
    yield from (pytest.param(v, id=str(v)) for v in (unit("shared", m="medium"), unit("own", m="none")))
    for multiplier, size in itertools.product(("shared", "own"), range(1, len(GROUPS) + 1)):
        for groups in itertools.combinations(GROUPS, size):
            quick = multiplier == "shared" and size in (1, len(GROUPS))
            variant = unit(multiplier, groups)
            yield pytest.param(variant, id=str(variant), marks=() if quick else pytest.mark.long)


def awkward_operand(row, rng):
    """Random bits, or a coefficient at an edge. The bits that do not count are random too."""

    def field(q, width):
        bits = q.bit_length()
        edges = [0, 1, q // 2, q - 1, q, 2**bits - 1]
        return rng.getrandbits(width - bits) << bits | rng.choice([rng.choice(edges), rng.getrandbits(bits)])

    return field(DSA_Q, 32) if row.name.startswith("dsa") else join([field(KEM_Q, 16), field(KEM_Q, 16)], 16)


@pytest.mark.parametrize("variant", list(variants()))
def test_instructions_match_the_model_in_their_documented_cycles(variant, tmp_path):
    rng, cases = random.Random(1), []
    for row in rng.choices(variant.hardware.instructions, k=1000):
        a, b, c = (awkward_operand(row, rng) for _ in range(3))
        cases.append(Case(row, a, b, {}, c))
    for case, result, cycles in run_cases(variant.hardware, cases, tmp_path):
        assert (result, cycles) == (model(case), documented_cycles(variant, case.row.name)), str(case)
        if variant == unit("own", m="none"):
            assert result == case.meaning(32), str(case)


@pytest.mark.parametrize("variant", list(variants()))
def test_the_verilog_is_clean(variant, tmp_path):
    check_verilog(variant, tmp_path)


@pytest.mark.parametrize(("prime", "q"), [("kem", KEM_Q), ("dsa", DSA_Q)])
def test_sums_on_either_side_of_a_multiple_of_q_are_reduced(prime, q, tmp_path):
    """There a wrong estimate of the quotient shows first. For 3329 it tries every multiple."""
    hardware = unit("own", (f"{prime}-butterfly",)).hardware
    mac = next(row for row in hardware.instructions if row.name == f"{prime}.mac")
    largest, copies = 2 ** q.bit_length() - 1, 0x10001 if prime == "kem" else 1
    quotients = range(1, largest**2 // q + 1)
    cases = []
    for quotient in random.Random(q).sample(quotients, min(len(quotients), 5040)):
        for total in (quotient * q - 1, quotient * q):
            factor, addend = divmod(total, largest)
            cases.append(Case(mac, largest * copies, factor * copies, {}, addend * copies))
    results = [result for _, result, _ in run_cases(hardware, cases, tmp_path)]
    assert results == [(q - 1) * copies, 0] * (len(cases) // 2)
