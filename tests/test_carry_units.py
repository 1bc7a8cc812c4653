"""The units mac and madd against their models."""

import random

import pytest

from tests.carry_models import CarryUnits
from tests.unit_bench import PRODUCT_CYCLES, Case, Variant, check_verilog, run_cases
from tests.unit_models import WORD, join

OWN, TWO_CYCLES = (("multiplier", "own"),), (("latency", 2),)
VARIANTS = [
    *(Variant(name, m=m) for name in ("mac", "madd") for m in PRODUCT_CYCLES),
    *(Variant(name, knobs=OWN) for name in ("mac", "madd")),
    Variant("mac", knobs=TWO_CYCLES, m="medium"),
    Variant("madd", knobs=TWO_CYCLES, m="fast"),
    *(Variant(name, knobs=OWN + TWO_CYCLES) for name in ("mac", "madd")),
    Variant("madd", groups=("multiply",), m="fast"),
    Variant("madd", groups=("multiply",), knobs=OWN),
    Variant("madd", groups=("carry",)),
]


def awkward_word(rng):
    return rng.choice([rng.choice([0, 1, 2**31, WORD - 1, WORD]), rng.getrandbits(32)])


def random_cases(rows, rng):
    for index, row in enumerate(rng.choices(rows, k=600)):
        a, b, c = (awkward_word(rng) for _ in range(3))
        flags = {"fresh": int(index == 0 or rng.random() < 0.1), "shift": int(rng.random() < 0.3)}
        yield Case(row, a, b, flags if row.immediates else {}, c)


def documented_cycles(variant, name):
    if name not in ("mac.mul", "maddlu", "maddhu"):
        return 1
    knobs = dict(variant.knobs)
    return (1 if "multiplier" in knobs else PRODUCT_CYCLES[variant.m]) + knobs.get("latency", 1) - 1


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_instructions_match_their_models_in_their_documented_cycles(variant, tmp_path):
    cases, model = list(random_cases(variant.hardware.instructions, random.Random(1))), CarryUnits()
    for case, result, cycles in run_cases(variant.hardware, cases, tmp_path):
        expected = model.execute(case.row.name, *case.sources, *case.immediates.values())
        assert (result, cycles) == (expected, documented_cycles(variant, case.row.name)), str(case)
        if variant == Variant("madd", knobs=OWN):
            assert result == case.meaning(32), str(case)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_the_verilog_is_clean(variant, tmp_path):
    check_verilog(variant, tmp_path)


def test_the_accumulator_holds_128_of_the_largest_products(tmp_path):
    hardware = Variant("mac", m="fast").hardware
    rows = {row.name: row for row in hardware.instructions}
    products = [Case(rows["mac.mul"], WORD, WORD, {"fresh": int(i == 0), "shift": 0}) for i in range(128)]
    reads = [Case(rows["mac.add"], 0, 0, {"fresh": 0, "shift": 1})] * 4
    results = [result for _, result, _ in run_cases(hardware, products + reads, tmp_path)]
    assert join(results[128:], 32) == 128 * WORD**2
