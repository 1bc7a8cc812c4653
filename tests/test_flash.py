"""The flash's line buffer, and constants in it: `core.prefetch` and `core.rodata`."""

import pytest

from dse.catalog.platform import built_in_platform
from dse.design.hardware import Hardware
from dse.design.memory_timing import MemoryTiming
from dse.measure.design import Design
from dse.measure.simulator import Simulator
from dse.report.fronts import Conditions
from tests.random_programs import FRAME, assemble, qemu_signature, random_program
from tests.support import write_toy_kernel
from tests.test_leaks import places, verdict_on

PROGRAM = """
    lla s0, constants; lla s1, variables
    .balign 64
    {code}
    .balign 64
"""
DATA = (
    "begin_signature: end_signature: variables: .zero 64\n.section .rodata\n.balign 64\nconstants: .zero 64"
)


def simulator(core="pipe5", **knobs):
    named = {f"core.{name}": value for name, value in knobs.items()}
    return Simulator(Design(Hardware(built_in_platform(), {"core": core, **named})))


def added_cycles(folder, code, **knobs):
    """What 64 bytes of code add to a program."""
    programs = (FRAME.format(code=PROGRAM.format(code=text), data=DATA) for text in (code, ""))
    longer, shorter = (
        simulator(**knobs).run_program(assemble(text, folder / "a.elf")).cycles for text in programs
    )
    return longer - shorter


@pytest.mark.parametrize(("words", "lines"), [(0, 16), (2, 8), (4, 4), (16, 1)])
def test_straight_code_waits_once_for_each_line(words, lines, tmp_path):
    knobs = {"code_wait": 2, "prefetch": words, "rodata": "flash"}
    assert added_cycles(tmp_path, ".rept 16; nop; .endr", **knobs) == 16 + 2 * lines


@pytest.mark.parametrize("wait", [0, 1, 3])
def test_a_constant_takes_the_flash_from_the_code_for_one_read(wait, tmp_path):
    def cycles(base):
        return added_cycles(
            tmp_path, f"lw a0, 0({base}); .rept 15; nop; .endr", code_wait=wait, rodata="flash"
        )

    assert cycles("s1") == 16 * (wait + 1)
    assert cycles("s0") == 17 * (wait + 1)


def test_constants_in_ram_do_not_wait_for_the_flash(tmp_path):
    code = "lw a0, 0(s0); .rept 15; nop; .endr"
    assert added_cycles(tmp_path, code, code_wait=2, prefetch=16) == 16 + 2


def test_a_constant_pushes_the_line_of_code_out_of_the_buffer(tmp_path):
    code = "lw a0, 0(s0); .rept 15; nop; .endr"
    read_of_a_line = 2
    assert added_cycles(tmp_path, code, code_wait=2, prefetch=16, rodata="flash") == 16 + 3 * read_of_a_line


@pytest.mark.parametrize(
    "core", ["pipe5", *(pytest.param(core, marks=pytest.mark.long) for core in ("pipe2", "picorv32"))]
)
@pytest.mark.parametrize(("wait", "words"), [(0, 0), (0, 4), (2, 0), (3, 2)])
def test_random_programs_with_constants_in_flash_match_qemu(core, wait, words, tmp_path):
    source = random_program(wait + words)
    copy = ".word " + ", ".join(str(3**n % 2**32) for n in range(32)) + "\n"
    reads = "".join(
        f"lla t0, copy; lw t1, {n}(t0); lw t2, {n + 36}(t0); sub t1, t1, t2; sw t1, {n}(x8)\n"
        for n in range(0, 64, 4)
    )
    source = source.replace("mv x2, x8\n", f"mv x2, x8\n{reads}", 1) + f".section .rodata\ncopy:\n{copy}"
    elf = assemble(source, tmp_path / "a.elf")
    ran = simulator(core, code_wait=wait, prefetch=words, rodata="flash", data_wait=1).run_program(elf)
    assert ran.signature == b"".join(word.to_bytes(4, "little") for word in qemu_signature(elf, 32))


def test_an_index_into_buffered_flash_moves_the_cycles_so_a_secret_one_is_a_leak(tmp_path):
    def cycles(index):
        code = f"lw a0, 0(s0); lw a0, {index}(s0); .rept 14; nop; .endr"
        return added_cycles(tmp_path, code, code_wait=2, prefetch=8, rodata="flash")

    assert cycles(4) < cycles(32)
    look_up = "la t2, toy_setkey\nandi t3, t1, 32\nadd t2, t2, t3\nlw t2, 0(t2)"
    toy = write_toy_kernel(tmp_path / "toy", case=look_up)
    flash = ("core.code_wait=2", "core.prefetch=8", "core.rodata=flash")
    assert places(verdict_on(tmp_path, toy, "extra=case", *flash).leaks) == [("address", "toy_encrypt")]


def test_points_with_another_flash_have_their_own_front():
    timing = MemoryTiming.of({"core.code_wait": 2, "core.prefetch": 4, "core.rodata": "flash"})
    assert str(timing) == "wait states 2 (code) and 0 (data), a line buffer of 4 words, constants in flash"
    assert Conditions("a", None, timing, "generic") != Conditions("a", None, MemoryTiming(2), "generic")
