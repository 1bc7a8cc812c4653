"""gf-flex and gf-fixed against the galois library."""

import itertools
import random
from functools import cache

import galois
import pytest

from dse.catalog.platform import built_in_platform
from dse.measure.area import synthesize_unit
from tests.unit_bench import Case, Variant, check_verilog, run_cases

GENERATORS = {0x11B: 3, 0x11D: 2, 0x1009: 3, 0x13: 2, 0x1100B: 2}
MODULI = list(GENERATORS)  # by `idx`
PAPERS_FIELDS = (("fields", "0x11b+0x11d+0x1009"),)
OPERATIONS = {
    "ffadd": lambda a, b: a + b,
    "ffmul": lambda a, b: a * b,
    "ffinv": lambda a, b: a ** (type(a).order - 2),
    "ffsqr": lambda a, b: a * a,
}


def degree(modulus):
    return modulus.bit_length() - 1


@cache
def field(modulus):
    # Unless it is given a generator and told not to verify it, the library starts its JIT compiler.
    options = {"primitive_element": GENERATORS[modulus], "verify": False, "compile": "python-calculate"}
    return galois.GF(2, degree(modulus), irreducible_poly=modulus, **options)


def row(name, xlen=32):
    return next(row for row in built_in_platform().instructions(xlen) if row.name == name)


def check(variant, expected, folder):
    """`expected` holds each case with its result, in the order to run them."""
    outcomes = run_cases(variant.hardware, [case for case, _ in expected], folder)
    latency = dict(variant.knobs).get("latency", 1)
    assert outcomes
    for (case, result, cycles), (_, answer) in zip(outcomes, expected, strict=True):
        is_deep = case.row.name.startswith(("ffinv", "ffred"))
        assert (result, cycles) == (answer, latency if is_deep else 1), str(case)


def fixed_cases(name, modulus, pairs, xlen=32):
    """The operands get random bits above the field's degree."""
    rng, instruction, m = random.Random(modulus), row(name, xlen), degree(modulus)
    immediates = {"idx": MODULI.index(modulus)} if instruction.immediates else {}
    answers = OPERATIONS[name[:5]](*map(field(modulus), zip(*pairs, strict=True)))
    return [
        (Case(instruction, *(rng.getrandbits(xlen - m) << m | x for x in pair), immediates), int(answer))
        for pair, answer in zip(pairs, answers, strict=True)
    ]


def sampled_pairs(m, count):
    rng, edges = random.Random(m), [0, 1, 2**m - 1, 2 ** (m - 1)]
    return [
        *itertools.product(edges, edges),
        *((rng.getrandbits(m), rng.getrandbits(m)) for _ in range(count)),
    ]


