"""What a core lends its units: a third source register, and its multiplier."""

import shutil
import struct
from pathlib import Path

import pytest

from dse.asm.decoding import Decoder, InstructionSet
from dse.asm.effects import Effect
from dse.asm.registers import NUMBERS
from dse.asm.schedule import schedule
from dse.asm.syntax import parse
from dse.build.api_sizes import open_catalog
from dse.design.hardware import Hardware
from dse.errors import InputError, PointFailure
from dse.measure.area import measure_area, synthesize_unit
from dse.measure.design import Design
from dse.measure.evaluate import evaluate
from dse.measure.simulator import Simulator
from dse.measure.unit_check import check_own_units
from dse.picking.features import as_features
from dse.picking.subsets import Subsets
from dse.render.mnemonics import assembler_macros
from dse.reproducing.targets import Targets
from dse.workers.workspace import Workspace
from tests.random_programs import FRAME, Form, assemble, qemu_signature, random_program
from tests.support import replace_in, run, write_toy_kernel

BORROWER = Path(__file__).parent / "data" / "borrower"
PLATFORM = open_catalog([BORROWER]).platform
ROWS = PLATFORM.units["borrower"].instructions
FORMS = [
    Form("choose", ("rd", "rs1", "rs2", "rs3")),
    Form("absorb", ("rd", "rs1", "rs2")),
    Form("maddh", ("rd", "rs1", "rs2", "rs3", range(4))),
    Form("mul3", ("rd", "rs1", "rs2")),
]
# For QEMU, each instruction jumps to base instructions that mean the same. They borrow x2, a copy of x8.
IN_BASE_INSTRUCTIONS = {
    "choose": r"xor x2, \rs2, \rs3; and x2, x2, \rs1; xor \rd, x2, \rs3",
    "absorb": r"sub x2, \rs1, \rs2; xor \rd, \rd, x2",
    "maddh": r"""
        .if \signs == 0; mulhu x2, \rs1, \rs2
        .elseif \signs == 1; mulhsu x2, \rs1, \rs2
        .elseif \signs == 2; mulhsu x2, \rs2, \rs1
        .else; mulh x2, \rs1, \rs2
        .endif
        add \rd, x2, \rs3""",
    "mul3": r"mul x2, \rs1, \rs2; mul \rd, x2, \rs2",
}
SIGNATURE = "begin_signature: end_signature:"
# Both programs hold those detours, so that their addresses agree.
MACRO = r"""
.macro either_{name} {operands}
    .option push; .option norvc
    {taken}
    .option pop
.Lback\@:
    .subsection 1
.Ldetour\@:
    {meaning}
    mv x2, x8
    j .Lback\@
    .subsection 0
.endm
"""


def hardware(units="borrower", **core):
    knobs = {name if name == "core" else f"core.{name}": value for name, value in core.items()}
    return Hardware.of(PLATFORM, {"units": units, **knobs})


def macros(for_qemu):
    text = assembler_macros(ROWS)
    for row in ROWS:
        real = f"{row.name} " + ", ".join(f"\\{operand}" for operand in row.operands)
        text += MACRO.format(
            name=row.name,
            operands=", ".join(row.operands),
            taken=r"j .Ldetour\@" if for_qemu else real,
            meaning=IN_BASE_INSTRUCTIONS[row.name],
        )
    return text


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("core", "xlen", "m", "exact"),
    [
        ("pipe5", 32, "fast", False),
        ("pipe2", 32, "medium", False),
        ("pipe5", 64, "small", False),
        *(long("pipe5", 32, m, m == "medium") for m in ("medium", "small")),
        *(long("pipe5", 64, m, m == "fast") for m in ("fast", "medium")),
        *(long("pipe2", 32, m, m == "small") for m in ("fast", "small")),
    ],
)
def test_random_programs_match_qemu(core, xlen, m, exact, tmp_path):
    forms = [Form(f"either_{form.name}", form.operands) for form in FORMS]
    isa = {"xlen": xlen, "m": True, "c": exact}
    source = random_program(xlen, **isa, extra=forms * 8, rounds=10)
    expected = qemu_signature(assemble(macros(True) + source, tmp_path / "qemu.elf", **isa), xlen)
    program = assemble(macros(False) + source, tmp_path / "core.elf", **isa)
    for waits in ({}, {"data_wait": 3}, {"code_wait": 2, "data_wait": 1}):
        design = Design(hardware(core=core, xlen=xlen, m=m, c=exact, **waits))
        ended = Simulator(design, exact=exact).run_program(program, max_cycles=10_000_000)
        assert [word for (word,) in struct.iter_unpack("<I", ended.signature)] == expected, waits


