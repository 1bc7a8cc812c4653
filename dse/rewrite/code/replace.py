"""Puts proposed instructions into one piece of straight code."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from dse.asm.allocation import NoFreeRegister, ValueStep, allocate
from dse.asm.blocks import Line
from dse.asm.effects import Effect, computing
from dse.asm.registers import ZERO
from dse.asm.values import ENTRIES
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.analysis import Matched
from dse.rewrite.code.cover import Cover, cover
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match
from dse.rewrite.code.sequence import ReplacedSequence, sequence_of
from dse.rewrite.code.spills import without_spills
from dse.rewrite.code.stalls import without_new_stalls
from dse.rewrite.offers import Offer, Use, uses_of

MAX_ATTEMPTS = 64  # to find registers for one block
PATIENCE = 40  # so many attempts drop one match each, and the later ones drop many


class Claim(NamedTuple):
    """The claim, yet to be proved, that this use of an instruction equals this sequence."""

    use: Use
    sequence: ReplacedSequence


class NewBody(NamedTuple):
    lines: list[Line]
    trailing: list[str]  # the comments that no line follows
    claims: list[Claim]

    @property
    def cycles(self) -> int:
        pairs = pairwise(line.instruction for line in self.lines)
        return len(self.lines) + sum(a.effect is Effect.LOAD and a.writes in b.reads for a, b in pairs)


@dataclass(frozen=True)
class BlockReplacer:
    offers: tuple[Offer, ...]
    may_read_devices: bool = True  # only in code that reads none may one load overtake another
    allowed: Set[Claim] | None = None  # if given, no other replacement is made

    def best_body(self, forms: Iterable[Matched]) -> NewBody | None:
        """The fastest rewrite of some forms of the same code. None if none gets shorter."""
        bodies = []
        for graph, matches in forms:
            uses = uses_of(self.offers, {match.pattern for match in matches})
            usable = [match for match in matches if match.pattern in uses]
            if self.allowed is not None:
                usable = [match for match in usable if _claim(match, uses, graph) in self.allowed]
            bodies.append(_new_body(graph, usable, uses, graph.device_loads if self.may_read_devices else ()))
        return min(filter(None, bodies), key=lambda body: body.cycles, default=None)


def new_step(match: Match, use: Use, graph: Graph) -> ValueStep:
    """The instruction that takes the place of the match's root."""
    old = graph.line(match.root)
    operands = tuple(ZERO if source is None else match.sources[source] for source in use.binding)
    reads = tuple(node if node < ENTRIES else graph.instruction(node).writes for node in operands)
    instruction = computing(use.mnemonic, old.instruction.writes, reads, use.immediates)
    return ValueStep(match.root, operands, replace(old, instruction=instruction))


def _claim(match: Match, uses: Mapping[Word, Use], graph: Graph) -> Claim:
    return Claim(uses[match.pattern], sequence_of(match, graph))


def _new_body(
    graph: Graph, matches: list[Match], uses: Mapping[Word, Use], devices: Collection[int]
) -> NewBody | None:
    """The loads that may read `devices` are neither moved nor spared."""
    unmovable = set(devices)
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
            body = NewBody(lines, trailing, [_claim(match, uses, graph) for match in plan.chosen.values()])
            return min([body, *_unspilled(body, graph, steps, devices)], key=lambda each: each.cycles)
        break
    return None


def _unspilled(
    body: NewBody, graph: Graph, steps: list[ValueStep], devices: Collection[int]
) -> Iterator[NewBody]:
    """The body with fewer spills: as it is, and scheduled again if the registers suffice for that."""
    if fewer := without_spills(graph, steps, devices):
        for order in (fewer.steps, without_new_stalls(graph, fewer.steps, devices)[0]):
            with suppress(NoFreeRegister):
                yield NewBody(allocate(order, fewer.results), fewer.trailing + body.trailing, body.claims)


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


def _steps(graph: Graph, plan: Cover, uses: Mapping[Word, Use]) -> tuple[list[ValueStep], list[str]]:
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
