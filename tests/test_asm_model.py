"""The model of assembly, on the spellings that compilers and people use."""

import pytest

from dse.asm.decoding import Decoder, InstructionSet
from dse.asm.effects import Effect
from dse.asm.mnemonics import Signature
from dse.asm.printing import text_of
from dse.asm.regions import tag_region, with_region_symbols
from dse.asm.registers import NUMBERS
from dse.asm.schedule import schedule
from dse.asm.symbols import defines
from dse.asm.syntax import Statement, parse
from dse.catalog.platform import built_in_platform

DECODER = Decoder(InstructionSet.of(built_in_platform(), 32))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: b:\tli\ta0,1 # one\r\n", [Statement("a"), Statement("b", "li", "a0,1", "# one")]),
        ("nop; ret #x", [Statement("", "nop", "", "#x"), Statement("", "ret", "", "#x")]),
        (r'.string "a;b#c\"/*" # d', [Statement("", ".string", r'"a;b#c\"/*"', "# d")]),
        ("li a0, '#'; li a1, ';", [Statement("", "li", "a0, '#'"), Statement("", "li", "a1, ';")]),
        ("li /* why */ a0, 1 /* how\n*/", [Statement("", "li", "a0, 1", "# how"), Statement(comment="#")]),
        ("size = 4", [Statement("", ".set", "size, 4")]),
    ],
)
def test_statements_are_split_as_the_assembler_splits_them(text, expected):
    assert parse(text) == expected
    assert [s.code for s in parse(text_of(expected)) if s.code] == [s.code for s in expected if s.code]


@pytest.mark.parametrize(
    ("text", "effect", "writes", "reads"),
    [
        ("add x5, fp, a1", Effect.COMPUTE, "t0", "s0 a1"),
        ("sltu a0, a1, 1", Effect.COMPUTE, "a0", "a1"),
        ("addi a0, a1, SIZE", Effect.COMPUTE, "a0", "a1"),
        ("aes32esi a0, a1, a2, 3", Effect.COMPUTE, "a0", "a1 a2"),
        ("sm3mw a0, a1, 0", Effect.STATE, "zero", "a0 a1"),
        ("lw a0, %lo(key)(a1)", Effect.LOAD, "a0", "a1"),
        ("lw a0, .LC0", Effect.LOAD, "a0", ""),
        ("sb a0, (sp)", Effect.STORE, "zero", "a0 sp"),
        ("bgeu a0, a1, 1b", Effect.BRANCH, "zero", "a0 a1"),
        ("call memcpy@plt", Effect.CALL, "ra", ""),
        ("tail f", Effect.JUMP, "t1", ""),
        ("jr ra", Effect.RETURN, "zero", "ra"),
        ("add a0, a1, other_name", Effect.UNKNOWN, "zero", ""),
        ("sw a0, key, t0", Effect.UNKNOWN, "zero", ""),
        ("my_macro a0, a1", Effect.UNKNOWN, "zero", ""),
        ("jr a5", Effect.ERRATIC, "zero", ""),
        ("beqz a0, .+8", Effect.ERRATIC, "zero", ""),
    ],
)
def test_effects(text, effect, writes, reads):
    found = DECODER.decode(*parse(text))
    assert (found.effect, found.writes) == (effect, NUMBERS[writes])
    assert found.reads == tuple(NUMBERS[name] for name in reads.split())


def test_an_instruction_may_have_three_sources():
    found = Decoder(InstructionSet(32), {"mix": Signature(True, 3, 1)}).decode(
        *parse("mix t0, a0, a1, a2, 7")
    )
    assert found.with_registers(6, found.reads[::-1]).text == "mix t1, a2, a1, a0, 7"


def test_a_macro_is_never_moved_into_a_stall():
    text = "lw t0, 0(a0)\nadd t1, t0, t0\nclear_all t2\n"
    assert parse(schedule(text, DECODER)) == parse(text)


FILE = """.section .text.add
.globl add, missing; .weak table; .comm shared, 4; .local own; .comm own, 4
add: add a0, a0, a1; call add.part.0; lui a0, %hi(table); tail add
add.part.0: alias = add
table: .string "add" # unused:
"""


def test_symbols():
    assert [name for name in ("alias", "table", "missing", "unused", "ad") if defines(FILE, name)] == [
        "alias",
        "table",
    ]


def test_the_innermost_region_names_each_instruction():
    text = tag_region("outer", "li a0, 1; li a1, 2\n" + tag_region("inner", "nop\n") + "ret\n")
    marks = [statement.label for statement in parse(with_region_symbols(text)) if statement.label]
    assert [mark.strip('"').rpartition(".")[2] for mark in marks] == ["outer", "inner", "outer"]
