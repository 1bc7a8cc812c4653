"""Ratified instructions in compilers' output. QEMU says whether the rewritten code computes the same."""

import json
import random
import re
import shutil
from collections import Counter

import pytest

from dse.asm.decoding import InstructionSet
from dse.catalog.platform import built_in_platform
from dse.examples import write_program
from dse.rewrite import apply
from dse.rewrite.algebra import polynomials
from dse.rewrite.algebra.semantics import PRIMITIVES
from dse.rewrite.offered import lookups
from dse.rewrite.offered.repertoire import ByteLookup, Opcode, repertoire_of
from tests.propose_machine import ALU, analyse, execute, matches_of, proposals_for
from tests.random_c import CLANG, HEAD, QEMU_EXTENSIONS, c_table, compiled, outputs, random_c, table_of
from tests.support import run_dse
from tests.unit_models import AES_SBOX, SM4_SBOX, ror

LEVELS = ("O0", "O1", "O2", "O3", "Os")
needs_clang = pytest.mark.skipif(not shutil.which(CLANG), reason="Clang is not installed")

T = c_table("T", table_of("aes32esmi"))
COLUMN = "m[4] ^ T[B(x, 0)] ^ ROR(T[B(y, 1)], 24) ^ ROR(T[B(x, 2)], 16) ^ ROR(T[B(y, 3)], 8)"
SUM0 = "ROR(x, 2) ^ ROR(x, 13) ^ ROR(x, 22)"


def offered(xlen=32):
    rows = built_in_platform().instructions(xlen)
    return tuple(row for row in rows if set(row.extensions) & set(QEMU_EXTENSIONS))


def rewritten(*texts, xlen=32, rows=None):
    files = tuple((str(number), text) for number, text in enumerate(texts))
    instructions = InstructionSet.of(built_in_platform(), xlen)
    return apply.with_offered(files, frozenset(dict(files)), rows or offered(xlen), instructions)


def code_of(text):
    return re.findall(r"^\s+([a-z][^#\n]*?)\s*(?:#.*)?$", text, re.MULTILINE)


def added(text, xlen=32):
    names = {row.name for row in offered(xlen)}
    return Counter(name for line in code_of(text) if (name := line.split()[0]) in names)


def returning(expression, tables=""):
    """It returns 64 bits. Otherwise whatever the compiler left in a1 would count as a result."""
    return f"{HEAD}{tables}u64 run(volatile u32 *m) {{ u32 x = m[0], y = m[1]; return (u32)({expression}); }}"


def checked(folder, *texts, xlen=32):
    """The rewritten program, once QEMU agrees with it."""
    program = rewritten(*texts, xlen=xlen)
    assert not [sequence for function in program.functions for sequence in function.unproved]
    assert outputs(folder, *program.texts.values(), xlen=xlen) == outputs(folder, *texts, xlen=xlen)
    return program


def obstacles(program):
    return " ".join(obstacle for function in program.functions for obstacle in function.obstacles)


def check_random_c(seed, level, compiler, xlen, folder):
    rng = random.Random(seed)
    choices = ("-g", "-fdata-sections", "-mcmodel=medany", "-fno-omit-frame-pointer", "-funroll-loops")
    choices += ("-msave-restore",)
    flags = [flag for flag in choices if rng.random() < 0.3 and (compiler, flag) != ("clang", "-g")]
    text = compiled(random_c(seed), f"-{level}", *flags, xlen=xlen, compiler=compiler)
    (new,) = checked(folder, text, xlen=xlen).texts.values()
    assert added(new, xlen) or (compiler, xlen) == ("clang", 64)  # its 32-bit shifts leave bits above


@pytest.mark.parametrize(
    ("level", "compiler"),
    [*((level, "gcc") for level in ("O0", "O2", "Os")), pytest.param("O2", "clang", marks=needs_clang)],
)
def test_random_c_computes_the_same(level, compiler, tmp_path):
    check_random_c(LEVELS.index(level), level, compiler, 32, tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs_clang)])
@pytest.mark.parametrize("seed", range(5, 105))
def test_much_random_c_computes_the_same(seed, compiler, tmp_path):
    check_random_c(seed, LEVELS[seed % 5], compiler, 64 if seed % 4 == 0 else 32, tmp_path)


def rotations(name, *amounts):
    return " ^ ".join(f"ROR({name}, {amount})" for amount in amounts)


def bytes_of(term):
    return " | ".join(term.format(n=n, shift=8 * n, mirrored=24 - 8 * n) for n in range(4))


