"""The renaming of registers for the C extension."""

import pytest

from dse.asm import compression
from dse.asm.decoding import Decoder, InstructionSet
from dse.asm.registers import REGISTERS
from dse.asm.syntax import parse
from dse.build.point_build import WHOLE_JOB
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.bench import Bench
from dse.measure.request import Request
from dse.render import software
from dse.render.assembly import AssemblyHelpers, routine
from tests.test_kernels import CATALOG, PLATFORM, check_every_operation

MIX = "li t0, 1\nli t1, 2\nxor t0, t0, t1\n"
EVERY_REGISTER = REGISTERS


def favour_compressible(text, movable):
    return compression.favour_compressible(text, movable, Decoder(InstructionSet(32)))


def function(body, name="f"):
    return AssemblyHelpers(32).function(name, caller=lambda: body)


def code(text):
    return [line.code for line in parse(text) if line.is_instruction]


def test_arguments_results_and_unsaved_registers_are_not_taken():
    text = function(MIX + "sw a2, 256(a3)\nadd a4, a4, t0")
    assert code(favour_compressible(text, EVERY_REGISTER)) == code(text)
    renamed = favour_compressible(function(MIX + "sw a2, 256(a3)"), EVERY_REGISTER)
    assert code(renamed) == ["li a4, 1", "li a5, 2", "xor a4, a4, a5", "sw a2, 256(a3)", "ret"]


def test_saved_registers_are_taken_and_the_frame_stays():
    text = function(MIX + "add s0, a2, a3\nadd s1, a4, a5")
    before, after = code(text), code(favour_compressible(text, EVERY_REGISTER))
    assert after[3:8] == ["li s0, 1", "li s1, 2", "xor s0, s0, s1", "add t0, a2, a3", "add t1, a4, a5"]
    assert (after[:3], after[8:]) == (before[:3], before[8:])


def test_a_routine_and_its_callers_take_one_renaming():
    text = routine("mix", caller=lambda: "xor t0, t0, t1") + function("li t0, 1\nli t1, 2\njal mix")
    renamed = code(favour_compressible(text, ["t0", "t1"]))
    assert {"xor a4, a4, a5", "li a4, 1", "li a5, 2"} <= set(renamed)


def test_registers_that_the_template_names_itself_stay():
    assert code(favour_compressible(function(MIX), [])) == code(function(MIX))


@pytest.mark.parametrize("line", ["call memcpy", "jr a1", "j elsewhere", "mv a0, x5", ".word 0x513", "ret"])
def test_code_whose_registers_cannot_be_followed_stays(line):
    text = function(MIX + line)
    assert favour_compressible(text, EVERY_REGISTER) == text


@pytest.mark.parametrize(
    ("name", "knobs"),
    [("hight", {}), ("camellia128", {}), ("aes128", {"sbox": ["computed"]}), ("ghash", {}), ("chacha20", {})],
)
def test_kernels_get_smaller_with_the_same_instructions_and_stack(name, knobs, monkeypatch):
    kernel = CATALOG.kernel(name)
    point = variants.one_point(kernel, PLATFORM, {"core.c": [True], **knobs}, JobChoice().for_kernel(kernel))

    def measure():
        bench = Bench(Request(point, kernel, PLATFORM))
        calls = [(call.reply.instructions, call.reply.stack) for call in bench.timed_run().calls]
        return bench.program.sizes[WHOLE_JOB].code, calls

    check_every_operation(kernel, point)
    size, calls = measure()
    monkeypatch.setattr(software, "favour_compressible", lambda text, *_: text)
    plain_size, plain_calls = measure()
    assert size < plain_size and calls == plain_calls