@pytest.mark.parametrize(
    ("core", "m", "example", "cycles"),
    [
        ("pipe5", "fast", "lw a3, 0(sp); choose a0, a1, a2, a3", 3),
        ("pipe5", "fast", "lw a0, 0(sp); absorb a0, a1, a2", 3),
        ("pipe5", "fast", "lw a0, 0(sp); choose a0, a1, a2, a3", 2),
        ("pipe5", "fast", "lw a0, 0(sp); mul3 a0, a1, a2", 3),
        ("pipe5", "fast", "maddh a0, a1, a2, a3, 0; maddh a0, a1, a2, a0, 0", 2),
        ("pipe2", "medium", "lw a3, 0(sp); choose a0, a1, a2, a3", 2),
        ("pipe2", "medium", "maddh a0, a1, a2, a3, 0", 4),
        ("pipe2", "medium", "mul3 a0, a1, a2", 8),
        long("pipe5", "small", "maddh a0, a1, a2, a3, 0", 34),
    ],
)
def test_cycles(core, m, example, cycles, tmp_path):
    def timed(code):
        source = assembler_macros(ROWS) + FRAME.format(code=f"lla sp, tohost; {code}", data=SIGNATURE)
        program = assemble(source, tmp_path / "timed.elf")
        return Simulator(Design(hardware(core=core, m=m))).run_program(program).cycles

    assert timed(example) - timed("") == cycles


@pytest.mark.parametrize("core", ["pipe5", "pipe2"])
@pytest.mark.parametrize("m", ["fast", "medium", "small"])
def test_lints_clean(core, m, tmp_path):
    files = Design(hardware("borrower+logicn", core=core, m=m)).files
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert run(tmp_path, "verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", *files) == ""


# ---- The model of assembly

DECODER = Decoder(InstructionSet.of(PLATFORM, 32))


@pytest.mark.parametrize(
    ("text", "reads", "keeps_its_registers"),
    [
        ("choose a0, a1, a2, a3", "a1 a2 a3", False),
        (".insn r4 0x7b, 0, 0, a0, a1, a2, a3", "a1 a2 a3", False),
        ("absorb a0, a1, a2", "a1 a2 a0", True),
        (".insn r 0x7b, 1, 0, a0, a1, a2", "a1 a2 a0", True),
    ],
)
def test_effects(text, reads, keeps_its_registers):
    found = DECODER.decode(*parse(text))
    assert (found.effect, found.writes, found.text) == (Effect.COMPUTE, NUMBERS["a0"], text)
    assert found.reads == tuple(NUMBERS[name] for name in reads.split())
    assert found.ends_block == keeps_its_registers


def test_a_third_source_that_hides_in_funct7_is_not_understood():
    assert DECODER.decode(*parse(".insn r 0x7b, 0, 0x34, a0, a1, a2")).effect is Effect.ERRATIC


@pytest.mark.parametrize("use", ["choose a1, a2, a3, a0", "absorb a0, a2, a3"])
def test_the_scheduler_fills_the_stall_before_a_third_source(use):
    scheduled = schedule(f"lw a0, 0(sp)\n{use}\nli t0, 1\n", DECODER)
    assert [statement.code for statement in parse(scheduled)] == ["lw a0, 0(sp)", "li t0, 1", use]


# ---- Whole points. In the toy kernel t0 and t1 are secret, and a0 and a1 public.

TEST_IT = "\nbeqz t2, 1f\n1:"


def measure(tmp_path, code, settings="core.m=fast"):
    toy = write_toy_kernel(tmp_path / "toy", unit=code)
    workspace = Workspace(tmp_path / "results")
    workspace.catalog.include(BORROWER)
    point = Targets(workspace.catalog, {}).resolve(f"{toy} extra=unit ops=encrypt {settings}", "test")
    return evaluate(workspace.request(point))


