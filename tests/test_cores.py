"""The cores against QEMU, the rules of their ports and the manual's timings."""

import re
import subprocess
import zlib
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from dse.measure.area import measure_area
from dse.measure.design import Design
from tests.core_bench import EVERY_CONFIG, RAM, RANDOM, Bench, Config
from tests.random_programs import FRAME, Form, qemu_signature, random_program

CORES = ["pipe5", "pipe2"]
# Each core and width meets each value of each knob.
SAMPLE = [
    Config("pipe5", 32, "none", False, "trap", False),
    Config("pipe5", 32, "none", False, "trap", True),
    Config("pipe5", 32, "fast", True, "split", True),
    Config("pipe5", 32, "small", True, "trap", False),
    Config("pipe5", 32, "medium", False, "trap", True),
    Config("pipe5", 64, "medium", False, "trap", False),
    Config("pipe5", 64, "none", True, "trap", True),
    Config("pipe5", 64, "fast", False, "split", False),
    Config("pipe5", 64, "small", True, "split", True),
    Config("pipe2", 32, "none", False, "trap", False),
    Config("pipe2", 32, "fast", False, "split", True),
    Config("pipe2", 32, "medium", False, "trap", False),
    Config("pipe2", 32, "small", True, "trap", True),
]
CONFIGS = [pytest.param(c, id=str(c), marks=[] if c in SAMPLE else [pytest.mark.long]) for c in EVERY_CONFIG]

UNKNOWN, MISALIGNED_ACCESS, MISALIGNED_JUMP, SYSTEM = range(4)
LOAD_USE, JUMP, UNIT, MULDIV, FETCH, DATA = range(1, 7)
ANDN, RORI = (0xFE00707F, 0x40007033), (0xFC00707F, 0x60005013)  # mask and match of the bench's unit


@pytest.fixture(scope="module")
def bench_for(tmp_path_factory):
    return cache(lambda config: Bench(config, tmp_path_factory.mktemp("bench")))


@pytest.mark.parametrize("config", CONFIGS)
def test_lints_clean(config, tmp_path):
    (tmp_path / "core.v").write_text(config.verilog())
    command = [
        "verilator",
        "--lint-only",
        "-Wall",
        "-Wno-DECLFILENAME",
        "--default-language",
        "1364-2005",
        "core.v",
    ]
    lint = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (lint.returncode, lint.stderr) == (0, "")


@pytest.mark.parametrize("delay", [0, RANDOM], ids=["prompt", "delayed"])
@pytest.mark.parametrize("config", CONFIGS)
def test_random_programs_match_qemu(config, delay, bench_for):
    bench = bench_for(config)
    unit = [Form("andn", ("rd", "rs1", "rs2")), Form("rori", ("rd", "rs1", range(config.xlen)))]
    source = random_program(
        zlib.crc32(f"{config} {delay}".encode()),
        **config.isa,
        misaligned=config.misaligned == "split",
        extra=unit * 4 if config.port else [],
        rounds=3,
    )
    elf = bench.assemble(source)
    run = bench.run(elf, code_wait=delay, data_wait=delay, unit_wait=delay)

    assert run.trap is None
    assert run.signature == qemu_signature(elf, config.xlen)
    words = [run.word(step.pc) for step in run.retired]
    assert run.handshakes == sum(word & mask == match for word in words for mask, match in (ANDN, RORI))


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("unit_wait", [0, 1, 5])
def test_a_unit_shakes_hands_once_behind_a_waiting_store(core, unit_wait, bench_for):
    bench = bench_for(Config(core))
    source = "lla sp, 1f; li a0, 0x30; sw a0, 0(sp); rori a0, a0, 4; addi a1, a0, 1; ebreak; 1: .word 0"
    run = bench.run(bench.assemble(source), data_wait=3, unit_wait=unit_wait)
    assert run.handshakes == 1
    assert [(step.rd, step.value) for step in run.retired[-3:]] == [(0, 0), (10, 3), (11, 4)]


@pytest.mark.parametrize("xlen", [32, 64])
@pytest.mark.parametrize("m", ["fast", "medium", "small"])
def test_multiplication_and_division_corners_match_qemu(xlen, m, bench_for):
    bench = bench_for(Config(xlen=xlen, m=m))
    names = "mul mulh mulhsu mulhu div divu rem remu" + " mulw divw divuw remw remuw" * (xlen == 64)
    corners = [0, -1, 7, -(1 << xlen - 1), -(1 << 31)][: 4 if xlen == 32 else 5]
    store, step = ("sd", 8) if xlen == 64 else ("sw", 4)
    code = ["lla sp, begin_signature"]
    for a, b in product(corners, corners):
        code.append(f"li a1, {a}; li a2, {b}")
        code += [f"{name} a0, a1, a2; {store} a0, 0(sp); addi sp, sp, {step}" for name in names.split()]
    size = step * len(corners) ** 2 * len(names.split())
    elf = bench.assemble(
        FRAME.format(code="\n".join(code), data=f"begin_signature: .zero {size}; end_signature:")
    )
    assert bench.run(elf).signature == qemu_signature(elf, xlen)


