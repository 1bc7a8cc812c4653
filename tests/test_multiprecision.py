"""The generator of multi-precision code against Python's integers, and the kernels at their edges."""

import itertools
import operator
import random
import re

import pytest
from Crypto.PublicKey import ECC

from dse.build.api_sizes import open_catalog
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.bench import Bench
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from dse.render.modules import python_modules
from tests.carry_models import CarryUnits
from tests.unit_models import join, split

CATALOG = open_catalog()
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
MODULI = {
    "25519": 2**255 - 19,
    "ed25519-order": 2**252 + 27742317777372353535851937790883648493,
    "p256": 2**256 - 2**224 + 2**192 + 2**96 - 1,
    "p256-order": P256_ORDER,
    "secp256k1": 2**256 - 2**32 - 977,  # no kernel has these two
    "largest-fold": 2**255 - 1023,
}
R, SCALE = 2**256, 121665
BASE_INSTRUCTIONS = {
    "li": int,
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "slli": operator.lshift,
    "srli": operator.rshift,
    "sltu": operator.lt,
    "mul": operator.mul,
}
every_instruction_set = pytest.mark.parametrize(
    ("radix", "ise"), [(32, "base"), (64, "base"), (32, "mac"), (32, "madd")]
)


@pytest.fixture(scope="module")
def generator():
    with python_modules(CATALOG.kernel("x25519").files).running() as modules:
        return modules["generator"]