@pytest.mark.parametrize(
    ("code", "is_constant_time"),
    [
        ("choose t2, a0, a1, t0" + TEST_IT, False),
        ("mv t2, t0\nchoose t2, a0, a1, a1" + TEST_IT, True),
        long("mv t2, t0\nabsorb t2, a0, a1" + TEST_IT, False),
        long("mv t2, a0\nabsorb t2, a0, a1" + TEST_IT, True),
        ("maddh t2, a0, t0, a1, 0" + TEST_IT, False),
        ("maddh t2, t0, t1, t0, 3", True),
        long("mul3 t2, t0, t1", True),
    ],
)
def test_secrets_are_followed(tmp_path, code, is_constant_time):
    record = measure(tmp_path, code, "core.m=medium")
    assert (record.ok, record.constant_time) == (True, is_constant_time), record.error


def test_a_core_without_a_multiplier_cannot_lend_one():
    assert Design(hardware("borrower:choose")).files
    with pytest.raises(PointFailure, match=r"borrower shares the core's multiplier.*set core.m to fast"):
        assert Design(hardware("borrower:maddh")).files


def test_only_the_points_that_borrow_pay(tmp_path):
    workspace = Workspace(tmp_path / "results")
    workspace.catalog.include(BORROWER)
    subsets = Subsets(workspace, frozenset({"core.m": "medium"}.items()))
    growth = {}
    for units in ("logicn:andn", "borrower:choose", "borrower:maddh"):
        whole = hardware(units, m="medium")
        exact, summed = measure_area(Design(whole)), subsets.summed(as_features(whole.groups))
        assert 0 <= exact.ise_area_ge - summed["ise_area_ge"] < 100  # the sum lacks only the decoder
        growth[units] = exact.ise_area_ge - synthesize_unit(whole.units[0], whole).area / 4
    flip_flops = 32 * 5
    assert growth["logicn:andn"] + 5 * flip_flops < growth["borrower:choose"] < growth["borrower:maddh"]


C_USE = """
#ifdef __riscv
    uint32_t sum = *in + *context, masked = rv_absorb(*in, *context, sum);
    *out = rv_maddh(*in, 0, rv_choose(0, masked, masked ^ (*in - *context)), 1) + rv_mul3(sum, 0);
#else
    *out = *in + *context;
#endif
"""


def test_intrinsics_run_in_an_export_that_has_no_adapter(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy")
    replace_in(toy / "toy.c", "*out = *in + *context;", C_USE)
    replace_in(toy / "toy.c", "<stdint.h>", '<stdint.h>\n#include "intrinsics.h"')
    settings = ["--set", "lang=c", "--set", "core.m=medium", "--include", BORROWER]
    record = dse("eval", toy, *settings).json
    dse("export", record["id"], "--out", "shipped")
    readme = (tmp_path / "shipped" / "README.md").read_text()
    assert "two source registers, and there is a third in `choose`, `absorb`, `maddh`" in readme
    assert "no way to the core's multiplier" in readme
    sheet = (tmp_path / "shipped" / "DATASHEET.md").read_text()
    assert "has a third read port" in sheet and "their cycles are those with `core.m=medium`" in sheet
    assert not (tmp_path / "shipped" / "pcpi").exists()
    run(tmp_path / "shipped", "make", "lint", "test")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("unit.toml", "rs3 00 rs2 rs1", "rs3 00 00000 rs1", "choose has rs3 but no rs2"),
        ("unit.toml", "rs3 00 rs2", "00 rs3 rs2", "rs3 is at bit 25; move it to bit 27"),
        ("unit.toml", "001 rd", "001 00000", "the encoding of absorb has no rd"),
        ("unit.toml", "0000000 rs2 rs1 001", "rs3 00 rs2 rs1 001", "absorb would read both rs3 and rd"),
        ("borrower.v.j2", "assign mul_b        = rs2;", "", "lacks the port mul_b"),
        ("borrower.v.j2", "has_first ? first", "has_first ? mul_lower", "put a register between them"),
    ],
)
def test_mistakes_are_named(tmp_path, file, old, new, message):
    unit = shutil.copytree(BORROWER, tmp_path / "borrower")
    replace_in(unit / file, old, new)
    with pytest.raises(InputError, match=message):
        check_own_units(open_catalog([unit]).platform)
