"""The data flow within one block."""

from dataclasses import dataclass
from itertools import chain

from dse.rewrite.algebra.words import Word
from dse.rewrite.code.flow import Flow, fact_of
from dse.rewrite.code.instructions import Instruction, Kind
from dse.rewrite.code.program import Block
from dse.rewrite.code.registers import members

ENTRIES = 32  # node n below this is the value that register n had on entry; the body's lines follow


@dataclass(eq=False)
class Graph:
    block: Block
    operands: list[tuple[int, ...]]
    facts: list[Word]
    results: dict[int, int]  # the node that each live register must hold at the end
    uses: list[int]

    @classmethod
    def of(cls, block: Block, flow: Flow) -> "Graph":
        operands: list[tuple[int, ...]] = [()] * ENTRIES
        facts, holds = list(flow.facts[block]), list(range(ENTRIES))
        for line in block.body:
            sources = tuple(holds[number] for number in line.instruction.reads)
            if line.instruction.writes:
                holds[line.instruction.writes] = len(operands)
            operands.append(sources)
            facts.append(fact_of(line.instruction, [facts[node] for node in sources], flow.program.xlen))
        results = {number: holds[number] for number in members(flow.live_out[block])}
        uses = [0] * len(operands)
        for node in chain(*operands, results.values()):
            uses[node] += 1
        return cls(block, operands, facts, results, uses)

    @property
    def nodes(self) -> range:
        """Those that are instructions."""
        return range(ENTRIES, len(self.operands))

    def instruction(self, node: int) -> Instruction:
        return self.block.body[node - ENTRIES].instruction

    def must_stay(self, node: int) -> bool:
        """Code that was dead before stays too: removing it would flatter a proposal."""
        return self.instruction(node).kind is Kind.EFFECT or not self.uses[node]
