"""Checks of a core's reset, trace and buses, and of the instructions that it claims. Each raises Miswired."""

from collections.abc import Sequence
from itertools import zip_longest

from dse.conformance.rig import Log, Miswired, Rig
from dse.design.memory_map import BUFFERS_BASE
from dse.errors import PointFailure
from dse.measure.design import Design
from dse.measure.replies import ReadReply, StopReason
from dse.measure.simulator import Simulator

A0, A1 = 10, 11
WORD = 0xFFFFFFFF
LINE_WORDS = 16  # a cache may start a line at its first word
SLOW_MEMORIES = {"core.code_wait": 2, "core.data_wait": 3}
CALL_CYCLES = 20_000


def check_reset(rig: Rig) -> None:
    fetched, expected = rig.run("nop").fetched, rig.hardware.core.reset_address
    if not fetched:
        raise Miswired(
            "it never fetches. Check its clock, its fetch request, and its reset: `rst` is high during reset"
        )
    if expected not in fetched[:LINE_WORDS]:
        raise Miswired(
            f"its first fetch is from {fetched[0]:#x}, and not from {expected:#x}. Set its start address, or "
            "give that one as `reset_address`. If it is right already, check the address pins of the fetch"
        )


def check_trace(rig: Rig) -> None:
    log = rig.run("li a0, 0x123; lui a1, 0x45678; bne a0, a1, 1f; li a2, 1; 1: add t6, a0, a1")
    if not log.retired:
        if log.stop.reason is not StopReason.CYCLE_LIMIT and log.stop.pc != log.last:
            raise Miswired("it traps at once. Check the pins of the fetched word, and the trace's `trap`")
        raise Miswired(
            "it fetches, but nothing retires. Check the trace's `valid`, and the answer to a fetch"
        )
    expected = [(0, A0, 0x123), (4, A1, 0x45678000), (8, 0, 0), (16, 31, 0x45678123)]
    for step, (offset, rd, value) in zip_longest(log.retired[: len(expected)], expected):
        pc = log.first + offset
        if step is None or step.pc != pc:
            shown = f"{step.pc:#x}" if step else "nothing"
            raise Miswired(
                f"the trace shows {shown} where the instruction at {pc:#x} retires. Its `pc` must be that "
                "instruction's own address, and its `valid` must be high for one cycle each time"
            )
        if step.rd != rd:
            raise Miswired(
                f"the trace's `rd` is {step.rd}, and not {rd}, for the instruction at {pc:#x}. "
                "It must be 0 for one that writes no register"
            )
        if rd and step.value != value:
            raise Miswired(
                f"the trace's `value` is {step.value:#x}, and not {value:#x}, for the instruction at {pc:#x}"
            )


def check_trap(rig: Rig) -> None:
    for code, reason, what in (
        ("nop", StopReason.ENVIRONMENT_CALL, "`ebreak`"),
        ("nop; .word 0xffffffff", StopReason.UNKNOWN_INSTRUCTION, "an unknown instruction"),
    ):
        log = rig.run(code)
        if (log.stop.reason, log.stop.pc) != (reason, log.first + 4):
            raise Miswired(
                f"at {what}, the trace's `trap` must rise while its `pc` has that instruction's address"
            )


def check_stores(rig: Rig) -> None:
    log = rig.run(
        "la s0, data; li a0, 0x11223344; sw a0, 0(s0); sh a0, 6(s0); sb a0, 9(s0); .fill 16, 4, 0x13", [0] * 4
    )
    expected = [(0, 0b1111, 0x11223344), (6, 0b1100, 0x33440000), (9, 0b0010, 0x00004400)]
    if log.stop.reason is StopReason.WILD_ACCESS:
        raise Miswired(
            f"a store near {log.data:#x} goes to {log.stop.detail:#x}. Check the data address's pins"
        )
    if len(log.stores) != len(expected):
        raise Miswired(
            f"of three stores, the memory sees {len(log.stores)}. Check the data request, its write strobes "
            "and its answer. A data cache must write through"
        )
    width = rig.hardware.xlen // 8
    for store, (offset, lanes, data) in zip(log.stores, expected, strict=True):
        address = log.data + offset
        shift = address % width // 4 * 4
        if store.address // width != address // width:
            raise Miswired(
                f"a store to {address:#x} goes to {store.address:#x}. Check the data address's pins"
            )
        if store.lanes != lanes << shift:
            raise Miswired(
                f"a store to {address:#x} has the write strobes {store.lanes:04b}, and not {lanes:04b}"
            )
        mask = sum(0xFF << 8 * lane for lane in range(4) if lanes >> lane & 1)
        if store.data >> 8 * shift & mask != data:
            raise Miswired(
                f"a store to {address:#x} writes {store.data:#x}. Check the pins of the written data"
            )


