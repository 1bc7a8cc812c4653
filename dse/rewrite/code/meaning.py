"""The formula of an instruction in a program, where the algebra has one."""

from dse.asm.effects import Effect, MachineInstruction, Relocation
from dse.rewrite.algebra.semantics import Address, Formula, formula_of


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


def required_upper_part(instruction: MachineInstruction) -> str | None:
    """The formula of `addi` with `%lo` holds only if its source is this matching `%hi`."""
    match instruction.immediates:
        case (Relocation("%lo", symbol, offset),):
            return _upper_part(symbol, offset)
    return None


def _upper_part(symbol: str, offset: int) -> str:
    """The algebra treats the upper part of an address as a symbol of its own."""
    return f"%hi({symbol}{offset:+})"
