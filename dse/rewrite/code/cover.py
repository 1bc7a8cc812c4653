"""Chooses which matches of a block to use, so that overlapping ones count once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match

ROUNDING = 1e-9  # a match must win by more than this


@dataclass(frozen=True)
class Cover:
    chosen: dict[int, Match]  # by root
    removed: set[int]


def cover(graph: Graph, matches: Iterable[Match]) -> Cover:
    """Uses area flow, as technology mapping does: a value passes on a share of its savings to each use."""
    by_root: dict[int, list[Match]] = defaultdict(list)
    for match in matches:
        by_root[match.root].append(match)
    saved = [0.0] * len(graph.operands)  # the most instructions that can be saved in computing each node
    best: dict[int, Match] = {}
    uses = graph.uses
    for node in graph.nodes:
        most = 0.0
        for operand in graph.operands[node]:
            most += saved[operand] / uses[operand]
        for match in by_root.get(node, ()):
            inherited = 0.0
            for leaf in match.cut.leaves:
                inherited += saved[leaf] * match.shares[leaf]
            if match.saving + inherited > most + ROUNDING:
                most, best[node] = match.saving + inherited, match
        saved[node] = most
    removed = _removed(graph, best)
    # A match is of no use if its root goes anyway, or if all of the root's operands stay.
    chosen = {
        node: match
        for node, match in best.items()
        if node not in removed and not removed.isdisjoint(graph.operands[node])
    }
    return Cover(chosen, _removed(graph, chosen))


def _removed(graph: Graph, chosen: dict[int, Match]) -> set[int]:
    """The instructions whose results nothing reads once these matches have replaced their roots."""

    def can_go(node: int) -> bool:
        """A load goes only as part of a match, where it reads a constant table. Others may read a device."""
        if graph.must_stay(node):
            return False
        return not graph.is_load(node) or any(node in match.cut.cone for match in chosen.values())

    readers, removed = list(graph.uses), set()
    for node in reversed(graph.nodes):
        if not readers[node] and can_go(node):
            removed.add(node)
        elif node in chosen:
            for source in chosen[node].sources:
                readers[source] += 1
        else:
            continue
        for operand in graph.operands[node]:
            readers[operand] -= 1
    return removed