@pytest.mark.parametrize(
    "operation, modulus",
    [
        pytest.param(*circuit, marks=[pytest.mark.long] * (circuit == ("ffmul", 0x11B)))
        for circuit in itertools.product(["ffmul", "ffinv", "ffsqr"], MODULI)
    ],
)
def test_each_circuit_alone_exhaustively_up_to_eight_bits(operation, modulus, tmp_path):
    name, m = f"{operation}.{modulus:x}", degree(modulus)
    seconds = range(2**m) if operation == "ffmul" else [0]
    pairs = list(itertools.product(range(2**m), seconds)) if m <= 8 else sampled_pairs(m, 200)
    expected = fixed_cases(name, modulus, pairs)
    check(Variant("gf-fixed", groups=(name,)), expected, tmp_path)
    assert all(case.meaning(32) == answer for case, answer in expected[:: len(expected) // 16])


@pytest.mark.parametrize("xlen, latency", [(32, 1), (64, 1), (32, 2)])
def test_idx_selects_the_field(xlen, latency, tmp_path):
    expected = [
        case
        for name, modulus in itertools.product(OPERATIONS, MODULI)
        for case in fixed_cases(name, modulus, sampled_pairs(degree(modulus), 8), xlen)
    ]
    random.Random(0).shuffle(expected)
    check(Variant("gf-fixed", xlen, knobs=(("latency", latency),)), expected, tmp_path)
    assert [case.meaning(xlen) for case, _ in expected] == [answer for _, answer in expected]


def test_a_field_that_the_knob_does_not_list_gives_zero(tmp_path):
    expected = [(Case(row(name), 3, 5, {"idx": idx}), 0) for name in OPERATIONS for idx in (3, 4, 5, 64)]
    expected += [case for name in OPERATIONS for case in fixed_cases(name, 0x1009, [(3, 5)])]
    check(Variant("gf-fixed", knobs=PAPERS_FIELDS), expected, tmp_path)


def test_special_cases_share_the_unit_with_a_general_form(tmp_path):
    uses = [("ffmul", 0x11B), ("ffinv.11d", 0x11D), ("ffsqr.1009", 0x1009)]
    expected = [case for name, modulus in uses for case in fixed_cases(name, modulus, sampled_pairs(8, 8))]
    check(Variant("gf-fixed", groups=tuple(name for name, _ in uses)), expected, tmp_path)


def flex_cases(modulus, products, xlen=32):
    """Selects the field, then reduces each product, with random bits above its 2m - 1."""
    rng, m, word = random.Random(modulus), degree(modulus), 2**xlen
    cases = [(Case(row("ffwidth", xlen), m, modulus % 2**32, {}), 0)]
    reduction, divisor = row("ffred", xlen), galois.Poly.Int(modulus)
    for product in products:
        operands = rng.getrandbits(2 * xlen - 2 * m + 1) << 2 * m - 1 | product
        cases.append((Case(reduction, *divmod(operands, word), {}), int(galois.Poly.Int(product) % divisor)))
    return cases


@pytest.mark.long
def test_gf_flex_reduces_every_product_of_the_eight_bit_fields(tmp_path):
    expected = [case for modulus in (0x11B, 0x11D) for case in flex_cases(modulus, range(2**15))]
    check(Variant("gf-flex", knobs=(("degree", 8),)), expected, tmp_path)


@pytest.mark.parametrize(
    "xlen, largest, latency",
    [
        *((32, largest, 1) for largest in (32, 16, 12, 8, 4)),
        (64, 32, 1),
        (32, 16, 2),
        (32, 32, 4),
        (32, 4, 4),
    ],
)
def test_gf_flex_reduces_at_every_degree(xlen, largest, latency, tmp_path):
    rng, expected = random.Random(largest), []
    for m in rng.sample(2 * list(range(2, largest + 1)), 2 * (largest - 1)):
        products = [2 ** (2 * m - 1) - 1, *(rng.getrandbits(2 * m - 1) for _ in range(8))]
        expected += flex_cases(1 << m | rng.getrandbits(m), products, xlen)
    check(Variant("gf-flex", xlen, knobs=(("degree", largest), ("latency", latency))), expected, tmp_path)


@pytest.mark.parametrize(
    "variant",
    [
        Variant("gf-flex"),
        Variant("gf-flex", 64, knobs=(("degree", 12),)),
        Variant("gf-flex", knobs=(("degree", 4), ("latency", 4))),
        Variant("gf-fixed", 64),
        Variant("gf-fixed", groups=("ffinv.1100b", "ffinv.13"), knobs=(("latency", 2),)),
        Variant("gf-fixed", groups=("ffinv.11d",)),
        Variant("gf-fixed", groups=("ffmul",), knobs=(("fields", "0x13"),)),
    ],
    ids=str,
)
def test_verilog_is_clean_and_within_pyverilogs_subset(variant, tmp_path):
    check_verilog(variant, tmp_path)


def test_a_field_costs_area_only_where_it_is_used():
    def area(*groups):
        variant = Variant("gf-fixed", groups=groups)
        return synthesize_unit(variant.unit, variant.hardware).area

    assert area("ffmul.11d") < 0.5 * area("ffmul.11d", "ffmul.1009")
