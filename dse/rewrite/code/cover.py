"""Chooses which matches of a block to use, so that overlapping ones count once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dse.asm.values import ENTRIES
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match

ROUNDING = 1e-9  # sums of shares that differ by less are equal


@dataclass(frozen=True)
class Cover:
    chosen: dict[int, Match]  # by root
    removed: set[int]


def cover(graph: Graph, matches: Iterable[Match]) -> Cover:
    """Uses area flow, as technology mapping does: a value passes on a share of its savings to each use."""
    by_root: dict[int, list[Match]] = defaultdict(list)
    for match in matches:
        by_root[match.root].append(match)
    saved = [0.0] * len(graph.operands)
    best: dict[int, Match] = {}
    for node in graph.nodes:
        saved[node] = sum(saved[operand] / graph.uses[operand] for operand in graph.operands[node])
        for match in by_root.get(node, ()):
            total = match.saving + sum(saved[leaf] * match.shares[leaf] for leaf in match.cut.leaves)
            if total > saved[node] + ROUNDING:
                saved[node], best[node] = total, match
    needed = _needed(graph, best)
    chosen = {
        node: match
        for node, match in best.items()
        if node in needed and not needed.issuperset(part for part in graph.operands[node] if part >= ENTRIES)
    }
    return Cover(chosen, set(graph.nodes) - _needed(graph, chosen))


def _needed(graph: Graph, chosen: dict[int, Match]) -> set[int]:
    needed = set(graph.results.values())
    for node in reversed(graph.nodes):
        if node in needed or graph.must_stay(node):
            needed.add(node)
            needed.update(chosen[node].sources if node in chosen else graph.operands[node])
    return needed
