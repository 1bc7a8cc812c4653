"""What is known of the registers before each block, on every path that leads there.

A fact is a word: a constant, an address, or rs1 masked with the bits that can be 1.
"""

from collections.abc import Sequence
from functools import lru_cache

from dse.asm.blocks import Block
from dse.asm.effects import Effect, MachineInstruction
from dse.asm.flow import ControlFlow
from dse.asm.mnemonics import LOAD_BYTES
from dse.asm.registers import REGISTERS, members
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import MEMO, address_parts, masked, renumbered
from dse.rewrite.algebra.semantics import evaluated
from dse.rewrite.algebra.words import SYMBOLIC, Word, ones
from dse.rewrite.code.meaning import meaning_of, required_upper_part

Facts = tuple[Word, ...]  # one for each register
# Where two paths disagree, a register's width grows to the next of these, so that loops settle quickly.
WIDENINGS = (1, 4, 8, 16, 32, 64)


def is_known(fact: Word) -> bool:
    return not fact.inputs & ~SYMBOLIC


def fact_of(instruction: MachineInstruction, operands: Sequence[Word], xlen: int) -> Word:
    """What is known of an instruction's result, given the facts of its sources."""
    anything = words.register(0, xlen)
    if instruction.effect is Effect.LOAD:
        is_unsigned = instruction.mnemonic.endswith("u")
        return masked(anything, ones(8 * LOAD_BYTES[instruction.mnemonic])) if is_unsigned else anything
    formula = meaning_of(instruction, xlen)
    if formula is None:
        return anything
    upper_part = required_upper_part(instruction)
    if upper_part and operands[0] is not words.symbol(upper_part, xlen):
        return anything
    # Every fact speaks of rs1, but the sources are different unknowns.
    distinct = tuple(renumbered(fact, (place,)) for place, fact in enumerate(operands))
    return _as_fact(evaluated(formula, distinct, xlen))


def facts_on_entry(flow: ControlFlow, xlen: int) -> dict[Block, Facts]:
    nothing = (words.constant(0, xlen), *[words.register(0, xlen)] * (len(REGISTERS) - 1))
    facts = {block: nothing for block in flow.blocks if block in flow.exported or block.is_frozen}
    pending = set(facts)
    while pending:
        for block in flow.blocks:
            if block not in pending:
                continue
            pending.remove(block)
            for successor, outgoing in _outgoing(flow, block, facts[block], nothing):
                merged = tuple(map(joined, facts.get(successor, outgoing), outgoing))
                if merged != facts.get(successor):
                    facts[successor] = merged
                    pending.add(successor)
    return {block: facts.get(block, nothing) for block in flow.blocks}


def _outgoing(flow: ControlFlow, block: Block, on_entry: Facts, nothing: Facts) -> list[tuple[Block, Facts]]:
    """Each block that can run after this one, and the facts with which it is entered."""
    facts, xlen = list(on_entry), nothing[0].xlen

    def forget(registers: int) -> None:
        for number in members(registers):
            facts[number] = nothing[number]

    for line in block.body:
        if written := line.instruction.writes:
            facts[written] = fact_of(line.instruction, [facts[n] for n in line.instruction.reads], xlen)
    forget(flow.written_by_exit(block))
    calls = [(callee, tuple(facts)) for callee in flow.callees(block)]
    for callee in flow.callees(block):
        forget(flow.clobbered_by(callee))
    return calls + [(successor, tuple(facts)) for successor in flow.successors(block)]


@lru_cache(MEMO)
def _as_fact(word: Word) -> Word:
    if not word.inputs or (word.inputs == SYMBOLIC and address_parts(word)):
        return word
    return masked(words.register(0, word.xlen), word.support)


def joined(first: Word, second: Word) -> Word:
    if first is second:
        return first
    bits = (first.support | second.support).bit_length()
    return masked(words.register(0, first.xlen), ones(next(width for width in WIDENINGS if width >= bits)))
