"""Gathers patterns that differ only in constants into candidates, as far as each pays for its gates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from dse.propose.mine import Site
from dse.rewrite.algebra.words import Word, ones
from dse.rewrite.code.cover import Cover
from dse.rewrite.code.matches import Match
from dse.rewrite.proposal import MAX_PATTERNS, special_cases
from dse.rewrite.unit.datapath import layers
from dse.rewrite.unit.estimate import estimated_area

PORT_GE = 600  # about what the port, decoder and result multiplexer add to a lone unit
SHAPES = 48  # grown in each round
SEEDS = 3  # for each shape
MEMBERS = 2 * MAX_PATTERNS  # considered for each shape
WHOLE = 0.99


class Occurrence(NamedTuple):
    site: Site
    match: Match
    gain: float


@dataclass
class Tally:
    gain: float = 0.0
    occurrences: list[Occurrence] = field(default_factory=list)

    @cached_property
    def size(self) -> tuple[float, float]:
        """How many instructions an occurrence saves, in halves, and then the gain."""
        return round(2 * self.gain / sum(each.site.weight for each in self.occurrences)), self.gain


class Family(NamedTuple):
    merit: float  # estimated gain per gate
    patterns: list[Word]


def tally(covers: Mapping[Site, Cover]) -> dict[Word, Tally]:
    """What each pattern would save beyond the instructions that have gone already."""
    tallies: dict[Word, Tally] = defaultdict(Tally)
    for site, cover in covers.items():
        removed = cover.removed
        for match in site.matches:
            saving = match.likely_saving
            if removed:
                if match.root in removed or not removed.isdisjoint(match.sources):
                    continue
                saving -= sum(match.shares.get(node, 0) ** 2 for node in removed & match.cut.cone)
            if saving > 1 - WHOLE:
                found = tallies[match.pattern]
                found.gain += saving * site.weight
                found.occurrences.append(Occurrence(site, match, saving * site.weight))
    return dict(tallies)


def families(tallies: Mapping[Word, Tally], max_area: float) -> list[Family]:
    """The most promising first."""
    by_shape: dict[object, list[Word]] = defaultdict(list)
    for pattern in sorted(tallies, key=lambda pattern: -tallies[pattern].gain):
        by_shape[pattern.xlen, pattern.shape, _layering(pattern)].append(pattern)

    def promise(members: list[Word]) -> float:
        gain = sum(tallies[pattern].gain for pattern in members[:MAX_PATTERNS])
        return gain / (PORT_GE + 200 * members[0].operations)

    grown = [
        _grown(order, tallies, max_area)
        for members in sorted(by_shape.values(), key=promise, reverse=True)[:SHAPES]
        for order in _orders(members, tallies)
    ]
    distinct = {frozenset(family.patterns): family for family in grown if family.patterns}
    return sorted(distinct.values(), key=lambda family: -family.merit)


def _orders(members: list[Word], tallies: Mapping[Word, Tally]) -> Iterator[list[Word]]:
    """Each of the best kinds first, then the rest: patterns of one kind share the most logic."""
    kinds: dict[object, list[Word]] = defaultdict(list)
    for pattern in members:
        kinds[_kind(pattern)].append(pattern)
    ranked = sorted(kinds.values(), key=lambda kind: -sum(tallies[p].gain for p in kind[:MAX_PATTERNS]))
    for kind in ranked[:SEEDS]:
        # A part of a sequence is found more often than the whole, and would take its place.
        common = [kind[:MEMBERS], members[:MEMBERS]]
        large = [sorted(group, key=lambda pattern: tallies[pattern].size, reverse=True) for group in common]
        yield from (list(dict.fromkeys(chain(*groups)))[:MEMBERS] for groups in (common, large))


@lru_cache(1 << 16)
def _layering(word: Word) -> object:
    """How many values each XOR in the word takes."""
    return len(layers(word)), *(_layering(arg) for atom in word.atoms for arg in atom.args)


@lru_cache(1 << 16)
def _kind(word: Word) -> object:
    """The shape, with the number of terms and which of them are plain."""
    plain = (0, ones(word.xlen))
    terms = tuple((atom.op, (turn, mask) == plain, *map(_kind, atom.args)) for atom, turn, mask in word.terms)
    return terms, bool(word.constant)


def _grown(order: list[Word], tallies: Mapping[Word, Tally], max_area: float) -> Family:
    best, gain, area = Family(0.0, []), 0.0, 0.0
    claimed: dict[Site, set[int]] = defaultdict(set)
    for pattern in order:
        found = [tallies[word] for word in (pattern, *_specials(pattern)) if word in tallies]
        if len(best.patterns) == MAX_PATTERNS or sum(each.gain for each in found) < 0.002 * gain:
            continue
        area = _area(tuple(sorted([*best.patterns, pattern], key=lambda word: word.order)))
        if area > max_area or gain + sum(each.gain for each in found) <= best.merit * (PORT_GE + area):
            continue
        more, claims = _unclaimed(found, claimed)
        if more > 0.002 * gain and (merit := (gain + more) / (PORT_GE + area)) > best.merit:
            best, gain = Family(merit, [*best.patterns, pattern]), gain + more
            for site, nodes in claims.items():
                claimed[site] |= nodes
    return best


_area = lru_cache(1 << 16)(estimated_area)


@lru_cache(1 << 16)
def _specials(pattern: Word) -> list[Word]:
    return list(dict.fromkeys(word for word, _ in special_cases(pattern)))


def _unclaimed(found: list[Tally], claimed: dict[Site, set[int]]) -> tuple[float, dict[Site, set[int]]]:
    """The gain of the occurrences that overlap no earlier one, and the instructions that they take."""
    gain, claims = 0.0, defaultdict[Site, set[int]](set)
    for each in found:
        for site, match, worth in each.occurrences:
            own = [node for node in match.cut.cone if match.shares.get(node, 0) > WHOLE]
            if claimed[site].isdisjoint(own) and claims[site].isdisjoint(own):
                claims[site].update(own)
                gain += worth
    return gain, claims
