"""A block's data flow, with the meaning of each instruction and what is known of each value."""

from dse.asm.blocks import Block, Line
from dse.asm.effects import Effect
from dse.asm.registers import SP, mask_of
from dse.asm.rodata import ConstantTable
from dse.asm.values import ENTRIES, DataFlow
from dse.rewrite.algebra.semantics import Formula
from dse.rewrite.algebra.tables import Entries
from dse.rewrite.code.facts import Facts, fact_of
from dse.rewrite.code.meaning import absorbable_meaning


class Graph(DataFlow):
    def __init__(self, block: Block, live_out: int, on_entry: Facts) -> None:
        super().__init__(block, live_out)
        self.xlen = on_entry[0].xlen
        self.facts = list(on_entry)
        self.formulas: list[Formula | None] = [None] * ENTRIES
        # Matching notes the tables that it reads: the bytes at each symbol, and each table's place and size.
        self.constants: dict[str, ConstantTable] = {}
        self.table_places: dict[Entries, tuple[str, int, int]] = {}
        for node in self.nodes:
            instruction, sources = self.instruction(node), [self.facts[n] for n in self.operands[node]]
            self.facts.append(fact_of(instruction, sources, self.xlen))
            self.formulas.append(absorbable_meaning(instruction, self.xlen))

    def with_body(self, body: list[Line]) -> "Graph":
        """The graph of other code that does the same."""
        block = Block(self.block.file, self.block.section, body)
        return Graph(block, mask_of(self.results), tuple(self.facts[:ENTRIES]))

    def is_load(self, node: int) -> bool:
        instruction = self.instruction(node)
        return instruction.effect is Effect.LOAD and bool(instruction.writes)

    @property
    def device_loads(self) -> set[int]:
        """The loads that may read a device's register. Assembly does not say which of them are volatile."""
        return {node for node in self.nodes if self.is_load(node) and self.instruction(node).base != SP}

    def is_opaque(self, node: int) -> bool:
        """Whether it is neither a load nor has a formula. Such instructions stay, and stay in order."""
        return self.formulas[node] is None and not self.is_load(node)

    def must_stay(self, node: int) -> bool:
        """Code that was dead before stays too, since removing it would flatter a proposal."""
        return self.is_opaque(node) or not self.uses[node]