def check_loads(rig: Rig) -> None:
    log = rig.run("la s0, data; lw a0, 0(s0); lhu a0, 6(s0); lb a0, 5(s0)", [0x01234567, 0x89ABCDEF])
    expect(
        log,
        [0x01234567, 0x89AB, -0x33],
        "three loads",
        "Check the pins of the data that is read, and of the answer",
    )


def check_wait_states(rig: Rig) -> None:
    """A memory that is not ready gives garbage."""
    try:
        for check in (check_trace, check_stores, check_loads):
            check(rig.with_knobs(SLOW_MEMORIES))
    except Miswired as error:
        raise Miswired(f"it must wait for each memory's answer, but with wait states {error}") from None


def check_instruction_set(rig: Rig) -> None:
    hardware, remedy = rig.hardware, "Check its parameters against its knobs and [implements]"
    if hardware.variables["m"] != "none":
        expect(
            rig.run("li a1, -42; li a2, 5; mul a0, a1, a2; div a0, a1, a2"),
            [-210, -8],
            "`mul` and `div`",
            remedy,
        )
    if hardware.variables["c"]:
        code = ".option rvc; c.li a0, 9; c.slli a0, 2; .option norvc"
        expect(rig.run(code), [9, 36], "two compressed instructions", remedy)
    if hardware.core_values.get("misaligned") == "split":
        log = rig.run("la s0, data; lw a0, 3(s0)", [0x01234567, 0x79ABCDEF])
        expect(log, [0xABCDEF01], "a misaligned load", remedy)
    for row in filter(hardware.runs_itself, hardware.runnable):
        word = row.encode(**dict.fromkeys(row.operands, 1) | {"rd": A0})
        if not rig.run(f".word {word}").values_of(A0):
            raise Miswired(
                f"it does not run `{row.name}`, which is in {' and '.join(row.extensions)}. {remedy}"
            )


def check_calls(rig: Rig) -> None:
    """The harness writes a function's input and reads its output behind the core's back, and any cache's."""
    builder, buffer = rig.builder, f"{BUFFERS_BASE:x}"
    function = ".text; .globl double; double: lw t0, 0(a0); add t0, t0, t0; sw t0, 0(a0); ret\n"
    program = builder.link(builder.assemble({"double.s": function}), ["double"], {})
    script = "".join(f"write {buffer} 0{n}000000\ncall double {buffer}\nread {buffer} 1\n" for n in (1, 3))
    remedy = (
        "Check `start_up`, and `flush` and `uncached` under [caches], which a core with a data cache needs"
    )
    for warm in (False, True):
        try:
            simulator = Simulator(Design(rig.hardware), warm=warm)
            replies = simulator.run_script(program.path, script, CALL_CYCLES)
        except PointFailure as error:
            raise Miswired(f"the test bench cannot call a function: {error}. {remedy}") from None
        if [reply.hexadecimal for reply in replies if isinstance(reply, ReadReply)] != ["02", "06"]:
            raise Miswired(f"a function reads stale data. {remedy}")


def expect(log: Log, values: Sequence[int], what: str, remedy: str) -> None:
    """The code must have written these values to a0, and have run to its end."""
    found, wanted = [value & WORD for value in log.values_of(A0)], [value & WORD for value in values]
    if log.stop.reason is StopReason.CYCLE_LIMIT:
        raise Miswired(f"it hangs in {what}. {remedy}")
    if log.stop.pc != log.last:
        raise Miswired(f"it traps in {what}. {remedy}")
    if found != wanted:
        shown = (", ".join(map(hex, row)) or "nothing" for row in (found, wanted))
        raise Miswired("from {} it gets {}, and not {}. {}".format(what, *shown, remedy))
