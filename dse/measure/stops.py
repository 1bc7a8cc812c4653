"""Says why a simulation stopped, in the terms of the program and the hardware."""

from dse.asm.registers import REGISTERS
from dse.design.hardware import Hardware
from dse.design.memory_map import MIB, RAM_BASE, RAM_BYTES, STACK_BASE, STACK_TOP
from dse.errors import CycleLimit, PointFailure
from dse.measure.replies import StopReason, StopReply
from dse.tools.elf import Elf

STOPPING_FUNCTIONS = {  # of templates/supercop/runtime.c
    "__assert_func": "an assertion fails",
    **{name: f"the program calls {name}" for name in ("abort", "exit", "_exit")},
}
SHORTEST_INSTRUCTION_BYTES = 2
M_MNEMONICS = ("mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu")  # by funct3
OP, OP_32 = 0b0110011, 0b0111011


class UnknownInstruction(PointFailure):
    """The hardware lacks an instruction, which a unit that is added later may bring."""


def explain(stop: StopReply, elf: Elf, hardware: Hardware) -> PointFailure:
    """The error to raise, with the address of the instruction at fault."""
    function = elf.function_at(stop.pc)
    if stop.reason is StopReason.ENVIRONMENT_CALL and function in STOPPING_FUNCTIONS:
        # A function that only stops, such as `abort`, is of less interest than the call to it.
        address = stop.detail - SHORTEST_INSTRUCTION_BYTES
        failure = PointFailure(f"{STOPPING_FUNCTIONS[function]} at {_place(address, elf)}")
    else:
        address, failure = stop.pc, _failure(stop, elf, hardware)
    failure.address = address
    return failure


def _place(address: int, elf: Elf) -> str:
    function = elf.function_at(address)
    return f"{address:#010x} in {function}" if function else f"{address:#010x}"


def _failure(stop: StopReply, elf: Elf, hardware: Hardware) -> PointFailure:
    place, address = _place(stop.pc, elf), f"{stop.detail:#010x}"
    function = elf.function_at(stop.pc) or place
    match stop.reason:
        case StopReason.CYCLE_LIMIT:
            return CycleLimit(
                f"still running after {stop.detail:,} cycles, at {place}; if it ends, raise --max-cycles"
            )
        case StopReason.UNIT_NOT_READY if not hardware.groups:
            return CycleLimit(f"the core hangs just after {place}; `dse doctor --core` checks its wiring")
        case StopReason.UNIT_NOT_READY:
            return CycleLimit(
                f"{_executing(stop.detail, hardware)} never raises ready, just after {place}; "
                "if it does in the end, raise --max-cycles"
            )
        case StopReason.UNKNOWN_INSTRUCTION:
            return UnknownInstruction(f"{_lacking(stop.detail, hardware)} at {place}")
        case StopReason.MISALIGNED_ACCESS:
            remedy = "try core.misaligned=split" if "misaligned" in hardware.core.knobs else "align the data"
            message = f"misaligned access to {address} at {place}; {remedy}"
        case StopReason.MISALIGNED_JUMP:
            message = f"jump to the misaligned address {address} at {place}"
        case StopReason.WILD_JUMP:
            message = f"jump to {address}, outside the RAM, after {place}"
        case StopReason.WILD_ACCESS:
            message = f"access to {address}, outside the RAM, just after {place}"
        case StopReason.ENVIRONMENT_CALL:
            message = f"ecall or ebreak at {place}"
        case StopReason.CLOBBERED_REGISTER:
            message = f"{function} does not restore the register {REGISTERS[stop.detail]}"
        case StopReason.WILD_STACK_POINTER:
            stack_mib = (STACK_TOP - STACK_BASE) // MIB
            message = f"sp becomes {address} at {place}; keep it within the {stack_mib} MiB of stack"
        case StopReason.STORE_TO_A_CONSTANT:
            message = f"store to the constant at {address}, at {place}; put variables into .data or .bss"
        case StopReason.BUFFER_UNDERRUN:
            message = f"{function} writes to {address}, before the start of its first buffer"
        case StopReason.SMALL_CONTEXT:
            needed, room = divmod(stop.detail, 1 << 32)
            message = f"{function} uses {needed} bytes of context, but is given at most {room}; enlarge it"
        case StopReason.OSCILLATION:
            message = f"the core and its units form a combinational loop, at {place}"
        case StopReason.PROGRAM_TOO_LARGE:
            message = f"{elf.path} does not fit the {RAM_BYTES // MIB} MiB of RAM at {RAM_BASE:#x}"
        case StopReason.UNDEFINED_SYMBOL:
            message = f"{elf.path} lacks a function or label that the harness needs"
    return PointFailure(message)


def _executing(word: int, hardware: Hardware) -> str:
    if row := hardware.platform.decode([word], hardware.xlen).get(word):
        return f"in {row.name}, the unit {row.unit}"
    return f"the unit {' or '.join(unit.name for unit in hardware.units)}"


def _lacking(word: int, hardware: Hardware) -> str:
    """Names the instruction that the core does not know, and what would bring it."""
    if row := hardware.platform.decode([word], hardware.xlen).get(word):
        if field := row.reserved_field(word):
            return f"{row.name} with the reserved {field.name} {field.of(word)} (above {field.highest})"
        return f"this hardware lacks {row.name} (unit {row.unit}, group {row.group})"
    if row := hardware.platform.as_declared.decode([word], hardware.xlen).get(word):
        return f"{row.name} has another encoding on {hardware.core.name}, so use its mnemonic"
    is_compressed = word & 0b11 != 0b11
    if is_compressed:
        half = word & 0xFFFF
        name = "a compressed instruction, which needs core.c=true" if half else "an empty word"
        return f"this hardware lacks {half:#06x} ({name})"
    funct7, funct3, opcode = word >> 25, word >> 12 & 0b111, word & 0x7F
    if funct7 == 1 and opcode in (OP, OP_32):
        suffix = "w" if opcode == OP_32 else ""
        return f"this hardware lacks {M_MNEMONICS[funct3]}{suffix} (the M extension, core.m)"
    return f"unknown instruction {word:#010x}"