TRAP = """
    lla sp, data
    li a0, 1
    sw a0, 0(sp)
fault:
    {instruction}
    rori a0, a0, 1
    sw a0, 4(sp)
    ebreak
    .balign 8
data: .word 0, 0
"""


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize(
    ("knobs", "instruction", "cause", "symbol", "offset"),
    [
        ({}, ".word 0", UNKNOWN, None, 0),
        ({}, "clz a0, a0", UNKNOWN, None, 0),
        ({}, ".word 0x02a50533  # mul", UNKNOWN, None, 0),
        ({"port": False}, "andn a0, a0, a0", UNKNOWN, None, 0),
        ({"c": True}, ".half 0", UNKNOWN, None, 0),
        ({}, "ecall", SYSTEM, None, 0),
        ({"c": True}, "c.ebreak", SYSTEM, None, 0),
        ({}, "lw a0, 2(sp)", MISALIGNED_ACCESS, "data", 2),
        ({}, "sh a0, 5(sp)", MISALIGNED_ACCESS, "data", 5),
        ({}, "jal . + 6", MISALIGNED_JUMP, "fault", 6),
        ({}, "bnez a0, . + 6", MISALIGNED_JUMP, "fault", 6),
        ({}, "jalr 3(sp)", MISALIGNED_JUMP, "data", 2),
    ],
)
def test_a_trap_is_precise(core, knobs, instruction, cause, symbol, offset, bench_for):
    bench = bench_for(Config(core, **knobs))
    run = bench.run(bench.assemble(TRAP.format(instruction=instruction)), data_wait=4)
    data = run.symbols["data"]
    assert run.trap == (cause, run.symbols["fault"], run.symbols[symbol] + offset if symbol else 0)
    assert len(run.retired) == 4
    assert (run.word(data), run.word(data + 4), run.handshakes) == (1, 0, 0)


@pytest.mark.parametrize("core", CORES)
def test_a_branch_not_taken_may_have_a_misaligned_target(core, bench_for):
    bench = bench_for(Config(core))
    assert bench.run(bench.assemble("bnez zero, . + 6; ebreak")).trap == (SYSTEM, RAM + 4, 0)


def test_a_doubleword_must_be_aligned(bench_for):
    bench = bench_for(Config(xlen=64))
    run = bench.run(bench.assemble(TRAP.format(instruction="ld a0, 4(sp)")))
    assert run.trap == (MISALIGNED_ACCESS, run.symbols["fault"], run.symbols["data"] + 4)


# `.word 0x13` is a nop that the assembler cannot compress.
TIMED = """
    lla sp, data
    lw a1, 0(sp)
    lw a2, 4(sp)
    .word 0x13, 0x13, 0x13, 0x13
    {example}
    .word 0x13, 0x13
    ebreak
    .data
    .balign 8
data: .word 7, 3
"""


def timed(bench, example, delays):
    return bench.run(bench.assemble(TIMED.format(example=example)), **delays).retired


def documented_timings():
    manual = (Path(__file__).parents[1] / "docs/cores.md").read_text()
    table = manual.split("## Timing")[1].split("\n## ")[0]
    rows = [[cell.strip(" `") for cell in row.split("|")[2:-1]] for row in re.findall(r"^\|.*", table, re.M)]
    cores = rows[0][2:]
    return [
        (core, example, knobs, int(cycles))
        for example, knobs, *figures in rows[2:]
        for core, cycles in zip(cores, figures, strict=True)
        if cycles
    ]


@pytest.mark.parametrize(("core", "example", "knobs", "cycles"), documented_timings())
def test_the_manual_gives_the_true_timing(core, example, knobs, cycles, bench_for):
    pairs = [knob.split("=") for knob in knobs.split()]
    values = {name: int(text) if text.isdigit() else text == "true" or text for name, text in pairs}
    delays = {name: values.pop(name) for name in ("code_wait", "data_wait") if name in values}
    bench = bench_for(Config(core, **values))
    assert timed(bench, example, delays)[-1].cycle - timed(bench, "", delays)[-1].cycle == cycles


@pytest.mark.parametrize(
    ("example", "delays", "pipe5", "pipe2"),
    [
        ("lw a0, 0(sp); add a0, a0, a0", {}, [LOAD_USE], []),
        ("jal 1f; 1:", {}, [JUMP], []),
        ("beqz zero, 1f; 1:", {}, [JUMP] * 2, [JUMP]),
        ("andn a0, a1, a2", {"unit_wait": 2}, [UNIT] * 2, [UNIT] * 2),
        ("div a0, a1, a2", {}, [MULDIV] * 33, [MULDIV] * 33),
        ("", {"code_wait": 1}, [FETCH] * 2, [FETCH] * 2),
        ("sw a1, 0(sp)", {"data_wait": 2}, [DATA] * 2, [DATA] * 2),
    ],
)
def test_the_trace_names_each_stall(example, delays, pipe5, pipe2, bench_for):
    for core, expected in [("pipe5", pipe5), ("pipe2", pipe2)]:
        after_setup = timed(bench_for(Config(core, m="fast")), example, delays)[8:]
        assert [reason for step in after_setup for reason in step.stalls] == expected, core


def test_the_cores_stay_small():
    pipe5, pipe2 = (measure_area(Design(Config(core).hardware(""))).area_ge for core in CORES)
    assert pipe2 < pipe5 <= 19_706  # the five-stage core of nisanci2022