SPELLINGS = {
    "plain": (SUM0, "", {"sha256sum0": 1}),
    "nested": ("ROR(x ^ ROR(x ^ ROR(x, 9), 11), 2)", "", {"sha256sum0": 1}),
    "scattered": ("x >> 7 ^ y ^ x << 14 ^ x >> 3 ^ m[2] ^ x << 25 ^ x >> 18", "", {"sha256sig0": 1}),
    "of a sum": (f"({{ x ^= y; {rotations('x', 0, 17, 9)}; }})", "", {"sm3p1": 1}),
    "one amount off": (rotations("x", 2, 13, 23), "", {"rori": 3}),
    "a half of 64 bits": (
        "({ u64 w = (u64)x << 32 | y; ROR64(w, 1) ^ ROR64(w, 8) ^ w >> 7; })",
        "",
        {"sha512sig0l": 1},
    ),
    "rotation by a register": ("ROR(x, y & 31)", "", {"ror": 1}),
    "inverted operand": ("x & ~y", "", {"andn": 1}),
    "byte swap": ("x << 24 | (x & 0xff00) << 8 | x >> 8 & 0xff00 | x >> 24", "", {"rev8": 1}),
    "built-in byte swap": ("__builtin_bswap32(x)", "", {"rev8": 1}),
    "bytes to a word": (bytes_of("(u32)((u8 *)m)[5 + {n}] << {mirrored}"), "", {"packh": 2, "pack": 1}),
    "one table": (COLUMN, T, {"aes32esmi": 4}),
    "last round": ("y ^ (" + bytes_of("(u32)S[B(m[{n}], {n})] << {shift}") + ")", "S", {"aes32esi": 4}),
    "big-endian": (
        " ^ ".join(f"ROR(T[B(x, {3 - n})], {8 * n})" for n in range(4)),
        c_table("T", table_of("aes32dsmi", big_endian=True)),
        {"aes32dsmi": 4, "rev8": 2},
    ),
    "an S-box and its linear layer": (
        f"({{ x = {bytes_of('(u32)S[B(x, {n})] << {shift}')}; {rotations('x', 0, 30, 22, 14, 8)}; }})",
        c_table("S", SM4_SBOX, "static const u8"),
        {"sm4ed": 4, "rev8": 2},
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_is_found(name, tmp_path):
    expression, tables, expected = SPELLINGS[name]
    tables = c_table("S", AES_SBOX, "static const u8") if tables == "S" else tables
    (text,) = checked(tmp_path, compiled(returning(expression, tables), "-O2")).texts.values()
    assert added(text) == expected
    assert "%hi" not in text


def test_a_hash_function_is_found_on_rv64(tmp_path):
    (text,) = checked(tmp_path, compiled(returning(SUM0), "-O2", xlen=64), xlen=64).texts.values()
    assert added(text, 64) == {"sha256sum0": 1}


@pytest.mark.parametrize("xlen", [32, 64])
def test_a_variable_may_be_loaded_by_its_name(xlen, tmp_path):
    text = compiled(returning(f"({SUM0}) + counter", "u32 counter = 5;"), "-O2", "-mcmodel=medany", xlen=xlen)
    assert re.search(r"lw\s+\w+,(counter|\.LANCHOR0)$", text, re.MULTILINE)
    assert added(checked(tmp_path, text, xlen=xlen).texts["0"], xlen)


def test_a_function_may_save_its_registers_through_a_routine(tmp_path):
    callee = "__attribute__((noipa)) u32 next(u32 x) { return x + 1; }"
    text = compiled(returning(f"({{ x = next(y); {SUM0}; }})", callee), "-O2", "-msave-restore")
    assert "__riscv_save_" in text
    assert added(checked(tmp_path, text).texts["0"]) == {"sha256sum0": 1}


def test_only_what_is_offered_is_used():
    rows = tuple(row for row in offered() if row.name == "rori")
    (text,) = rewritten(compiled(returning(SUM0), "-O2"), rows=rows).texts.values()
    assert added(text) == {"rori": 3}


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (T.replace("static const", ""), "indexes T, which is not certain to be constant"),
        (T.replace("static", "__attribute__((weak))"), "indexes T, which is not certain to be constant"),
        (
            c_table("T", [*table_of("aes32esmi")[:255], 0]),
            "looks up T, which no instruction on offer computes",
        ),
        (f"{T.replace(' T[', ' U[')} const u32 *T = U;", "through a pointer whose value is not certain"),
    ],
)
def test_any_other_table_stays_and_the_reason_is_given(table, reason):
    program = rewritten(compiled(returning(COLUMN, table), "-O2", "-fdata-sections"))
    assert "aes32esmi" not in program.texts["0"]
    assert reason in obstacles(program)