class Machine:
    """Runs a routine's assembly. To read a register or an address that was never written is an error."""

    def __init__(self, routine):
        self.routine, self.bits = routine, routine.word_bits
        self.lines = [re.findall(r"[\w.]+", line) for line in routine.assembly().lines if line[0] != "#"]

    def run(self, arrays, **aliases):
        """The arrays afterwards, as lists of words. With `out="a"`, those two arguments are one array."""
        memory = {name: dict(enumerate(words)) for name, words in {"sp": [], "out": [], **arrays}.items()}
        registers = {"zero": 0, "sp": memory["sp"]}
        for index, name in enumerate(self.routine.arguments):
            registers[f"a{index}"] = memory[name] = memory[aliases.get(name, name)]
        units = CarryUnits()
        for op, first, *others in self.lines:
            values = [int(each, 0) if each[0].isdigit() else registers[each] for each in others]
            if op in ("sw", "sd"):
                values[1][8 * values[0] // self.bits] = registers[first]
            else:
                registers.update({first: self._result(op, values, units), "zero": 0})
        return {name: [words[index] for index in sorted(words)] for name, words in memory.items()}

    def _result(self, op, values, units):
        if op in ("lw", "ld"):
            return values[1][8 * values[0] // self.bits]
        if op == "mulhu":
            return values[0] * values[1] >> self.bits
        if op in BASE_INSTRUCTIONS:
            return BASE_INSTRUCTIONS[op](*values) % 2**self.bits
        return units.execute(op, *values)


def awkward_number(bits, rng):
    """Most words are at an edge, so that carries run far."""
    edges = [0, 1, 2**31, 2**32 - 2, 2**32 - 1, 2**32 - 1]
    return join([rng.choice([*edges, rng.getrandbits(32)]) for _ in range(bits // 32)], 32)


def operand_pairs(modulus, limit):
    rng = random.Random(modulus)
    edges = {value % limit for value in (0, 1, modulus - 1, modulus, limit - 1, limit // 2)}
    awkward = [(awkward_number(256, rng) % limit, awkward_number(256, rng) % limit) for _ in range(30)]
    return [*itertools.product(sorted(edges), repeat=2), *awkward]


@every_instruction_set
@pytest.mark.parametrize("modulus", MODULI.values(), ids=MODULI)
def test_field_routines_agree_with_integers_also_in_place(generator, modulus, radix, ise):
    folds = bool(generator.Field("f", modulus, radix).fold)
    scale, over_r = (SCALE, 1) if folds else (0, pow(R, -1, modulus))
    limit = R if folds else modulus
    expected = {
        "f_add": lambda a, b: a + b,
        "f_subtract": lambda a, b: a - b,
        "f_scale_add": lambda a, b: SCALE * a + b,
        "f_multiply": lambda a, b: a * b * over_r,
        "f_square": lambda a, b: a * a * over_r,
    }
    for routine in generator.Field("f", modulus, radix, ise, "full", "own", scale=scale).routines:
        machine, places = Machine(routine), itertools.cycle(routine.arguments)
        for (a, b), place in zip(operand_pairs(modulus, limit), places, strict=False):
            arrays = {"a": split(a, 256, radix), "b": split(b, 256, radix)}
            out = join(machine.run(arrays, out=place)["out"], radix)
            assert out < limit and (out - expected[routine.name](a, b)) % modulus == 0, (routine.name, a, b)


@every_instruction_set
@pytest.mark.parametrize(("a_words", "b_words"), [(8, 1), (4, 4), (8, 8), (16, 16)])
def test_multiply_add_agrees_with_integers(generator, a_words, b_words, radix, ise):
    """The longest one has more words than there are registers."""
    machine, rng = Machine(generator.multiply_add("f", a_words, b_words, radix, ise)), random.Random(1)
    bits = {"a": a_words * radix, "low": a_words * radix, "b": b_words * radix, "high": b_words * radix}
    largest = {name: 2**size - 1 for name, size in bits.items()}
    for numbers in [largest, *({name: awkward_number(bits[name], rng) for name in bits} for _ in range(10))]:
        after = machine.run({name: split(numbers[name], bits[name], radix) for name in bits})
        expected = numbers["a"] * numbers["b"] + numbers["low"] + numbers["high"]
        assert join(after["low"] + after["high"], radix) == expected


@pytest.mark.parametrize("name", ["25519", "p256", "p256-order"])
def test_a_power_chain_spells_its_exponent(generator, name):
    exponent = 2**32 - 1
    for squarings, run in generator.power_chain(MODULI[name] - 2):
        exponent = (exponent << squarings) + 2 ** (2**run) - 1
    assert exponent == MODULI[name] - 2


def request(name, ops, ise):
    kernel = CATALOG.kernel(name)
    point = variants.one_point(kernel, CATALOG.platform, {"ise": [ise]}, JobChoice(ops).for_kernel(kernel))
    return Request(point, kernel, CATALOG.platform)


def encoded(*numbers):
    return b"".join(int(number).to_bytes(32) for number in numbers)


def p256_multiple(scalar):
    return ECC.construct(curve="P-256", d=scalar).pointQ.xy


@pytest.mark.long
def test_p256_verifies_signatures_whose_s_is_hard_to_invert():
    scalar, nonce, vectors = 3**150, 5**100, []
    r = int(p256_multiple(nonce)[0]) % P256_ORDER
    for s in (1, 2, 3, 2**32, 2**224, 2**255, 2**255 - 1, P256_ORDER - 2**64, P256_ORDER - 2, P256_ORDER - 1):
        fields = {
            "public_key": encoded(*p256_multiple(scalar)),
            "digest": encoded((s * nonce - r * scalar) % P256_ORDER),
            "signature": encoded(r, s),
        }
        vectors.append(Vector("verify", fields, f"s = {s:#x}"))
    assert Bench(request("p256", ["verify"], "mac")).check(vectors) == len(vectors)


@pytest.mark.long
@pytest.mark.parametrize("ise", ["base", "mac", "madd"])
@pytest.mark.parametrize(
    ("name", "ops"),
    [
        ("x25519", "shared"),
        ("p256", "verify shared"),
        ("p256-sign", "keygen sign"),
        ("ed25519", "verify setkey sign"),
    ],
)
def test_operations_on_secrets_take_constant_time(name, ops, ise):
    record = evaluate(request(name, ops.split(), ise))
    assert record.ok and record.constant_time, record.reason or record.leaks
