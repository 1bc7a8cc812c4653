"""Gathers patterns that differ only in constants into drafts of proposals, while each pays for its gates.

Everything here is an estimate. choose.py counts the savings of the best drafts exactly, and synthesizes them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from dse.proposing.tally import Tally
from dse.rewrite.algebra.patterns import parts_of
from dse.rewrite.algebra.words import Word, ones
from dse.rewrite.proposal import MAX_PATTERNS, most_patterns, special_cases
from dse.rewrite.unit.datapath import layers
from dse.rewrite.unit.estimate import estimated_area

PORT_GE = 600  # about what the port, decoder and result multiplexer add to a lone unit
# A rough area for one adder, table or the like: between 32 logic gates (50) and a 32-bit adder (350).
# It only ranks shapes, before there is a circuit to estimate.
OPERATION_GE = 200
# A pattern must add this share to its draft's gain. The estimate takes a further pattern for almost free,
# so without a floor the rarest ones would fill the immediate's values.
LEAST_ADDED_GAIN = 0.002
SHAPES = 48  # drafts are made for this many of the most promising shapes
SHAPES_PER_TASK = 3  # so that there are too few tasks to start Ray for their sake
KINDS_PER_SHAPE = 3  # each of a shape's best kinds of pattern starts drafts of its own
PATTERNS_TRIED = 2 * MAX_PATTERNS  # for one draft
CACHED_WORDS = 1 << 16

Claims = dict[int, set[int]]  # by the number of a site, the instructions that counted occurrences replace


class Draft(NamedTuple):
    merit: float  # estimated gain per gate
    patterns: list[Word]


@dataclass(frozen=True)
class Drafting:
    """The task of making a draft from each of some lists of patterns, which it tries in their order."""

    orders: Sequence[Sequence[Word]]
    tallies: Mapping[Word, Tally]  # of those patterns and their special cases
    max_area: float

    def run(self) -> list[Draft]:
        return [self._draft(order) for order in self.orders]

    def _draft(self, order: Sequence[Word]) -> Draft:
        """Takes each pattern that raises the gain per gate."""
        draft, gain = Draft(0.0, []), 0.0
        claimed: Claims = defaultdict(set)
        for pattern in order:
            if len(draft.patterns) == most_patterns(pattern):
                break
            # The dear steps are the area and the overlaps, so a bound on the gain comes before each.
            found = [self.tallies[word] for word in _computed_by(pattern) if word in self.tallies]
            most = sum(each.gain for each in found)
            if most < LEAST_ADDED_GAIN * gain:
                continue
            area = _area(tuple(sorted([*draft.patterns, pattern], key=lambda word: word.order)))
            if area > self.max_area or gain + most <= draft.merit * (PORT_GE + area):
                continue
            added, claims = _unclaimed(found, claimed)
            merit = (gain + added) / (PORT_GE + area)
            if added > LEAST_ADDED_GAIN * gain and merit > draft.merit:
                draft, gain = Draft(merit, [*draft.patterns, pattern]), gain + added
                for site, nodes in claims.items():
                    claimed[site] |= nodes
        return draft


RunDraftings = Callable[[Sequence[Drafting]], list[list[Draft]]]


def drafts(tallies: Mapping[Word, Tally], max_area: float, run: RunDraftings) -> list[Draft]:
    """The most promising come first."""
    shapes = _promising_shapes(tallies)
    tasks = []
    for first in range(0, len(shapes), SHAPES_PER_TASK):
        some = shapes[first : first + SHAPES_PER_TASK]
        orders = [order for patterns in some for order in _orders(patterns, tallies)]
        words = chain.from_iterable(map(_computed_by, set(chain(*orders))))
        tasks.append(Drafting(orders, {word: tallies[word] for word in words if word in tallies}, max_area))
    distinct = {frozenset(draft.patterns): draft for draft in chain(*run(tasks)) if draft.patterns}
    return sorted(distinct.values(), key=lambda draft: -draft.merit)


def _promising_shapes(tallies: Mapping[Word, Tally]) -> list[list[Word]]:
    """For each shape, the patterns that one circuit could compute, with the greatest gain first."""
    by_shape: dict[object, list[Word]] = defaultdict(list)
    for pattern in sorted(tallies, key=lambda pattern: -tallies[pattern].gain):
        by_shape[pattern.xlen, pattern.shape, _layering(pattern)].append(pattern)

    def promise(patterns: list[Word]) -> float:
        return _best_gain(patterns, tallies) / (PORT_GE + OPERATION_GE * _size(patterns[0]))

    return sorted(by_shape.values(), key=promise, reverse=True)[:SHAPES]


def _size(pattern: Word) -> int:
    """Its tables count as one operation, since there are many only where they are small."""
    ops = [atom.op for atom in parts_of(pattern) if atom.op != "sign"]
    return len(ops) - max(0, ops.count("lookup") - 1)


def _orders(patterns: list[Word], tallies: Mapping[Word, Tally]) -> Iterator[list[Word]]:
    """The orders in which to try one shape's patterns.

    Patterns of one kind share the most logic, so an order starts with one kind and goes on with the rest.
    A part of a sequence is found more often than the whole and would take its place, so each order is given
    twice: by gain, and with the patterns that replace the most instructions first. A pattern that reaches
    back into shared instructions may promise more than it keeps, so a last order counts those against it.
    """

    def largest_first(some: list[Word]) -> list[Word]:
        return sorted(some, key=lambda p: (tallies[p].half_instructions, tallies[p].gain), reverse=True)

    kinds: dict[object, list[Word]] = defaultdict(list)
    for pattern in patterns:
        kinds[_kind(pattern)].append(pattern)
    for kind in sorted(kinds.values(), key=lambda kind: -_best_gain(kind, tallies))[:KINDS_PER_SHAPE]:
        first, rest = kind[:PATTERNS_TRIED], patterns[:PATTERNS_TRIED]
        for order in (first + rest, largest_first(first) + largest_first(rest)):
            yield list(dict.fromkeys(order))[:PATTERNS_TRIED]
    if any(tallies[pattern].doubtful for pattern in patterns[:PATTERNS_TRIED]):
        yield sorted(patterns, key=lambda p: 2 * tallies[p].doubtful - tallies[p].gain)[:PATTERNS_TRIED]


def _best_gain(patterns: list[Word], tallies: Mapping[Word, Tally]) -> float:
    """The gain of as many of the first patterns as one instruction can hold."""
    return sum(tallies[pattern].gain for pattern in patterns[: most_patterns(patterns[0])])


def _unclaimed(found: list[Tally], claimed: Claims) -> tuple[float, Claims]:
    """The gain of the occurrences that overlap no earlier one, and the instructions that they replace."""
    gain = 0.0
    claims: Claims = defaultdict(set)
    for each in found:
        for site, nodes, worth in each.occurrences:
            if claimed[site].isdisjoint(nodes) and claims[site].isdisjoint(nodes):
                claims[site].update(nodes)
                gain += worth
    return gain, claims


@lru_cache(CACHED_WORDS)
def _layering(word: Word) -> object:
    """How many values each XOR in the word takes."""
    return len(layers(word)), *(_layering(arg) for atom in word.atoms for arg in atom.args)


@lru_cache(CACHED_WORDS)
def _kind(word: Word) -> object:
    """The shape, with the number of terms and which of them are neither rotated nor masked."""
    plain = (0, ones(word.xlen))
    terms = tuple((atom.op, (turn, mask) == plain, *map(_kind, atom.args)) for atom, turn, mask in word.terms)
    return terms, bool(word.constant)


@lru_cache(CACHED_WORDS)
def _computed_by(pattern: Word) -> list[Word]:
    """The pattern itself, and then its special cases."""
    return [pattern, *dict.fromkeys(word for word, _ in special_cases(pattern))]


_area = lru_cache(CACHED_WORDS)(estimated_area)