def test_a_table_in_another_file_counts_only_where_that_file_is_in_sight(tmp_path):
    user = compiled(returning(COLUMN, "extern const u32 T[256];"), "-O2")
    owner = compiled(f'{HEAD}const char *const names[] = {{"a", "b"}};{T.replace("static", "")}', "-O2")
    assert added(checked(tmp_path, user, owner).texts["0"]) == {"aes32esmi": 4}
    alone = apply.rewriter([], built_in_platform(), 32, offered()).one_file(user)
    assert "aes32" not in alone.text and alone.foreign_tables == ("T",)
    without_aes = [row for row in offered() if "zbkb" in row.extensions]
    assert not apply.rewriter([], built_in_platform(), 32, without_aes).one_file(user).foreign_tables


def in_assembly(body):
    lines = f".text; .globl run; .type run, @function; run:; {body}; ret; .size run, .-run"
    table = ", ".join(map(str, AES_SBOX))
    return f"{lines}; .section .rodata; S:; .byte {table}; .byte 7\n".replace("; ", "\n    ")


SPILL = "addi sp, sp, -16; lui a5, %hi(S); addi a5, a5, %lo(S); sw a5, 8(sp)"
RELOAD = "lw a5, 8(sp); lbu a0, 0(a0); add a0, a5, a0; lbu a0, 0(a0); addi sp, sp, 16"


def test_a_spilled_address_is_followed_and_then_removed(tmp_path):
    (text,) = checked(tmp_path, in_assembly(f"{SPILL}; j .L1; .L1:; {RELOAD}")).texts.values()
    assert added(text) == {"aes32esi": 1}
    assert "%hi" not in text


@pytest.mark.parametrize(
    "change",
    [
        "sb a0, 9(sp)",
        "addi a4, sp, 8; xor a4, a4, a1; sw a0, 0(a4)",
        "addi a1, sp, 4; call elsewhere",
        "bltz a1, .L1; addi a5, a5, 1; sw a5, 8(sp); .L1:",
        "mv a4, sp; bltz a1, .L1; mv a4, a1; .L1:; sw a0, 8(a4)",
        "call setjmp",
    ],
)
def test_a_spilled_address_that_may_have_changed_is_not_trusted(change):
    assert not added(rewritten(in_assembly(f"{SPILL}; {change}; {RELOAD}")).texts["0"])


def test_jump_tables_and_function_pointers_cost_nothing(tmp_path):
    cases = " ".join(f"case {n}: x += m[{n}]; m[9] = ROR(x, {n + 1}); break;" for n in range(8))
    source = f"""{HEAD}
        static u32 mix(u32 x) {{ return {SUM0}; }}
        u32 (*hook)(u32) = mix;
        u32 run(u32 *m) {{ u32 x = m[20]; switch (m[21] & 15) {{ {cases} }} return hook(x) + 1; }}"""
    text = compiled(source, "-O2")
    assert re.search(r"jr\s+a\d", text)
    assert added(checked(tmp_path, text).texts["0"]) == {"sha256sum0": 1, "rori": 8}


@pytest.mark.parametrize(
    ("assembly", "reason"),
    [
        (".rept 2; nop; .endr", "macros, repetitions or conditionals"),
        (".word 0x13", "`.word 0x13` among its instructions"),
        ("j 1f; 1:", "numbered labels"),
        ("beq zero, zero, .+4", "whose effect is not certain"),
    ],
)
def test_what_is_not_understood_costs_only_its_function(assembly, reason, tmp_path):
    odd = f'u32 odd(u32 x) {{ asm volatile("{assembly}"); return ROR(x, 5); }}'
    program = checked(tmp_path, compiled(returning(f"odd(y) + ({SUM0})", odd), "-O2", "-fno-inline"))
    assert added(program.texts["0"]) == {"sha256sum0": 1}
    assert reason in obstacles(program)


def test_debugging_information_changes_no_instruction_and_keeps_its_lines():
    plain, debugged = (compiled(random_c(3), "-O2", *flags) for flags in ([], ["-g"]))
    new = rewritten(debugged).texts["0"]
    assert code_of(new) == code_of(rewritten(plain).texts["0"])
    notes = re.compile(r"^\s*(\.loc|\.cfi_\w+|\.LVL\d+:)[ \t]*(.*)", re.MULTILINE)
    assert notes.findall(new) == notes.findall(debugged)


