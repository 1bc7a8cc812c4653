"""Regroups a block's sums, XORs and logic, so that the order which a compiler chose hides no pattern.

The terms that come from the same values are joined first. The groups then join one running total, so that an
instruction can take each together with that total. Only the order of a sum's terms changes.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from dse.asm.allocation import NoFreeRegister, ValueStep, allocate
from dse.asm.values import ENTRIES
from dse.rewrite.code.facts import is_known
from dse.rewrite.code.graph import Graph

ASSOCIATIVE = ("add", "addw", "xor", "or", "and")
MAX_ORIGINS = 2  # of the terms of a group


def regrouped(graph: Graph) -> Graph | None:
    """None if the order is right already, or if the new one needs more registers than there are."""
    sums = _Sums(graph)
    placed: dict[int, list[ValueStep]] = {}  # the steps that take the place of a node
    for root in sums.roots:
        placed |= sums.rebuilt(root)
    if not placed:
        return None
    steps, notes = [], tuple[str, ...]()
    for node in graph.nodes:
        notes += graph.line(node).above
        for step in placed.get(node, [ValueStep(node, graph.operands[node], graph.line(node))]):
            steps.append(replace(step, line=replace(step.line, above=notes)))
            notes = ()
    try:
        return graph.with_body(allocate(steps, graph.results))
    except NoFreeRegister:
        return None


class _Sums:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._new_nodes = graph, count(len(graph.operands))
        joining = {node: graph.instruction(node).mnemonic for node in graph.nodes if self._joins(node)}
        self._inner = {
            operand
            for node, op in joining.items()
            for operand in graph.operands[node]
            if joining.get(operand) == op and graph.uses[operand] == 1
        }
        self.roots = [node for node in joining if node not in self._inner]
        # The values from which each node is computed by instructions that serve nothing else.
        self._origins = [
            frozenset(() if is_known(fact) else (node,)) for node, fact in enumerate(graph.facts)
        ]
        self._is_computed = [False] * len(graph.facts)
        for node in graph.nodes:
            operands = graph.operands[node]
            is_look_up = graph.is_load(node) and any(self._is_computed[each] for each in operands)
            is_plain = graph.formulas[node] is None or (graph.is_load(node) and not is_look_up)
            if graph.uses[node] == 1 and self._origins[node] and not is_plain:
                self._origins[node] = frozenset().union(*(self._origins[each] for each in operands))
                self._is_computed[node] = True

    def rebuilt(self, root: int) -> dict[int, list[ValueStep]]:
        """The steps for each of the sum's old places. Empty if it is in order."""
        graph, tree = self._graph, list(self._tree(root))
        terms = [operand for node in tree for operand in graph.operands[node] if operand not in self._inner]
        groups = self._groups(terms)
        if len(tree) == 1 or self._is_in_order(tree, groups):
            return {}
        places, steps = sorted(tree), {node: list[ValueStep]() for node in tree}
        # A value is ready after its own place; a load's a cycle later.
        ready = {term: term + (term >= ENTRIES and graph.is_load(term)) for term in terms}

        def joined(values: list[int]) -> int:
            total = values[0]
            for value in values[1:]:
                place = next((at for at in places if at > max(ready[total], ready[value])), root)
                node = next(self._new_nodes)
                steps[place].append(ValueStep(node, (total, value), graph.line(place)))
                total, ready[node] = node, place - 1
            return total

        joined([joined(group) for group in groups])
        last = next(steps[place] for place in reversed(places) if steps[place]).pop()
        steps[root].append(ValueStep(root, last.operands, graph.line(root)))
        return steps

    def _joins(self, node: int) -> bool:
        graph = self._graph
        is_associative = graph.instruction(node).mnemonic in ASSOCIATIVE and len(graph.operands[node]) == 2
        return is_associative and graph.uses[node] > 0

    def _tree(self, root: int) -> Iterator[int]:
        pending = [root]
        while pending:
            yield (node := pending.pop())
            pending += self._inner.intersection(self._graph.operands[node])

    def _groups(self, terms: list[int]) -> list[list[int]]:
        """In the order in which they are complete, but with a plain value among the first two."""
        by_origin: dict[object, list[int]] = defaultdict(list)
        for term in sorted(terms):
            origins = self._origins[term]
            by_origin[origins if 0 < len(origins) <= MAX_ORIGINS else term].append(term)
        groups = sorted(by_origin.values(), key=max)
        plain = [group for group in groups if self._is_plain(group)]
        if plain and plain[0] not in groups[:2]:
            groups.insert(0, groups.pop(groups.index(plain[0])))
        return groups

    def _is_plain(self, group: list[int]) -> bool:
        return len(group) == 1 and not self._is_computed[group[0]]

    def _is_in_order(self, tree: list[int], groups: list[list[int]]) -> bool:
        """Whether each group is a subtree, and the groups form one chain that starts as it should."""
        group_of = {term: number for number, group in enumerate(groups) for term in group}
        starts = []  # the pairs of groups that are joined to each other, and not to a total
        for node in sorted(tree):
            first, second = (group_of.get(operand) for operand in self._graph.operands[node])
            if first is not None and first == second:
                group_of[node] = first
            elif first is not None and second is not None:
                starts.append((groups[first], groups[second]))
        is_whole = sum(node in group_of for node in tree) == sum(len(group) - 1 for group in groups)
        starts_well = not any(map(self._is_plain, groups)) or all(
            any(map(self._is_plain, each)) for each in starts
        )
        return is_whole and starts_well
