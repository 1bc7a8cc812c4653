"""Cores with every ratified instruction, in the product's own simulator, against QEMU."""

import struct

import pytest

from dse.catalog.platform import built_in_platform
from dse.measure.design import Design
from dse.measure.simulator import Simulator
from tests.core_bench import EVERY_CONFIG, Bench, Config
from tests.random_programs import Form, assemble, qemu_signature, random_program

SAMPLE = [Config("pipe5"), Config("pipe5", 64, "fast", True, "split"), Config("pipe2", 32, "small", True)]
CONFIGS = [
    pytest.param(config, id=str(config), marks=[] if config in SAMPLE else [pytest.mark.long])
    for config in EVERY_CONFIG
    if config.port
]
WAITS = [(0, 0), (0, 3), (1, 0), (2, 1), (8, 8)]


def ratified(xlen):
    """The instructions' forms, and the value of the knob `units` that gives them all."""
    rows = [row for row in built_in_platform().instructions(xlen) if row.status == "ratified"]
    forms = [
        Form(row.name, (*row.registers, *(range(f.highest + 1) for f in row.immediates))) for row in rows
    ]
    return forms, "+".join(sorted({f"{row.unit}:{row.group}" for row in rows}))


def program_for(config, seed, forms, folder):
    source = random_program(
        seed, **config.isa, misaligned=config.misaligned == "split", extra=forms, rounds=20
    )
    return assemble(source, folder / f"{seed}.elf", **config.isa)


def words(signature):
    return [word for (word,) in struct.iter_unpack("<I", signature)]


@pytest.mark.parametrize("config", CONFIGS)
def test_every_ratified_instruction_matches_qemu(config, tmp_path):
    forms, units = ratified(config.xlen)
    for seed, (code_wait, data_wait) in enumerate(WAITS):
        elf = program_for(config, seed, forms, tmp_path)
        hardware = config.hardware(units, code_wait=code_wait, data_wait=data_wait)
        ended = Simulator(Design(hardware)).run_program(elf, max_cycles=10_000_000)
        assert words(ended.signature) == qemu_signature(elf, config.xlen), (code_wait, data_wait)


@pytest.mark.long
@pytest.mark.parametrize("config", SAMPLE, ids=str)
def test_the_whole_rtl_as_one_model_gives_the_same(config, tmp_path):
    forms, units = ratified(config.xlen)
    elf = program_for(config, 0, forms, tmp_path)
    design = Design(config.hardware(units, code_wait=1, data_wait=2))
    assert Simulator(design, exact=True).run_program(elf) == Simulator(design).run_program(elf)


@pytest.mark.parametrize("config", SAMPLE, ids=str)
def test_icarus_counts_the_same_cycles(config, tmp_path):
    """Another simulator and another model of the memories check the figure that matters most."""
    bench = Bench(config, tmp_path)
    elf = bench.assemble(random_program(1, **config.isa))
    for code_wait, data_wait in [(0, 0), (2, 1)]:
        delays = {"code_wait": code_wait, "data_wait": data_wait}
        ended = Simulator(Design(config.hardware(ratified(config.xlen)[1], **delays))).run_program(elf)
        retired = bench.run(elf, **delays).retired
        assert (ended.cycles, ended.instructions) == (retired[-1].cycle + 1, len(retired)), delays
