"""Runs a unit's instructions on its RTL, behind the real decoder, in unit_bench.v."""

import itertools
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from dse.catalog.instructions import Instruction
from dse.catalog.platform import built_in_platform
from dse.design.hardware import Hardware
from dse.measure.design import Design
from dse.render.rtl import render_unit
from dse.rewrite.algebra import words
from dse.rewrite.algebra.meanings import row_formula
from dse.rewrite.algebra.semantics import evaluated
from dse.tools.verilog_ports import generated_ports
from tests.unit_models import CIPHERS, join

BENCH = Path(__file__).with_suffix(".v")
PRODUCT_CYCLES = {"fast": 1, "medium": 4, "small": 34}  # of the multiplier that a core lends on RV32


@dataclass(frozen=True)
class Variant:
    """One rendering of a unit. No groups stands for all of them."""

    name: str
    xlen: int = 32
    groups: tuple[str, ...] = ()
    knobs: tuple[tuple[str, int | str], ...] = ()
    m: str = "none"

    def __str__(self):
        knobs = [f"{name}{value}" for name, value in self.knobs]
        knobs += [self.m] if self.m != "none" else []
        return "-".join([self.name, f"rv{self.xlen}", "+".join(self.groups) or "all", *knobs])

    @property
    def unit(self):
        return built_in_platform().units[self.name]

    @property
    def hardware(self):
        units = "+".join(f"{self.name}:{group}" for group in self.groups) or self.name
        knobs = {f"{self.name}.{name}": value for name, value in self.knobs}
        core = {"core.xlen": self.xlen, "core.m": self.m}
        return Hardware.of(built_in_platform(), {**core, "units": units, **knobs})


@dataclass(frozen=True)
class Case:
    row: Instruction
    rs1: int
    rs2: int
    immediates: dict[str, int]
    rs3: int = 0  # or the old value of rd

    def __str__(self):
        return f"{self.row.name} rs1={self.rs1:#x} rs2={self.rs2:#x} rs3={self.rs3:#x} {self.immediates}"

    @property
    def sources(self):
        """Both operands, and the third if the instruction reads one."""
        return (self.rs1, self.rs2, self.rs3) if self.row.third_source else (self.rs1, self.rs2)

    @property
    def word(self):
        return self.row.encode(rd=1, rs1=2, rs2=3, rs3=4, **self.immediates)

    def meaning(self, xlen):
        """The result in the rewriter's algebra."""
        formula = row_formula(self.row.name, len(self.row.sources), tuple(self.immediates.values()), xlen)
        sources = tuple(words.constant(value, xlen) for value in self.sources)
        return evaluated(formula, sources, xlen).constant


def immediate_choices(row):
    """Every legal combination."""
    ranges = {field.name: range(field.highest + 1) for field in row.immediates}
    return [dict(zip(ranges, values, strict=True)) for values in itertools.product(*ranges.values())]


def every_byte_in_every_lane(xlen, rng):
    lanes = [rng.sample(range(256), 256) for _ in range(xlen // 4)]
    return [(join(row[0::2]), join(row[1::2])) for row in zip(*lanes, strict=True)]


def awkward_operands(xlen, rng):
    ones = 2**xlen - 1
    edges = [0, 1, ones, ones >> 1, 1 << xlen - 1, 1 << 31]
    operands = list(itertools.product(edges, edges))
    for place in range(xlen):
        a, b = rng.getrandbits(xlen), rng.getrandbits(xlen)
        operands += [
            (a, b & ~(xlen - 1) | place),  # every amount
            ((a | 1) << place & ones, b & ones // 0xFF * 7),  # every trailing count; bytes that are indices
            ((a | 1 << xlen - 1) >> place, b | ones >> place),  # every leading count; long carries
            (a, a ^ 1 << place),  # comparisons that one bit decides
        ]
    return operands


def cases_of(row, xlen, rng):
    choices = immediate_choices(row)
    operands = every_byte_in_every_lane(xlen, rng) if row.name in CIPHERS else awkward_operands(xlen, rng)
    if row.name == "zext.h":  # it is a pack whose rs2 is x0
        operands = [(a, 0) for a, _ in operands]
    if row.name in CIPHERS and "bs" in row.operands:
        return [Case(row, *pair, choice) for pair in operands for choice in choices]
    rng.shuffle(operands)
    thirds = [rng.choice(operands)[0] if row.third_source else 0 for _ in operands]
    return [
        Case(row, *pair, choice, third)
        for pair, choice, third in zip(operands, itertools.cycle(choices), thirds)
    ]


def simulate(hardware, folder):
    """Runs cases of every instruction, in random order."""
    rng, xlen = random.Random(1), hardware.xlen
    cases = [case for row in hardware.instructions for case in cases_of(row, xlen, rng)]
    rng.shuffle(cases)
    return run_cases(hardware, cases, folder)


def run_cases(hardware, cases, folder):
    """Each case with its result and cycles. They run in order, back to back or after idle cycles."""
    rng, xlen = random.Random(2), hardware.xlen
    stimuli = []
    for case in cases:
        while rng.random() < 0.1:
            stimuli.append(rng.getrandbits(32 + 3 * xlen))
        stimuli.append((1 << 32 | case.word) << 3 * xlen | join([case.rs3, case.rs2, case.rs1], xlen))

    design = Design(hardware)
    files = design.unit_files | design.port_files
    for name, text in (files | {"stimuli.hex": "".join(f"{value:x}\n" for value in stimuli)}).items():
        (folder / name).write_text(text)
    defines = [f"-DXLEN={xlen}", f"-DCOUNT={len(stimuli)}"]
    defines += ["-DCLOCKED"] * any(unit.is_clocked for unit in design.wired_units)
    defines += ["-DTHIRD_SOURCE"] * any(row.third_source for row in hardware.instructions)
    if any(unit.has("mul_valid") for unit in design.wired_units):
        defines.append(f"-DPRODUCT_CYCLES={PRODUCT_CYCLES[hardware.variables['m']]}")
    subprocess.run(["iverilog", "-g2005", "-o", "bench", *defines, BENCH, *files], cwd=folder, check=True)
    output = subprocess.run(["vvp", "bench"], cwd=folder, check=True, capture_output=True, text=True).stdout

    outcomes = []
    for case, line in zip(cases, output.splitlines(), strict=True):
        hit, result, cycles = line.split()
        assert hit == "1", f"the decoder misses {case}"
        outcomes.append((case, int(result, 16), int(cycles)))
    return outcomes


def check_verilog(variant, folder):
    """The unit lints clean, and PyVerilog reads its ports."""
    files = render_unit(variant.unit, variant.hardware)
    (folder / "unit.v").write_text(*files.values())
    command = ["verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", "unit.v"]
    lint = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (lint.stderr, lint.returncode) == ("", 0)
    assert "result" in [name for name, *_ in generated_ports(files, variant.unit.module)]
