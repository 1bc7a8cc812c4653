import ast
import json
import random
import re
from itertools import product

import pytest

from dse.asm.decoding import Decoder, InstructionSet
from dse.asm.numbers import number
from dse.asm.syntax import parse
from dse.catalog.platform import built_in_platform
from dse.rewrite.algebra import words
from dse.rewrite.algebra.integers import value_of
from dse.rewrite.algebra.operations import apply
from dse.rewrite.algebra.patterns import simplified
from dse.rewrite.algebra.semantics import evaluated, formula_of
from dse.rewrite.code.meaning import meaning_of
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.build import MAX_PROPOSALS, units_of
from dse.rewrite.unit.notation import expression, pattern_texts, table_names
from tests.propose_machine import ALU, WORD, analyse, matches_of, proposals_for, random_program, signed
from tests.unit_models import MODELS, ror


def select(condition, a, b):
    return a if condition else b


def formula_word(formula, xlen=32):
    return evaluated(formula, (words.register(0, xlen), words.register(1, xlen)), xlen)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(["a", "a", "b", rng.choice([0, 1, 0xFF, WORD, rng.getrandbits(32)])])
    op = rng.choice([*ALU, "ror", "select"])
    if op == "select":
        return op, *(random_formula(rng, rng.randrange(depth)) for _ in range(3))
    by_constant = op in ("sll", "srl", "sra", "ror") and rng.random() < 0.8
    right = rng.randrange(32) if by_constant else random_formula(rng, rng.randrange(depth))
    return op, random_formula(rng, depth - 1), right


def plain_value(formula, a, b):
    if not isinstance(formula, tuple):
        return {"a": a, "b": b}.get(formula, formula)
    op, *operands = formula
    return (ALU | {"ror": ror, "select": select})[op](
        *(plain_value(operand, a, b) for operand in operands)
    ) & WORD


def test_the_normal_form_and_its_stored_form_keep_the_value():
    rng = random.Random(0)
    for _ in range(1500):
        formula = random_formula(rng, rng.randrange(1, 6))
        word = formula_word(formula)
        for a, b in [(0, WORD), *((rng.getrandbits(32), rng.getrandbits(32)) for _ in range(3))]:
            assert value_of(word, a, b) == plain_value(formula, a, b), formula
            assert not plain_value(formula, a, b) & ~word.support, formula
        simple = simplified(word)
        assert value_of(simple, a, b) == plain_value(formula, a, b), formula
        document = json.loads(json.dumps(Proposal.of([word]).document()))
        assert Proposal.from_document("x", document).patterns == (word,), formula


def chosen(text, k):
    """An expression with each `{a, b}[k]` resolved."""

    def choice(found):
        choices = ast.parse(f"_[{found[1]}]", mode="eval").body.slice.elts
        return ast.unparse(choices[k]).join(("", "") if isinstance(choices[k], ast.Slice) else "()")

    text, count = re.subn(r"\{([^{}]*)\}\[k\]", choice, text)
    return chosen(text, k) if count else text


def read(node, names):
    """The value that a reader who knows C's precedence gives an expression."""
    infix = {"Add": "add", "Sub": "sub", "BitAnd": "and", "BitOr": "or", "BitXor": "xor"}
    infix |= {"LShift": "sll", "RShift": "srl", "Mult": "mul"}
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(op, operand):
            return ~read(operand, names) + isinstance(op, ast.USub) & WORD
        case ast.BinOp(left, op, right):
            return ALU[infix[type(op).__name__]](read(left, names), read(right, names)) & WORD
        case ast.Call(ast.Name(name), operands):
            return (ALU | {"ror": ror, "select": select})[name](
                *(read(operand, names) for operand in operands)
            ) & WORD
        case ast.Subscript(word, ast.Slice(high, low)):
            return read(word, names) % (2 << high.value) >> low.value
        case ast.Subscript(word, index):
            word, index = read(word, names), read(index, names)
            return word >> index & 1 if isinstance(word, int) else word[index]


def test_a_printed_expression_is_what_the_instruction_computes():
    rng = random.Random(1)
    patterns = [formula_word(random_formula(rng, rng.randrange(1, 4))) for _ in range(600)]
    patterns += [match.pattern for seed in range(3) for match in matches_of(analyse(random_program(seed)))]
    for proposal in proposals_for(pattern for pattern in patterns if pattern.inputs):
        tables = {name: table for table, name in table_names(proposal).items()}
        whole = expression(proposal)
        for k, (pattern, own) in enumerate(zip(proposal.patterns, pattern_texts(proposal), strict=True)):
            for text in (own, chosen(whole, k)):
                rs1, rs2 = rng.getrandbits(32), rng.getrandbits(32)
                value = read(ast.parse(text, mode="eval").body, {"rs1": rs1, "rs2": rs2, **tables})
                assert value == value_of(pattern, rs1, rs2), text


