"""Puts proposed instructions into a program's assembly."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from dse.asm.allocation import NoFreeRegister, ValueStep, allocate
from dse.asm.blocks import Block, Line, spelled
from dse.asm.decoding import Decoder, InstructionSet, decoder_for
from dse.asm.effects import computing
from dse.asm.flow import ControlFlow
from dse.asm.listing import Listing
from dse.asm.mnemonics import Signature
from dse.asm.registers import ZERO
from dse.asm.values import ENTRIES
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.constants import without_idle_constants
from dse.rewrite.code.cover import Cover, cover
from dse.rewrite.code.facts import Facts, facts_on_entry
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match, find_matches
from dse.rewrite.code.sequence import ReplacedSequence, sequence_of
from dse.rewrite.code.stalls import without_new_stalls
from dse.rewrite.proposal import Proposal, ProposalUse, uses_of

MAX_ATTEMPTS = 64  # to find registers for one block
PATIENCE = 40  # so many attempts drop one match each, and the later ones drop many


class Claim(NamedTuple):
    """The claim, yet to be proved, that this use of a proposal equals this sequence."""

    use: ProposalUse
    sequence: ReplacedSequence


class NewBody(NamedTuple):
    lines: list[Line]
    trailing: list[str]  # the comments that no line follows
    matches: list[Match]


@dataclass(frozen=True)
class Rewritten:
    texts: dict[str, str]
    claims: list[Claim]


class Analysis:
    """A program, and what can be found in it whatever the proposals."""

    def __init__(self, texts: Mapping[str, str], instructions: InstructionSet) -> None:
        self.texts, self.instructions = dict(texts), instructions
        self.listing = Listing(texts, decoder_for(instructions))
        self._flow = ControlFlow(self.listing)
        self._found: dict[Block, tuple[Graph, list[Match]]] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        """The blocks that may be changed."""
        return [block for block in self.listing.blocks if len(block.body) > 1 and not block.is_frozen]

    def matches(self, block: Block) -> tuple[Graph, list[Match]]:
        if block not in self._found:
            graph = Graph(block, self._flow.live_out[block], self._facts[block])
            self._found[block] = graph, find_matches(graph, self.listing)
        return self._found[block]

    @cached_property
    def _facts(self) -> dict[Block, Facts]:
        return facts_on_entry(self._flow, self.instructions.xlen)


def rewrite(analysis: Analysis, proposals: Iterable[Proposal], *, may_read_devices: bool = True) -> Rewritten:
    """Only in code that reads no device may one load overtake another."""
    uses = uses_of(proposals)
    bodies: dict[Block, list[str]] = {}
    claims: list[Claim] = []
    for block in analysis.blocks:
        graph, matches = analysis.matches(block)
        usable = [match for match in matches if match.pattern in uses]
        if body := rewritten_body(graph, usable, uses, graph.device_loads if may_read_devices else ()):
            bodies[block] = spelled(body.lines) + body.trailing
            claims += [
                Claim(uses[match.pattern], sequence_of(match, graph, analysis.listing))
                for match in body.matches
            ]
    if not bodies:
        return Rewritten(analysis.texts, [])
    added = {
        use.proposal.name: Signature(True, len(use.binding), len(use.immediates)) for use in uses.values()
    }
    listing = Listing(analysis.listing.texts(bodies), Decoder(analysis.instructions, added))
    return Rewritten(without_idle_constants(listing, analysis.instructions.xlen), list(dict.fromkeys(claims)))


def new_step(match: Match, use: ProposalUse, graph: Graph) -> ValueStep:
    """The proposed instruction that takes the place of the match's root."""
    old = graph.line(match.root)
    operands = tuple(ZERO if source is None else match.sources[source] for source in use.binding)
    reads = tuple(node if node < ENTRIES else graph.instruction(node).writes for node in operands)
    instruction = computing(use.proposal.name, old.instruction.writes, reads, use.immediates)
    return ValueStep(match.root, operands, replace(old, instruction=instruction))


def rewritten_body(
    graph: Graph, matches: list[Match], uses: Mapping[Word, ProposalUse], fixed: Collection[int]
) -> NewBody | None:
    """None if the block would get no shorter. The `fixed` nodes are never moved to fill a stall."""
    unmovable = set(fixed)
    for attempt in range(MAX_ATTEMPTS):
        if not matches or not (plan := cover(graph, matches)).chosen:
            break
        steps, trailing = _steps(graph, plan, uses)
        steps, moved = without_new_stalls(graph, steps, unmovable)
        try:
            lines = allocate(steps, graph.results)
        except NoFreeRegister as crowded:
            # First undo the moves across that place. Only if there are none must a match go.
            hoisted = {node for node, load in moved.items() if load <= crowded.node <= node}
            unmovable |= hoisted
            if not hoisted:
                matches = _without_culprit(graph, matches, plan, crowded.node, attempt >= PATIENCE)
            continue
        if len(lines) < len(graph.block.body):
            return NewBody(lines, trailing, list(plan.chosen.values()))
        break
    return None


def _without_culprit(
    graph: Graph, matches: list[Match], plan: Cover, crowded: int, sweep: bool
) -> list[Match]:
    """Drops the match that keeps a value alive longest across the crowded node.

    With `sweep`, it also drops every match that keeps one alive for three quarters as long.
    """
    last_use = {operand: node for node in graph.nodes for operand in graph.operands[node]}
    last_use |= dict.fromkeys(graph.results.values(), len(graph.operands))

    def stretch(match: Match) -> range:
        return range(min(last_use[source] for source in match.sources), match.root)

    def blame(match: Match) -> tuple[int, int]:
        return len(stretch(match)) if crowded in stretch(match) else 0, -abs(match.root - crowded)

    culprit = max(plan.chosen.values(), key=blame)
    limit = max(1, blame(culprit)[0] * 3 // 4) if sweep else len(graph.operands)
    return [match for match in matches if match is not culprit and len(stretch(match)) < limit]


def _steps(graph: Graph, plan: Cover, uses: Mapping[Word, ProposalUse]) -> tuple[list[ValueStep], list[str]]:
    """The instructions that remain, and the comments that none of them follows."""
    steps, comments = [], list[str]()
    for node, line in enumerate(graph.block.body, ENTRIES):
        comments += line.above
        if node not in plan.removed:
            if match := plan.chosen.get(node):
                step = new_step(match, uses[match.pattern], graph)
            else:
                step = ValueStep(node, graph.operands[node], line)
            steps.append(replace(step, line=replace(step.line, above=tuple(comments))))
            comments = []
    return steps, comments
