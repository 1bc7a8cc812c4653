"""What an instruction reads and writes, and what else it can do."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from dse.asm.mnemonics import LOAD_BYTES, STORE_BYTES
from dse.asm.registers import REGISTERS, RESERVED, ZERO, mask_of


class Effect(Enum):
    COMPUTE = auto()  # its result depends on its operands alone
    LOAD = auto()
    STORE = auto()
    STATE = auto()  # a unit's instruction, which may use the unit's state or memory
    BRANCH = auto()
    JUMP = auto()
    CALL = auto()
    RETURN = auto()
    UNKNOWN = auto()  # it may read and write every register
    ERRATIC = auto()  # besides, it may depend on the distances between instructions


STRAIGHT_LINE = (Effect.COMPUTE, Effect.LOAD, Effect.STORE, Effect.STATE)
NOT_UNDERSTOOD = (Effect.UNKNOWN, Effect.ERRATIC)


class Relocation(NamedTuple):
    """An operand that the linker fills in: the address `symbol + offset`, or a part of it."""

    part: str  # "%hi", "%lo", or empty for the whole address
    symbol: str
    offset: int


# None stands for an expression whose value is known only to the assembler or the linker.
Immediate = int | Relocation | None


@dataclass(frozen=True)
class MachineInstruction:
    """One instruction of a program, with its operands. Registers are given by their numbers."""

    effect: Effect
    mnemonic: str  # for `.insn`, the name of the instruction that it encodes
    template: str  # its text, with {0} for the register written and {1}, {2} and so on for those read
    writes: int = ZERO
    reads: tuple[int, ...] = ()  # a load's or store's base register is the last
    immediates: tuple[Immediate, ...] = ()  # for a load or store, the offset
    target: str = ""  # the label that it jumps to
    reads_rd: bool = False  # the last register that it reads is the one that it writes, and is named once

    @property
    def text(self) -> str:
        return self.template.format(*(REGISTERS[number] for number in (self.writes, *self.reads)))

    @cached_property
    def read_mask(self) -> int:
        return mask_of(self.reads)

    @property
    def ends_block(self) -> bool:
        """A write to a reserved register, such as sp, ends a block too, so that it keeps its place.

        So does an instruction that reads rd, since its result cannot move to another register.
        """
        writes_reserved = self.writes != ZERO and bool(RESERVED >> self.writes & 1)
        return writes_reserved or self.reads_rd or self.effect not in STRAIGHT_LINE

    @property
    def base(self) -> int | None:
        """The register that a load or store takes its address from. `lw rd, symbol` has none."""
        return self.reads[-1] if self.reads and self.effect in (Effect.LOAD, Effect.STORE) else None

    @property
    def accessed_bytes(self) -> range | None:
        """The bytes that a load or store touches, counted from its base register, if they are known."""
        size = LOAD_BYTES.get(self.mnemonic) or STORE_BYTES.get(self.mnemonic)
        if size and self.immediates and isinstance(offset := self.immediates[0], int):
            return range(offset, offset + size)
        return None

    def with_registers(self, writes: int, reads: tuple[int, ...]) -> "MachineInstruction":
        return replace(self, writes=writes, reads=reads)


def computing(
    mnemonic: str, writes: int, reads: tuple[int, ...], immediates: tuple[int, ...] = ()
) -> MachineInstruction:
    """A new instruction that computes one register from others."""
    fields = [f"{{{slot}}}" for slot in range(len(reads) + 1)]
    template = f"{mnemonic} {', '.join([*fields, *map(str, immediates)])}"
    return MachineInstruction(Effect.COMPUTE, mnemonic, template, writes, reads, immediates)
