"""Picks proposals one after another, each for the most cycles saved per gate beyond the earlier ones.

Cycles count as a share of each starting point's own, so that one slow algorithm does not outvote the others.
"""

import math
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

from dse.propose.families import PORT_GE, Family, families, tally
from dse.propose.mine import Site
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover
from dse.rewrite.proposal import Proposal, uses_of
from dse.rewrite.unit.estimate import estimated_area

SHORTLIST = 10  # candidates whose savings are counted exactly
SYNTHESES = 3  # of candidates that fit and keep the clock, in each round at most
WORTHWHILE = 0.01  # the least share of some point's cycles that a proposal must save


@dataclass(frozen=True)
class Cost:
    """From synthesis, on a core with no other unit."""

    area_ge: float
    ise_area_ge: float
    ise_depth: int
    core_depth: int

    @property
    def slows_clock(self) -> bool:
        return self.ise_depth > self.core_depth


@dataclass(frozen=True)
class Candidate:
    proposal: Proposal
    gain: float
    covers: dict[Site, Cover]  # those that it changes

    @property
    def estimated_merit(self) -> float:
        return self.gain / (PORT_GE + estimated_area(self.proposal.patterns))


def choose(
    points: Sequence[Sequence[Site]], top: int, max_area: float | None, cost_of: Callable[[Proposal], Cost]
) -> list[tuple[Proposal, Cost]]:
    """Those that keep the clock come first, and the others only fill the places left."""
    chooser = _Chooser(points, cost_of, math.inf if max_area is None else max_area)
    for keep_clock in (True, False):
        while len(chooser.chosen) < top and chooser.add_one(keep_clock):
            pass
    return _ranked(chooser.chosen, list(chooser.covers))


def _ranked(chosen: list[tuple[Proposal, Cost]], sites: list[Site]) -> list[tuple[Proposal, Cost]]:
    """Later choices change the earlier ones, so the order is found anew."""
    ranked: list[tuple[Proposal, Cost]] = []
    saved = 0.0
    while len(ranked) < len(chosen):
        earlier = [proposal for proposal, _ in ranked]
        totals = {pair: share_saved(sites, [*earlier, pair[0]]) for pair in chosen if pair not in ranked}
        merits = {pair: (total - saved) / (PORT_GE + pair[1].area_ge) for pair, total in totals.items()}
        ranked.append(max(merits, key=lambda pair: (not pair[1].slows_clock, merits[pair])))
        saved = totals[ranked[-1]]
    return ranked


def share_saved(sites: Iterable[Site], proposals: Iterable[Proposal]) -> float:
    """An estimate of the share of a point's cycles that the proposals save."""
    patterns = uses_of(proposals).keys()
    return sum(site.weight * len(site.cover(patterns).removed) for site in sites)


def in_use(proposals: Sequence[Proposal], sites: Iterable[Site]) -> list[Proposal]:
    """Those that have work left when all are there."""
    uses = uses_of(proposals)
    used = {
        uses[match.pattern].proposal for site in sites for match in site.cover(uses.keys()).chosen.values()
    }
    return [proposal for proposal in proposals if proposal in used]


def _trimmed(
    proposal: Proposal, covers: Iterable[Cover], ignored: Set[Word] = frozenset()
) -> Proposal | None:
    """The proposal with just the patterns that the covers use."""
    matched = {match.pattern for each in covers for match in each.chosen.values()} - ignored
    used = {proposal.patterns[use.immediate] for pattern, use in proposal.uses.items() if pattern in matched}
    return Proposal.of(list(used)) if used else None


class _Chooser:
    def __init__(
        self, points: Sequence[Sequence[Site]], cost_of: Callable[[Proposal], Cost], area: float
    ) -> None:
        self.points, self.cost_of, self.area_left = points, cost_of, area
        self.covers = {site: Cover({}, set()) for sites in points for site in sites}
        self.patterns_at = {site: {match.pattern for match in site.matches} for site in self.covers}
        self.patterns: set[Word] = set()
        self.chosen: list[tuple[Proposal, Cost]] = []
        self.too_deep: set[str] = set()  # shapes

    def add_one(self, keep_clock: bool) -> bool:
        tallies = {
            pattern: found
            for pattern, found in tally(self.covers).items()
            if pattern not in self.patterns and not (keep_clock and pattern.shape in self.too_deep)
        }
        known_deep = len(self.too_deep)
        shortlist = filter(None, map(self._candidate, families(tallies, self.area_left)[:SHORTLIST]))
        built: list[tuple[float, Candidate, Cost]] = []
        for candidate in sorted(shortlist, key=lambda candidate: -candidate.estimated_merit):
            if len(built) == SYNTHESES or any(merit > candidate.estimated_merit for merit, _, _ in built):
                break
            if fitted := self._fitted(candidate):
                candidate, cost = fitted
                if keep_clock and cost.slows_clock:
                    self.too_deep.add(candidate.proposal.patterns[0].shape)
                else:
                    built.append((candidate.gain / (PORT_GE + cost.area_ge), candidate, cost))
        if not built:
            return len(self.too_deep) > known_deep
        _, best, cost = max(built, key=lambda entry: entry[0])
        self.covers |= best.covers
        if not cost.slows_clock:  # or it would displace those that keep the clock
            self._trim()
        self.chosen.append((best.proposal, cost))
        self.patterns |= best.proposal.uses.keys()
        self.area_left -= cost.area_ge
        return True

    def _trim(self) -> None:
        """Takes from the earlier proposals the patterns that the latest one has put out of work."""
        earlier, self.chosen = self.chosen, []
        for proposal, cost in earlier:
            self.area_left += cost.area_ge
            if smaller := _trimmed(proposal, self.covers.values()):
                if smaller != proposal and (new := self.cost_of(smaller)).area_ge <= cost.area_ge:
                    proposal, cost = smaller, new
                self.chosen.append((proposal, cost))
                self.area_left -= cost.area_ge

    def _candidate(self, family: Family) -> Candidate | None:
        """The family without the patterns that lose to others, if it is worth having."""
        uses = (whole := Proposal.of(family.patterns)).uses
        patterns = self.patterns | uses.keys()
        covers = {
            site: site.cover(patterns) for site, at in self.patterns_at.items() if not at.isdisjoint(uses)
        }

        def gain(site: Site) -> float:
            return site.weight * (len(covers[site].removed) - len(self.covers[site].removed))

        gains = [sum(gain(site) for site in sites if site in covers) for sites in self.points]
        proposal = _trimmed(whole, covers.values(), self.patterns) if max(gains) >= WORTHWHILE else None
        return Candidate(proposal, sum(gains), covers) if proposal else None

    def _fitted(self, candidate: Candidate | None) -> tuple[Candidate, Cost] | None:
        """The candidate and its cost, with fewer patterns if synthesis finds it too large."""
        while candidate:
            cost = self.cost_of(candidate.proposal)
            if cost.area_ge <= self.area_left:
                return candidate, cost
            patterns = candidate.proposal.patterns
            allowed = estimated_area(patterns) * self.area_left / cost.area_ge
            tallies = {
                word: found for word, found in tally(self.covers).items() if word in candidate.proposal.uses
            }
            smaller = [f for f in families(tallies, allowed) if set(f.patterns) < set(patterns)]
            candidate = self._candidate(smaller[0]) if smaller else None
        return None
