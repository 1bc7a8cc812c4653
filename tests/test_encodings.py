"""What follows from the instruction table: legal immediates, mnemonics, and the extensions in `isa`."""

import subprocess

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.extensions import BUILT_IN_EXTENSIONS
from dse.catalog.platform import built_in_platform
from dse.design.hardware import Hardware
from dse.errors import InputError, PointFailure
from dse.measure.design import Design
from dse.measure.simulator import Simulator
from dse.render.decoder import decoder_rows
from dse.render.mnemonics import assembler_macros, intrinsics_header
from tests.random_programs import assemble
from tests.test_units import assemble as assemble_words

ZBS = {
    name + suffix: f"{funct7} {operand} rs1 {funct3} rd {opcode}"
    for name, funct7, funct3 in [
        ("bclr", "0100100", "001"),
        ("bext", "0100100", "101"),
        ("binv", "0110100", "001"),
        ("bset", "0010100", "001"),
    ]
    for suffix, operand, opcode in [("", "rs2", "0110011"), ("i", "shamt:5", "0010011")]
}
CUSTOM = "0000000 rs2 rs1 000 rd 1111011"


def platform_with(folder, encodings, more):
    rows = [f'{{ name = "{name}", encoding = "{encoding}", {more} }}' for name, encoding in encodings.items()]
    (folder / "mine").mkdir(exist_ok=True)
    (folder / "mine/mine.v").write_text("")
    (folder / "mine/unit.toml").write_text(
        f'verilog = "mine.v"\nxlen = 32\ninstructions = [{", ".join(rows)}]'
    )
    return open_catalog([folder / "mine"]).platform


def row_named(name, xlen):
    return next(row for row in built_in_platform().instructions(xlen) if row.name == name)


@pytest.mark.parametrize(
    ("encodings", "extension", "units", "isa"),
    [
        (ZBS, "zbs", "mine", "rv32i_zbs"),
        (ZBS, "zbs", "mine:binv", "rv32i"),
        ({"binv": ZBS["binv"]}, "zbs", "zbs", "rv32i"),
        (ZBS | {"binv": CUSTOM}, "zbs", "mine", "rv32i"),
        ({"clmulr": "0000101 rs2 rs1 010 rd 0110011"}, "zbc", "mine", "rv32i"),
        ({"clmulr": "0000101 rs2 rs1 010 rd 0110011"}, "zbc", "zbc", "rv32i_zbc_zbkc"),
        ({"mix": CUSTOM}, "zba", "zba", "rv32i_zba"),
        ({"mix": CUSTOM}, "zfinx", "mine", "rv32i"),
        ({"mix": CUSTOM}, "xmine", "mine", "rv32i_xmine"),
    ],
)
def test_isa_names_only_complete_extensions(tmp_path, encodings, extension, units, isa):
    platform = platform_with(tmp_path, encodings, f'extensions = "{extension}"')
    assert Hardware.of(platform, {"units": units}).isa == isa


def test_the_built_in_extensions_are_those_of_the_built_in_units():
    rows = built_in_platform().instructions(32)
    assert {name for row in rows for name in row.extensions} == BUILT_IN_EXTENSIONS


def test_an_instruction_that_only_claims_an_extension_is_custom(tmp_path):
    unit = platform_with(tmp_path, {"mix": CUSTOM, "binv": ZBS["binv"]}, 'extensions = "zbs"').units["mine"]
    assert [row.status for row in unit.instructions] == ["custom", "ratified"]


