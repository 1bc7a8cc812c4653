"""A program, and what can be found in it whatever the proposals."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from dse.asm.blocks import Block
from dse.asm.decoding import InstructionSet, decoder_for
from dse.asm.flow import ControlFlow
from dse.asm.listing import Listing
from dse.rewrite.code.facts import facts_on_entry
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import DEFAULT_INPUTS, Match, find_matches
from dse.rewrite.code.regroup import regrouped
from dse.rewrite.code.stretches import CodeStretch, Straightener


class Matched(NamedTuple):
    graph: Graph
    matches: list[Match]


class Analysis:
    def __init__(
        self, texts: Mapping[str, str], instructions: InstructionSet, inputs: int = DEFAULT_INPUTS
    ) -> None:
        self.texts, self.instructions, self.inputs = dict(texts), instructions, inputs
        self.listing = Listing(texts, decoder_for(instructions))
        flow = ControlFlow(self.listing)
        self._facts = facts_on_entry(flow, instructions.xlen)
        self.straightener = Straightener(flow, self._facts)
        self._graphs: dict[tuple[Block, ...], list[Graph]] = {}
        self._matches: dict[Graph, list[Match]] = {}

    @cached_property
    def stretches(self) -> list[CodeStretch]:
        """The code that may be changed."""
        return self.straightener.stretches([block for block in self.listing.blocks if not block.is_frozen])

    def graphs(self, stretch: CodeStretch) -> list[Graph]:
        """The stretch as it is written, and then regrouped if that differs."""
        if stretch.blocks not in self._graphs:
            head = stretch.head
            block = Block(head.file, head.section, list(stretch.body))
            graph = Graph(block, self.straightener.live_out(stretch), self._facts[head])
            self._graphs[stretch.blocks] = [graph, *filter(None, [regrouped(graph)])]
        return self._graphs[stretch.blocks]

    def matched(self, graph: Graph) -> Matched:
        if graph not in self._matches:
            self._matches[graph] = find_matches(graph, self.listing, self.inputs)
        return Matched(graph, self._matches[graph])
