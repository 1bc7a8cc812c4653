"""Turns a changed network into a block's lines again: their order, their registers and their notes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from dse.asm.allocation import NoFreeRegister, ValueStep, allocate
from dse.asm.blocks import Block, Line
from dse.asm.effects import Effect, MachineInstruction
from dse.asm.registers import ALL, RESERVED, members
from dse.asm.schedule import Reach, Slot, fill_stalls
from dse.rewrite.offered.network import ELSEWHERE, Network, Value

REACH = Reach(ahead=12, back=6, may_open_stall=False)


def crowded_lines(network: Network) -> list[float]:
    """The old lines at which more values would be alive than there are registers."""
    reserved = {network.entries[number] for number in members(RESERVED)}
    room, alive, crowded = len(members(ALL & ~RESERVED)), set(network.results.values()) - reserved, []
    for value in reversed(network.in_order()):
        if _instruction(value).writes and len(alive | {value}) > room:
            crowded.append(value.place[0])
        alive.discard(value)
        alive.update(operand for operand in value.operands if operand not in reserved)
    return crowded


def emit(network: Network, block: Block) -> bool:
    """Gives the block the network's code, unless that is no faster once it has registers."""
    in_order = network.in_order()
    for values in (_without_new_stalls(in_order, network, block), in_order):
        numbers = {value: number for number, value in enumerate((*network.entries, *values))}
        steps = [
            ValueStep(numbers[value], tuple(numbers[each] for each in value.operands), _line(value, block))
            for value in values
        ]
        results = {register: numbers[value] for register, value in network.results.items()}
        try:
            lines = allocate(steps, results)
        except NoFreeRegister:
            continue
        if _cycles(lines) < _cycles(block.body) and _carries_out(lines, steps, results):
            _set_body(block, lines, [value.place[0] for value in in_order])
            return True
    return False


def _instruction(value: Value) -> MachineInstruction:
    return cast(MachineInstruction, value.instruction)  # only the values on entry have none


def _line(value: Value, block: Block) -> Line:
    """A new instruction would like the register of the line that it stands for."""
    old, instruction = block.body[max(int(value.place[0]), 0)], _instruction(value)
    if instruction is old.instruction:
        return Line(instruction, old.comment)
    return Line(replace(instruction, writes=old.instruction.writes or instruction.writes))


def _cycles(lines: Sequence[Line]) -> int:
    return sum(1 + (line.instruction.effect is Effect.LOAD) for line in lines)


def _without_new_stalls(values: list[Value], network: Network, block: Block) -> list[Value]:
    """Old stalls stay, so as not to flatter the instructions.

    Memory may be a device's, so of the loads and stores only a store into the function's own frame moves.
    """
    numbers = {value: number for number, value in enumerate((*network.entries, *values))}

    def is_new_stall(load: Value) -> bool:
        line, *following = block.body[int(load.place[0]) : int(load.place[0]) + 2]
        return not following or line.instruction.writes not in following[0].instruction.reads

    slots = [
        Slot(
            value,
            reads=frozenset(numbers[operand] for operand in value.operands),
            writes=frozenset((numbers[value],)),
            loads=value.is_load,
            stores=_instruction(value).effect is Effect.STORE,
            access=value.access,
            may_move=(value.formula is not None and not value.is_load) or _stores_to_frame(value),
        )
        for value in values
    ]
    fill_stalls(slots, REACH, is_new_stall)
    return [slot.item for slot in slots]


def _stores_to_frame(value: Value) -> bool:
    is_store = _instruction(value).effect is Effect.STORE
    return is_store and value.access is not None and value.access.offsets != ELSEWHERE


def _carries_out(lines: Sequence[Line], steps: Sequence[ValueStep], results: dict[int, int]) -> bool:
    """Checks the allocation: each line finds its operands, and the live registers end with their values."""
    holds = {number: frozenset((number,)) for number in members(ALL)}  # the values whose XOR each holds
    for place, line in enumerate(lines):
        read = [holds[number] for number in line.instruction.reads]
        if place >= len(steps):  # a final move, or a part of an exchange
            written = read[0] if line.instruction.mnemonic == "mv" else read[0] ^ read[1]
        elif read == [{operand} for operand in steps[place].operands]:
            written = frozenset((steps[place].node,))
        else:
            return False
        if line.instruction.writes:
            holds[line.instruction.writes] = written
    return all(holds[register] == {node} for register, node in results.items())


def _set_body(block: Block, lines: list[Line], old_lines: list[float]) -> None:
    """Debugging labels and directives keep their order, above the code that stands for their lines."""
    done = 0
    for place, old_line in enumerate(old_lines):
        due = max(done, int(old_line) + 1 if old_line >= 0 else 0)
        if notes := tuple(note for line in block.body[done:due] for note in line.above):
            lines[place] = replace(lines[place], above=notes)
        done = due
    block.below = (*(note for line in block.body[done:] for note in line.above), *block.below)
    block.body = lines
