"""Removes the set-up of masks and table addresses that nothing reads any more, so that the tables can go."""

from dse.asm.effects import Effect
from dse.asm.functions import Function
from dse.rewrite.algebra.words import SYMBOLIC
from dse.rewrite.code.facts import is_known
from dse.rewrite.code.meaning import meaning_of
from dse.rewrite.offered.frame import knowledge_before


def remove_leftovers(function: Function, xlen: int) -> None:
    while _remove_unread_values(function, xlen) or _remove_unread_spills(function, xlen):
        pass


def _remove_unread_values(function: Function, xlen: int) -> bool:
    known, live_out, removed = knowledge_before(function, xlen), function.live_out(), False
    for block in function.blocks:
        knowledge, live, kept = known[block].copy(), live_out[block], set()
        facts = [knowledge.step(line.instruction) for line in block.body]
        for place in reversed(range(len(block.body))):
            instruction = block.body[place].instruction
            is_load = instruction.effect is Effect.LOAD
            can_go = meaning_of(instruction, xlen) is not None and (not is_load or is_known(facts[place]))
            if not can_go or live >> instruction.writes & 1:
                kept.add(place)
                live = live & ~(1 << instruction.writes) | instruction.read_mask
        removed |= len(kept) < len(block.body)
        block.keep_only(kept)
    return removed


def _remove_unread_spills(function: Function, xlen: int) -> bool:
    """Only in a function that calls nothing: to a callee, a slot may be an argument."""
    if any(block.exit_effect is Effect.CALL for block in function.blocks):
        return False
    known, read, spills = knowledge_before(function, xlen), set[int](), []
    for block in function.blocks:
        knowledge = known[block].copy()
        for place, line in enumerate(block.body):
            instruction, slot = line.instruction, knowledge.slot_of(line.instruction)
            if slot and instruction.effect is Effect.LOAD:
                read.update(slot)
            elif slot and slot.stop <= 0 and knowledge.registers[instruction.reads[0]].inputs == SYMBOLIC:
                spills.append((block, place, slot))
            knowledge.step(instruction)
        if block.exit:
            knowledge.step_over_exit(block.exit.instruction)
        if knowledge.is_exposed:
            return False
    unread = {(block, place) for block, place, slot in spills if read.isdisjoint(slot)}
    for block in {block for block, _ in unread}:
        block.keep_only({place for place in range(len(block.body)) if (block, place) not in unread})
    return bool(unread)
