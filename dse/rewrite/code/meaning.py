"""The formula of an instruction in a program, where the algebra has one."""

from functools import cache

from dse.asm.effects import Effect, MachineInstruction, Relocation
from dse.rewrite.algebra.meanings import row_formula
from dse.rewrite.algebra.semantics import Address, Formula, Lookup, formula_of

SELECT = "(select)"  # stands for a branch within a stretch: its second source, or its third if the first is 0
MAX_STEPS = 32  # of the formula of a unit's instruction that a match may contain


def meaning_of(instruction: MachineInstruction, xlen: int) -> "Formula | None":
    """The formula of the instruction's result. For a load, it is the formula of the address."""
    if not instruction.writes:
        return None
    if instruction.effect is Effect.LOAD:
        accessed = instruction.accessed_bytes
        return ("add", "a", accessed.start) if accessed else None
    if instruction.effect is not Effect.COMPUTE:
        return None
    match instruction.mnemonic, instruction.immediates:
        case mnemonic, _ if mnemonic == SELECT:
            return ("select", "a", "b", "c")
        case ("la" | "lla", (Relocation("", symbol, offset),)) | (
            "addi",
            (Relocation("%lo", symbol, offset),),
        ):
            return ("add", Address(symbol), offset)
        case "lui", (Relocation("%hi", symbol, offset),):
            return Address(_upper_part(symbol, offset))
    numbers = tuple(value for value in instruction.immediates if isinstance(value, int))
    if len(numbers) < len(instruction.immediates):
        return None
    return formula_of(instruction.mnemonic, len(instruction.reads), numbers, xlen)


def absorbable_meaning(instruction: MachineInstruction, xlen: int) -> "Formula | None":
    """Also knows multiplication, and those of the units' instructions that are small and need no table."""
    formula = meaning_of(instruction, xlen)
    if formula is None and instruction.effect is Effect.COMPUTE and instruction.writes:
        numbers = tuple(value for value in instruction.immediates if isinstance(value, int))
        if len(numbers) == len(instruction.immediates):
            return _small_formula(instruction.mnemonic, len(instruction.reads), numbers, xlen)
    return formula


@cache
def _small_formula(mnemonic: str, registers: int, numbers: tuple[int, ...], xlen: int) -> "Formula | None":
    formula = row_formula(mnemonic, registers, numbers, xlen)
    pending, steps = [formula], 0
    while pending and steps <= MAX_STEPS:
        if isinstance(part := pending.pop(), Lookup):
            return None
        if isinstance(part, tuple):
            pending, steps = [*pending, *part[1:]], steps + 1
    return formula if steps <= MAX_STEPS else None


def required_upper_part(instruction: MachineInstruction) -> str | None:
    """The formula of `addi` with `%lo` holds only if its source is this matching `%hi`."""
    match instruction.immediates:
        case (Relocation("%lo", symbol, offset),):
            return _upper_part(symbol, offset)
    return None


def _upper_part(symbol: str, offset: int) -> str:
    """The algebra treats the upper part of an address as a symbol of its own."""
    return f"%hi({symbol}{offset:+})"