def test_a_function_writes_no_register_that_it_did_not_write_before():
    """Its callers, and the code that an interrupt stops, may keep values in the others."""

    def written(text):
        operands = (line.replace(",", " ").split() for line in code_of(text))
        return {words[1] for words in operands if len(words) > 2 and words[0] not in ("sw", "sb")}

    text = compiled(returning(SPELLINGS["big-endian"][0], SPELLINGS["big-endian"][1]), "-O1")
    new = rewritten(text).texts["0"]
    assert added(new)
    assert written(new) <= written(text)


def test_a_wrong_match_fails_its_proof_and_the_code_stays(monkeypatch):
    right = lookups._lookups

    def wrong(*arguments):
        found = right(*arguments)
        return [(turn, ByteLookup(Opcode("aes32dsmi", use.immediates), byte)) for turn, (use, byte) in found]

    monkeypatch.setattr(lookups, "_lookups", wrong)
    text = compiled(returning("y ^ T[x & 255]", T), "-O2")
    result = apply.rewriter([], built_in_platform(), 32, offered()).one_file(text)
    assert result.text == text
    assert "`aes32dsmi` was not proved right in run" in result.unproved


def test_proposals_reach_one_file_unless_their_proof_fails(monkeypatch):
    body = "srli t0, a0, 5; slli t1, a0, 27; .LVL1:; .loc 1 2 3; or a0, t0, t1; add a0, a0, a1"
    text = in_assembly(body).replace("run", "main")
    longest = max(matches_of(analyse(text.replace(".LVL1:", ""))), key=lambda match: len(match.cut.cone))
    proposals = proposals_for([longest.pattern])
    rewriter = apply.rewriter(proposals, built_in_platform(), 32)
    new, unproved, _ = rewriter.one_file(text)
    assert [line.split()[0] for line in code_of(new)] == [proposals[0].name, "ret"]
    assert (".loc 1 2 3" in new, unproved) == (True, ())
    assert execute(new, 1, proposals)[0] == execute(text, 1)[0]

    monkeypatch.setattr("dse.rewrite.unit.proof.proved", lambda _: set())
    complaint = f"{proposals[0].name} was not proved equal to `srli; slli; or; add`"
    assert rewriter.one_file(text) == (text, (complaint,), ())


@pytest.mark.parametrize("op", [op for op in PRIMITIVES if not op.startswith("slt")])
def test_polynomials_give_each_operation_on_every_input(op):
    model = ALU.get(op, ror)
    supports, fixed = (0x80000005, 0x13), (0x12345670, 0x40)
    a, b = (
        polynomials.evaluated(("xor", "a", fixed[n]), [polynomials.variable(n, supports[n], 32)], 32)
        for n in range(2)
    )
    bits = polynomials.evaluated((op, "a", "b"), [a, b], 32)
    for x in (0, 1, 4, 5, 0x80000000, 0x80000005):
        for y in (0, 1, 2, 3, 16, 19):
            ones = x | y << 32
            value = sum(sum(m & ones == m for m in bit) % 2 << place for place, bit in enumerate(bits))
            assert value == model(x ^ fixed[0], y ^ fixed[1]) % 2**32


def test_the_repertoire_follows_from_the_meanings():
    repertoire = repertoire_of(offered(), 32)
    assert len(repertoire.lookups) == 6 * 4
    assert {"rev8", "zip", "sha256sig1", "sm3p0"} <= {each.mnemonic for each in repertoire.mixers.values()}
    assert (len(repertoire.rotations), len(repertoire.pair_mixers)) == (31, 6)


def test_a_program_gets_faster_loses_its_tables_and_says_what_was_left(tmp_path):
    write_program(tmp_path / "boot")

    def printed(command, ise):
        return json.loads(run_dse(tmp_path, command, "boot", "--set", f"ise={ise}").stdout)

    base, zkn = printed("eval", "base"), printed("eval", "zkn")
    assert zkn["cycles"] < base["cycles"] / 1.7
    assert base["static_bytes"] - zkn["static_bytes"] == 4 * 1024 + 256
    assert (base["constant_time"], zkn["constant_time"]) == (False, True)
    assert zkn["groups"]["aes-sm4"] == ["aes-encrypt"]
    reasons = {row["function"]: row["reason"] for row in printed("profile", "zks")["left_alone"]}
    assert "which no instruction on offer computes" in reasons["mini_aes_encrypt"]


def test_an_unused_ise_says_so(tmp_path):
    (tmp_path / "idle").mkdir()
    (tmp_path / "idle/program.toml").write_text('sources = ["main.c"]\n')
    (tmp_path / "idle/main.c").write_text("int main(void) { return 0; }\n")
    assert "ise=zkn is unused" in run_dse(tmp_path, "eval", "idle", "--set", "ise=zkn").stderr