def test_a_users_ratified_mnemonics_assemble_as_the_assembler_would(tmp_path):
    rows = platform_with(tmp_path, ZBS, 'extensions = "zbs"').units["mine"].instructions
    lines = [f"{name} x1, x2, {31 if name.endswith('i') else 'x3'}" for name in ZBS]
    _, theirs = assemble_words(lines, "rv32i_zbs", tmp_path)
    _, ours = assemble_words([assembler_macros(rows), *lines], "rv32i", tmp_path)
    assert len(ours) == len(ZBS)
    assert ours == theirs


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("rnum", "is_legal"), [(0, True), (10, True), (11, False), (16, False), (-1, False)])
def test_an_intrinsic_checks_its_immediate(level, rnum, is_legal):
    source = intrinsics_header([row_named("aes64ks1i", 64)])
    if level == "-O0":
        source += f"long f(long x) {{ return rv_aes64ks1i(x, {rnum}); }}"
    else:  # a constant only after inlining
        source += "static inline long g(long x, int n) { return rv_aes64ks1i(x, n); }\n"
        source += f"long f(long x) {{ return g(x, {rnum}); }}"
    command = ["riscv64-unknown-elf-gcc", level, "-Wall", "-Werror", "-S", "-xc", "-", "-o", "-"]
    source = source.replace("#pragma once", "")
    compiled = subprocess.run(command, input=source, capture_output=True, text=True)
    assert (compiled.returncode == 0) == is_legal, compiled.stderr
    assert ("rnum is out of range: aes64ks1i takes 0 to 10" in compiled.stderr) != is_legal


@pytest.mark.parametrize(("scale", "is_legal"), [(2, True), (3, False), (-1, False)])
def test_a_mnemonic_checks_its_immediate(tmp_path, scale, is_legal):
    lines = [assembler_macros([row_named("sboxaddr", 32)]), f"sboxaddr x1, x2, x3, 3, {scale}"]
    run, words = assemble_words(lines, "rv32i", tmp_path)
    assert (len(words), "scale is out of range" in run.stderr) == (is_legal, not is_legal)


@pytest.mark.parametrize("highest", range(8))
def test_the_decoder_knows_just_the_legal_values(tmp_path, highest):
    encoding = "a:3 b:2 00 rs2 rs1 000 rd 1111011"
    platform = platform_with(tmp_path, {"mix": encoding}, f"at_most = {{ a = {highest}, b = 2 }}")
    patterns = [row.pattern.removeprefix("32'b") for row in decoder_rows(platform.units["mine"].instructions)]
    for a in range(8):
        for b in range(4):
            hits = sum(
                all(p in ("?", d) for p, d in zip(each, f"{a:03b}{b:02b}", strict=False)) for each in patterns
            )
            assert hits == (a <= highest and b <= 2)


@pytest.mark.parametrize(("limit", "message"), [("a = 8", "a has 3 bits"), ("rs1 = 3", "unknown key 'rs1'")])
def test_a_limit_must_fit_an_immediate(tmp_path, limit, message):
    with pytest.raises(InputError, match=f"unit.toml:3: {message}"):
        platform_with(tmp_path, {"mix": "a:3 0000 rs2 rs1 000 rd 1111011"}, f"at_most = {{ {limit} }}")


@pytest.mark.parametrize(
    ("name", "xlen", "legal", "reserved"),
    [
        ("sboxaddr", 32, {"rs2": 3, "bs": 1, "scale": 2}, {"scale": 3}),
        pytest.param("aes64ks1i", 64, {"rnum": 10}, {"rnum": 11}, marks=pytest.mark.long),
    ],
)
def test_a_reserved_encoding_stops_the_core(tmp_path, name, xlen, legal, reserved):
    row = row_named(name, xlen)
    hardware = Hardware.of(built_in_platform(), {"core.xlen": xlen, "units": f"{row.unit}:{row.group}"})
    words = [row.encode(rd=1, rs1=2, **operands) for operands in (legal, legal | reserved)]
    source = "".join(f".insn 4, {word:#x}\n" for word in words) + ".globl tohost\ntohost: .word 0\n"
    elf = assemble(source, tmp_path / "reserved.elf", xlen=xlen)
    [(field, value)] = reserved.items()
    with pytest.raises(PointFailure, match=rf"{name} with the reserved {field} {value} .* at 0x80000004"):
        Simulator(Design(hardware)).run_program(elf)
