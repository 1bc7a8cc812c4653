"""The tracker's rules for single bits, against what the RTL computes from many secrets."""

import random

import pytest

from dse.build.builder import Builder, with_used_groups
from dse.catalog.platform import built_in_platform
from dse.design.hardware import Hardware
from dse.design.memory_map import BUFFERS_BASE
from dse.measure.design import Design
from dse.measure.replies import CallReply, ReadReply
from dse.measure.simulator import Simulator
from dse.measure.unit_flows import tracking_commands
from dse.tools.elf import Elf
from dse.tools.toolchain import Toolchain

FUNCTIONS, SECRETS = 150, 24
REGISTERS = ("a2", "a3", "a4")  # the short forms of instructions can name these
WITH_REGISTER = ["add", "sub", "and", "or", "xor", "sll", "srl", "sra", "slt", "sltu", "mul", "mulh", "remu"]
WITH_IMMEDIATE = ["addi", "andi", "ori", "xori", "slti", "sltiu"]
SHIFTS = ["slli", "srli", "srai"]
BRANCHES = ["beq", "bne", "blt", "bge", "bltu", "bgeu"]
# Of these, the tracker knows exactly which bits can change.
EXACT = {"and", "andi", "or", "ori", "xori", "slli", "srli", "srai", "rori", "pack", "memory"}


def random_instruction(rng, xlen, kind):
    rd, rs2 = rng.choice(REGISTERS), rng.choice(REGISTERS)
    rs1 = rng.choice([rd, rng.choice(REGISTERS)])
    suffix = (
        rng.choice(["", "w"]) if xlen == 64 and kind in ("add", "sub", "sll", "sra", "addi", "mul") else ""
    )
    if kind in WITH_IMMEDIATE:
        return (
            f"{kind}{suffix} {rd}, {rs1}, {rng.choice([rng.randrange(-32, 32), rng.randrange(-2048, 2048)])}"
        )
    if kind in (*SHIFTS, "rori"):
        return f"{kind} {rd}, {rs1}, {rng.randrange(1, xlen)}"
    if kind == "memory":
        store, (load, size) = (
            rng.choice("bhw"),
            rng.choice([("b", 1), ("bu", 1), ("h", 2), ("hu", 2), ("w", 4)]),
        )
        return f"sw zero, 0(sp)\ns{store} {rs1}, 0(sp)\nl{load} {rd}, {rng.randrange(0, 4, size)}(sp)"
    return f"{kind}{suffix} {rd}, {rs1}, {rs2}"


def random_function(rng, name, xlen, kinds):
    """Computes a value from partly secret operands, stores it, and branches on each of its bits."""
    load, store, size = ("ld", "sd", 8) if xlen == 64 else ("lw", "sw", 4)
    lines = [f".globl {name}", f"{name}:", "addi sp, sp, -16"]
    for index, register in enumerate(REGISTERS):
        mask = rng.choice([0, 0xFF << rng.randrange(xlen - 8), 1 << xlen - 1, rng.getrandbits(xlen)])
        known = rng.choice([0, rng.getrandbits(xlen), rng.getrandbits(5)])
        lines += [
            f"{load} {register}, {size * index}(a0)",
            f"li t0, {mask}",
            f"and {register}, {register}, t0",
        ]
        lines += [f"li t0, {known}", f"xor {register}, {register}, t0"]
    steps = [random_instruction(rng, xlen, kind) for kind in kinds]
    result = steps[-1].splitlines()[-1].split()[1].rstrip(",")
    lines += [*steps, f"{store} {result}, 0(a1)"]
    for bit in range(xlen):
        lines += [f"slli t0, {result}, {xlen - 1 - bit}", f"{name}_bit{bit}: bltz t0, 1f", "1:"]
    left, right = rng.sample(REGISTERS, 2)
    lines += ["li a0, 0", f"{name}_branch: {rng.choice(BRANCHES)} {left}, {right}, 1f", "li a0, 1", "1:"]
    return "\n".join([*lines, "addi sp, sp, 16", "ret", ""])


@pytest.mark.parametrize(
    ("knobs", "added"),
    [
        ({"core.m": "fast"}, ["rori", "pack"]),
        ({"core.m": "fast", "core.c": True, "core": "pipe2"}, []),
        pytest.param({"core.m": "fast", "core.c": True, "core.xlen": 64}, [], marks=pytest.mark.long),
    ],
)
def test_every_bit_that_changes_with_the_secret_is_tracked(knobs, added):
    rng, hardware = random.Random(0), Hardware.of(built_in_platform(), knobs)
    xlen, size = hardware.xlen, hardware.xlen // 8
    choices = [*WITH_REGISTER, *WITH_IMMEDIATE, *SHIFTS, "memory", *added]
    kinds = {f"f{number}": rng.choices(choices, k=rng.choice([1, 1, 3])) for number in range(FUNCTIONS)}
    text = "".join(random_function(rng, name, xlen, kinds[name]) for name in kinds)
    builder = Builder(hardware, Toolchain())
    program = builder.link(builder.assemble({"random.s": text}), list(kinds), {})
    hardware = with_used_groups(hardware, program)

    given, taken = BUFFERS_BASE, BUFFERS_BASE + 64
    secrets = [bytes(3 * size), b"\xff" * 3 * size, *(rng.randbytes(3 * size) for _ in range(SECRETS - 2))]
    script = tracking_commands(hardware, program.words) + "".join(
        f"write {given:x} {secret.hex()}\nsecret {given:x} {len(secret):x}\n"
        f"call {name} {given:x} {taken:x}\nread {taken:x} {size:x}\n"
        for name in kinds
        for secret in secrets
    )
    replies = Simulator(Design(hardware)).run_script(program.path, script, 10_000)
    calls = [reply for reply in replies if isinstance(reply, CallReply)]
    results = [int.from_bytes(reply.data, "little") for reply in replies if isinstance(reply, ReadReply)]
    labels = {symbol.name: symbol.address for symbol in Elf(program.path).symbols}

    for number, name in enumerate(kinds):
        runs = slice(number * SECRETS, (number + 1) * SECRETS)
        changing = {bit for bit in range(xlen) if len({result >> bit & 1 for result in results[runs]}) > 1}
        branch_changes = len({call.result for call in calls[runs]}) > 1
        for call in calls[runs]:
            steered = {each.site.address for each in call.steered}
            tracked = {bit for bit in range(xlen) if labels[f"{name}_bit{bit}"] in steered}
            assert tracked >= changing, kinds[name]
            assert tracked == changing or not (len(kinds[name]) == 1 and kinds[name][0] in EXACT), kinds[name]
            assert labels[f"{name}_branch"] in steered or not branch_changes
