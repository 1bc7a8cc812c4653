"""What is known of a function's registers and stack slots, on every path to each of its instructions.

A slot keeps its fact only while no pointer into the frame can have been passed on or lost from sight.
"""

from dataclasses import dataclass, field
from functools import lru_cache

from dse.asm.blocks import Block
from dse.asm.effects import STRAIGHT_LINE, Effect, MachineInstruction
from dse.asm.functions import ARGUMENTS, Function
from dse.asm.registers import ALL, CALLER_SAVED, REGISTERS, SP, members
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import MEMO, address_parts, apply
from dse.rewrite.algebra.words import SYMBOLIC, Word
from dse.rewrite.code.facts import fact_of, is_known, joined

FRAME = "%frame"  # the symbol that stands for sp on entry


@dataclass
class Knowledge:
    registers: list[Word]
    slots: dict[int, Word] = field(default_factory=dict)  # constants and addresses, by offset from FRAME
    is_exposed: bool = False  # something that we do not follow may point into the frame

    @classmethod
    def nothing(cls, xlen: int) -> "Knowledge":
        return cls([words.constant(0, xlen), *[words.register(0, xlen)] * (len(REGISTERS) - 1)], {}, True)

    @classmethod
    def on_entry(cls, xlen: int) -> "Knowledge":
        registers = cls.nothing(xlen).registers
        registers[SP] = words.symbol(FRAME, xlen)
        return cls(registers)

    @property
    def xlen(self) -> int:
        return self.registers[0].xlen

    def copy(self) -> "Knowledge":
        return Knowledge(list(self.registers), dict(self.slots), self.is_exposed)

    def slot_of(self, instruction: MachineInstruction) -> range | None:
        """The bytes of the frame that a load or store touches, if it is known to."""
        if instruction.base is None:
            return None
        base, accessed = _frame_offset(self.registers[instruction.base]), instruction.accessed_bytes
        return (
            None if base is None or accessed is None else range(base + accessed.start, base + accessed.stop)
        )

    def step(self, instruction: MachineInstruction) -> Word:
        """Moves past an instruction that goes on to the next, and gives the fact of its result."""
        operands, slot = [self.registers[number] for number in instruction.reads], self.slot_of(instruction)
        result = _fact(instruction, tuple(operands), self.xlen)
        if slot:
            operands.pop()
            is_whole = 8 * len(slot) == self.xlen
            if instruction.effect is Effect.STORE:
                size = self.xlen // 8
                self.slots = {at: x for at, x in self.slots.items() if not slot.start - size < at < slot.stop}
                if is_whole and is_known(operands[0]) and not self.is_exposed:
                    self.slots[slot.start] = operands[0]
            elif is_whole:
                result = self.slots.get(slot.start, result)
        if _frame_offset(result) is None and any(map(_depends_on_frame, operands)):
            self._expose()
        if instruction.writes:
            self.registers[instruction.writes] = result
        return result

    def step_over_exit(self, instruction: MachineInstruction) -> None:
        if instruction.effect in STRAIGHT_LINE:
            self.step(instruction)
        elif instruction.effect is Effect.CALL:
            # After a second return from setjmp, the slots hold what later code left there.
            if "setjmp" in instruction.target or self._holds_frame(ARGUMENTS):
                self._expose()
            self._forget(CALLER_SAVED)
        elif instruction.effect is Effect.UNKNOWN:
            self._expose()
            self._forget(ALL)

    def joined(self, other: "Knowledge") -> "Knowledge":
        pairs = list(zip(self.registers, other.registers, strict=True))
        loses_pointer = any(a is not b and (_depends_on_frame(a) or _depends_on_frame(b)) for a, b in pairs)
        is_exposed = self.is_exposed or other.is_exposed or loses_pointer
        slots = {
            at: fact for at, fact in self.slots.items() if other.slots.get(at) is fact and not is_exposed
        }
        return Knowledge([joined(a, b) for a, b in pairs], slots, is_exposed)

    def _holds_frame(self, registers: int) -> bool:
        return any(_depends_on_frame(self.registers[number]) for number in members(registers))

    def _expose(self) -> None:
        self.slots, self.is_exposed = {}, True

    def _forget(self, registers: int) -> None:
        if self._holds_frame(registers):  # a callee that is known to spare the register may leave it there
            self._expose()
        for number in members(registers & ~1):
            self.registers[number] = words.register(0, self.xlen)


def knowledge_before(function: Function, xlen: int) -> dict[Block, Knowledge]:
    known = {function.blocks[0]: Knowledge.on_entry(xlen)}
    pending = set(known)
    while pending:
        for block in function.blocks:
            if block not in pending:
                continue
            pending.remove(block)
            after = known[block].copy()
            for line in block.body:
                after.step(line.instruction)
            if block.exit:
                after.step_over_exit(block.exit.instruction)
            for successor in function.successors(block):
                merged = known[successor].joined(after) if successor in known else after
                if merged != known.get(successor):
                    known[successor] = merged
                    pending.add(successor)
    return {block: known.get(block) or Knowledge.nothing(xlen) for block in function.blocks}


@lru_cache(MEMO)
def symbol_and_offset(fact: Word) -> tuple[str, int] | None:
    parts = address_parts(fact) if fact.inputs == SYMBOLIC else None
    return parts[:2] if parts else None


@lru_cache(MEMO)
def _fact(instruction: MachineInstruction, operands: tuple[Word, ...], xlen: int) -> Word:
    """An address is always a symbol plus one constant, so that two ways to it give one fact."""
    fact = fact_of(instruction, operands, xlen)
    if address := symbol_and_offset(fact):
        return apply("add", words.symbol(address[0], xlen), words.constant(address[1], xlen))
    return fact


def _frame_offset(fact: Word) -> int | None:
    address = symbol_and_offset(fact)
    return address[1] if address and address[0] == FRAME else None


def _depends_on_frame(fact: Word) -> bool:
    return _frame_offset(fact) is not None
