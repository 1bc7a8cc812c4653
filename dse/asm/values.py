"""The data flow within one block, as a graph with a node for each value."""

from itertools import chain

from dse.asm.blocks import Block, Line
from dse.asm.effects import MachineInstruction
from dse.asm.registers import REGISTERS, members

# Node n below this is the value that register n had on entry. Each line of the body is one further node.
ENTRIES = len(REGISTERS)


class DataFlow:
    def __init__(self, block: Block, live_out: int) -> None:
        self.block = block
        self.operands: list[tuple[int, ...]] = [()] * ENTRIES  # the nodes that each node reads
        holds = {number: number for number in range(ENTRIES)}
        for node, line in enumerate(block.body, ENTRIES):
            self.operands.append(tuple(holds[number] for number in line.instruction.reads))
            if line.instruction.writes:
                holds[line.instruction.writes] = node
        # The node that each live register must hold at the end.
        self.results = {number: holds[number] for number in members(live_out)}
        self.uses = [0] * len(self.operands)
        for node in chain(*self.operands, self.results.values()):
            self.uses[node] += 1

    @property
    def nodes(self) -> range:
        """The nodes that are instructions."""
        return range(ENTRIES, len(self.operands))

    def line(self, node: int) -> Line:
        return self.block.body[node - ENTRIES]

    def instruction(self, node: int) -> MachineInstruction:
        return self.line(node).instruction
