"""Puts proposed instructions into a program's assembly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover, cover
from dse.rewrite.code.flow import Flow
from dse.rewrite.code.graph import ENTRIES, Graph
from dse.rewrite.code.instructions import Instruction, Kind, Reader
from dse.rewrite.code.layout import Crowded, Step, allocate, fill_stalls
from dse.rewrite.code.matches import Match, find_matches
from dse.rewrite.code.program import Block, Line, Program, spelled
from dse.rewrite.code.sequence import Sequence, sequence_of
from dse.rewrite.proposal import Proposal, Use, uses_of

MAX_ATTEMPTS = 64  # to find registers for one block
PATIENCE = 40  # attempts that drop one match each
SET_UP = ("li", "la", "lla", "lui", "addi", "add", "mv")


class Claim(NamedTuple):
    """That this use of a proposal equals this sequence."""

    use: Use
    sequence: Sequence


@dataclass(frozen=True)
class Rewritten:
    texts: dict[str, str]
    claims: list[Claim]


class Analysis:
    """A program, and what can be found in it whatever the proposals."""

    def __init__(self, texts: Mapping[str, str], reader: Reader) -> None:
        self.texts, self.reader = dict(texts), reader
        self.program = Program(texts, reader)
        self.flow = Flow(self.program)
        self._found: dict[Block, tuple[Graph, list[Match]]] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        """Those that may be changed."""
        return [block for block in self.program.blocks if len(block.body) > 1 and not block.section.frozen]

    def matches(self, block: Block) -> tuple[Graph, list[Match]]:
        if block not in self._found:
            graph = Graph.of(block, self.flow)
            self._found[block] = graph, find_matches(graph, self.program)
        return self._found[block]


def rewrite(analysis: Analysis, proposals: Iterable[Proposal]) -> Rewritten:
    uses = uses_of(proposals)
    bodies: dict[Block, list[str]] = {}
    claims: list[Claim] = []
    for block in analysis.blocks:
        graph, matches = analysis.matches(block)
        lines, used = _rewritten(graph, [match for match in matches if match.pattern in uses], uses)
        if used:
            bodies[block] = lines
            claims += [
                Claim(uses[match.pattern], sequence_of(match, graph, analysis.program)) for match in used
            ]
    if not bodies:
        return Rewritten(analysis.texts, [])
    added = {use.proposal.name: ["rd", *use.proposal.registers] for use in uses.values()}
    reader = Reader(analysis.reader.xlen, analysis.reader.rows, added)
    texts = _without_idle_constants(analysis.program.texts(bodies), reader)
    return Rewritten(texts, list(dict.fromkeys(claims)))


def new_step(match: Match, use: Use, graph: Graph) -> Step:
    proposal, old = use.proposal, graph.block.body[match.root - ENTRIES]
    operands = tuple(0 if source is None else match.sources[source] for source in use.binding)
    fields = [f"{{{n}}}" for n in range(len(operands) + 1)]
    if proposal.immediate_bits:
        fields.append(str(use.immediate))
    reads = tuple(node if node < ENTRIES else graph.instruction(node).writes for node in operands)
    template = f"{proposal.name} {', '.join(fields)}"
    instruction = Instruction(Kind.PURE, proposal.name, template, old.instruction.writes, reads)
    return Step(match.root, operands, replace(old, instruction=instruction))


def _rewritten(graph: Graph, matches: list[Match], uses: Mapping[Word, Use]) -> tuple[list[str], list[Match]]:
    """The block's new body, and the matches in it; none if it would be no shorter."""
    fixed: set[int] = set()
    for attempt in range(MAX_ATTEMPTS):
        if not matches or not (plan := cover(graph, matches)).chosen:
            break
        steps, trailing = _steps(graph, plan, uses)
        steps, moved = fill_stalls(graph, steps, fixed)
        try:
            lines = allocate(graph, steps)
        except Crowded as crowded:
            hoisted = {node for node, load in moved.items() if load <= crowded.node <= node}
            fixed |= hoisted
            if not hoisted:
                matches = _without_culprit(graph, matches, plan, crowded.node, attempt >= PATIENCE)
            continue
        if len(lines) < len(graph.block.body):
            return spelled(lines) + trailing, list(plan.chosen.values())
        break
    return [], []


def _without_culprit(
    graph: Graph, matches: list[Match], plan: Cover, crowded: int, sweep: bool
) -> list[Match]:
    """Drops the match that keeps a value alive longest past this node; with `sweep`, all like it."""
    last_use = {operand: node for node in graph.nodes for operand in graph.operands[node]}
    last_use |= dict.fromkeys(graph.results.values(), len(graph.operands))

    def stretch(match: Match) -> range:
        return range(min(last_use[source] for source in match.sources), match.root)

    def blame(match: Match) -> tuple[int, int]:
        return len(stretch(match)) * (crowded in stretch(match)), -abs(match.root - crowded)

    culprit = max(plan.chosen.values(), key=blame)
    limit = max(1, blame(culprit)[0] * 3 // 4) if sweep else len(graph.operands)
    return [match for match in matches if match is not culprit and len(stretch(match)) < limit]


def _steps(graph: Graph, plan: Cover, uses: Mapping[Word, Use]) -> tuple[list[Step], list[str]]:
    """The instructions that remain, and the comments that none of them follows."""
    steps, comments = [], list[str]()
    for node, line in enumerate(graph.block.body, ENTRIES):
        comments += line.above
        if node not in plan.removed:
            if match := plan.chosen.get(node):
                step = new_step(match, uses[match.pattern], graph)
            else:
                step = Step(node, graph.operands[node], line)
            steps.append(replace(step, line=replace(step.line, above=tuple(comments))))
            comments = []
    return steps, comments


def _without_idle_constants(texts: dict[str, str], reader: Reader) -> dict[str, str]:
    """Drops the set-up of masks and table addresses that nothing reads now, so that the tables go too."""
    program = Program(texts, reader)
    editable = [block for block in program.blocks if not block.section.frozen]
    while True:
        live_out = Flow(program).live_out
        if not sum(_drop_idle_constants(block, live_out[block]) for block in editable):
            return program.texts({})


def _drop_idle_constants(block: Block, live: int) -> int:
    kept: list[Line] = []
    for line in reversed(block.body):
        instruction = line.instruction
        sets_up = instruction.kind is Kind.PURE and instruction.mnemonic in SET_UP
        if live >> instruction.writes & 1 or not sets_up:
            kept.append(line)
            live = live & ~(1 << instruction.writes) | instruction.read_mask
        elif kept:
            kept[-1] = replace(kept[-1], above=line.above + kept[-1].above)
        else:
            block.below = line.above + block.below
    dropped, block.body = len(block.body) - len(kept), kept[::-1]
    return dropped