@pytest.mark.parametrize("xlen", [32, 64])
def test_units_instructions_mean_what_their_models_say(xlen):
    rng, known = random.Random(0), 0
    for row in built_in_platform().instructions(xlen):
        for _ in range(8):
            immediates = {field.name: rng.getrandbits(field.width) for field in row.immediates}
            immediates |= {"scale": rng.randrange(3)} if "scale" in immediates else {}
            formula = formula_of(row.name, len(row.registers) - 1, tuple(immediates.values()), xlen)
            if formula is not None:
                a, b, known = rng.getrandbits(xlen), rng.getrandbits(xlen), known + 1
                expected = MODELS[row.name](xlen, a, b, **immediates) % 2**xlen
                assert value_of(formula_word(formula, xlen), a, b) == expected, row.name
    assert known > 100


def test_word_instructions_of_rv64():
    rng = random.Random(0)
    for op, _ in product(["add", "sub", "sll", "srl", "sra"], range(20)):
        a, b = rng.getrandbits(64), rng.getrandbits(64)
        expected = signed(ALU[op](a & WORD, b & WORD) & WORD) % 2**64
        assert value_of(formula_word(formula_of(f"{op}w", 2, (), 64), 64), a, b) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("or", ("srl", "a", 7), ("sll", "a", 25)), ("ror", "a", 7)),
        (("add", ("srl", "a", 7), ("sll", "a", 25)), ("ror", ("ror", "a", 3), 4)),
        (("and", ("sra", "a", 24), 0xFF), ("srl", "a", 24)),
        (("xor", ("ror", "a", 9), ("ror", "b", 9)), ("ror", ("xor", "b", "a"), 9)),
        (("and", ("xor", "a", -1), ("xor", "b", -1)), ("xor", ("or", "a", "b"), -1)),
    ],
)
def test_equal_functions_are_one_word(first, second):
    assert formula_word(first) is formula_word(second)


def test_a_rotated_table_is_the_rotation_of_a_table_and_a_linear_one_is_wiring():
    rng, index = random.Random(0), formula_word(("and", "a", 0xF))
    table = [rng.getrandbits(32) for _ in range(16)]
    turned = apply("ror", words.of_table(tuple(table), index), words.constant(8, 32))
    assert turned is words.of_table(tuple(ror(entry, 8) for entry in table), index)
    assert words.of_table(tuple(n << 3 for n in range(16)), index) is formula_word(
        ("sll", ("and", "a", 0xF), 3)
    )


def test_a_stored_proposal_keeps_its_name_and_meaning():
    term = {"op": "rs1", "ror": 7, "and": WORD}
    document = {"format": 1, "xlen": 32, "patterns": [{"xor": [term], "constant": 0}]}
    proposal = Proposal.of(list(Proposal.from_document("", document).patterns))
    assert (proposal.name, expression(proposal)) == ("xfe323d2d", "ror(rs1, 7)")


def test_a_full_set_of_proposals_fits_custom_2():
    proposals = [
        Proposal.of([formula_word(("xor", ("ror", "a", turn), n)) for turn in range(n + 1)])
        for n in range(MAX_PROPOSALS)
    ]
    rows = built_in_platform().with_units(units_of(proposals)).instructions(32)
    assert sum(row.match & 0x7F == 0b1011011 for row in rows) == MAX_PROPOSALS


def test_an_intrinsic_reads_like_its_mnemonic():
    rows = built_in_platform().instructions(32)
    (row,) = (row for row in rows if row.name == "grevi")
    text = f".insn i 0x13, 0x5, a0, a1, (({row.match >> 20:#x}|(7<<0))^0x800)-0x800"
    encoded, plain = map(Decoder(InstructionSet(32, tuple(rows))).decode, parse(f"{text}; brev8 a0, a1"))
    assert (encoded.writes, encoded.reads) == (plain.writes, plain.reads)
    assert meaning_of(encoded, 32) == meaning_of(plain, 32) is not None
    assert encoded.text == text


@pytest.mark.parametrize(
    ("text", "value"), [("1 + 2 | 1", 4), ("-(3 << 2)", -12), ("010", None), ("(1", None), ("table", None)]
)
def test_numbers_follow_the_assembler(text, value):
    assert number(text) == value
