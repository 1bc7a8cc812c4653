"""The values of one block, as a graph in which a value's computation can be replaced by another."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from dse.asm.blocks import Block
from dse.asm.effects import Effect, MachineInstruction, computing
from dse.asm.registers import SP, ZERO, members
from dse.asm.rodata import ConstantTable
from dse.asm.schedule import Access
from dse.rewrite.algebra import words
from dse.rewrite.algebra.meanings import row_formula
from dse.rewrite.algebra.operations import masked
from dse.rewrite.algebra.semantics import Formula, evaluated
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.facts import fact_of, is_known
from dse.rewrite.code.meaning import meaning_of
from dse.rewrite.offered.frame import Knowledge
from dse.rewrite.offered.repertoire import Opcode

Tables = Callable[[str], ConstantTable | None]  # the read-only bytes at a symbol
ELSEWHERE = range(1 << 64, 1 << 65)  # stands for all memory outside the frame
ON_ENTRY = -1  # the line of the values that the registers have before the block


@dataclass(eq=False)
class Value:
    fact: Word
    instruction: MachineInstruction | None = None  # none for a register's value on entry
    operands: tuple["Value", ...] = ()
    formula: "Formula | None" = None  # for a load, of its address
    place: tuple[float, ...] = ()  # the old line at which it is computed, and then its turn there
    uses: int = 0
    is_new: bool = False
    access: Access | None = None  # of a load or store, while the frame is apart from all other memory

    @property
    def support(self) -> int:
        return self.fact.support

    @property
    def is_known(self) -> bool:
        return is_known(self.fact)

    @property
    def is_load(self) -> bool:
        return self.instruction is not None and self.instruction.effect is Effect.LOAD

    @property
    def is_pure(self) -> bool:
        """Whether it can go once nothing reads it. Of the loads, those of a known spilled value can."""
        return self.formula is not None and (not self.is_load or self.is_known)

    @property
    def unknown_operands(self) -> list["Value"]:
        return [operand for operand in dict.fromkeys(self.operands) if not operand.is_known]

    def word(self) -> Word | None:
        """Its formula, with rs1 and rs2 for its unknown operands."""
        if self.formula is None:
            return None
        xlen, unknown = self.fact.xlen, self.unknown_operands
        sources = tuple(
            each.fact if each.is_known else masked(words.register(unknown.index(each), xlen), each.support)
            for each in self.operands
        )
        return evaluated(self.formula, sources, xlen)


def new_value(operation: Opcode, xlen: int, *operands: Value) -> Value:
    """It is no part of a network yet, and its registers mean nothing."""
    instruction = computing(operation.mnemonic, 1, (ZERO,) * len(operands), operation.immediates)
    formula = row_formula(operation.mnemonic, len(operands), operation.immediates, xlen)
    fact = fact_of(instruction, [operand.fact for operand in operands], xlen)
    return Value(fact, instruction, operands, formula, is_new=True)


@dataclass
class Substitute:
    """Another way to compute `root`."""

    root: Value
    result: Value
    interior: set[Value]  # the values that the proof must look into; all others are its variables
    shared: dict[tuple[Value, Opcode], Value] = field(default_factory=dict)  # new, and of use to others

    @cached_property
    def added(self) -> list[Value]:
        """The new values, each after its operands."""
        found: dict[Value, None] = {}

        def visit(value: Value) -> None:
            if value.is_new and value not in found:
                for operand in value.operands:
                    visit(operand)
                found[value] = None

        visit(self.result)
        return list(found)

    @cached_property
    def removed(self) -> list[Value]:
        """The root's old instruction, and those whose results nothing would read any more."""
        change = Counter(operand for value in self.added for operand in value.operands)
        removed = [self.root]
        for value in removed:
            for operand in value.operands:
                change[operand] -= 1
                can_go = operand.is_pure or (operand.is_load and operand in self.interior)
                if can_go and operand.uses + change[operand] == 0:
                    removed.append(operand)
        return removed

    @cached_property
    def gain(self) -> int:
        """In cycles. A load counts twice: it may stall, and it shows its address."""
        return sum(1 + value.is_load for value in self.removed) - len(self.added)


class Network:
    def __init__(self, block: Block, live_out: int, on_entry: Knowledge, tables: Tables) -> None:
        self.xlen, self.tables = on_entry.xlen, tables
        self.entries = [Value(fact, place=(ON_ENTRY, n)) for n, fact in enumerate(on_entry.registers)]
        self.lines: list[Value] = []  # one for each line of the body
        self.shared: dict[tuple[Value, Opcode], Value] = {}
        self._turns = count(1)
        knowledge, holds = on_entry.copy(), list(self.entries)
        for number, line in enumerate(block.body):
            instruction = line.instruction
            operands = tuple(holds[register] for register in instruction.reads)
            formula = meaning_of(instruction, self.xlen)
            slot, fact = knowledge.slot_of(instruction), knowledge.step(instruction)
            access = None if knowledge.is_exposed else Access(SP, slot or ELSEWHERE)
            self.lines.append(Value(fact, instruction, operands, formula, (number,), access=access))
            if instruction.writes:
                holds[instruction.writes] = self.lines[-1]
        self.results = {register: holds[register] for register in members(live_out)}
        self.values = set(self.lines)  # the instructions that the block has now
        _count_uses(self.results.values(), 1)
        for value in self.lines:
            _count_uses(value.operands, 1)

    def in_order(self) -> list[Value]:
        return sorted(self.values, key=lambda value: value.place)

    def from_the_end(self) -> Iterator[Value]:
        """The old lines that are left when their turn comes, each after the shared values made of it."""
        sharers: dict[Value, list[Value]] = {}
        listed = 0
        for value in reversed(self.lines):
            if listed < len(self.shared):
                for (source, _), sharer in list(self.shared.items())[listed:]:
                    sharers.setdefault(source, []).append(sharer)
                listed = len(self.shared)
            yield from (each for each in (*sharers.get(value, ()), value) if each in self.values)

    def apply(self, replacement: Substitute) -> None:
        root, result = replacement.root, replacement.result
        for value in replacement.removed:
            _count_uses(value.operands, -1)
            self.values.remove(value)
        sources = {value: source for (source, _), value in replacement.shared.items()}
        for value in replacement.added:
            # A shared value comes right after its source, and so before all that may read it.
            place = (sources[value].place[0] + 0.5,) if value in sources else root.place
            value.place, value.is_new = (*place, next(self._turns)), False
            _count_uses(value.operands, 1)
            self.values.add(root if value is result else value)
        root.instruction, root.operands = result.instruction, result.operands
        root.formula, root.place = result.formula, result.place
        self.shared |= replacement.shared


def _count_uses(values: Iterable[Value], change: int) -> None:
    for value in values:
        value.uses += change
