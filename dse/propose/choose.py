"""Chooses proposals one after another, each for the most cycles saved per gate beyond the earlier ones.

Cycles count as a share of each starting point's own, so that one slow algorithm does not outvote the others.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from dse.propose.cost import Cost
from dse.propose.drafts import PORT_GE, Draft, RunDraftings, drafts
from dse.propose.mine import Site
from dse.propose.tally import Tally, tally
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover
from dse.rewrite.proposal import Proposal, uses_of
from dse.rewrite.unit.estimate import estimated_area

SHORTLIST = 10  # the savings of this many drafts are counted exactly in each round
FINALISTS = 3  # a round ends once this many synthesized candidates fit and keep the clock
WORTHWHILE = 0.01  # the least share of some point's cycles that a proposal must save


class Costed(NamedTuple):
    proposal: Proposal
    cost: Cost


@dataclass(frozen=True)
class Workers:
    """Where the slow steps of choosing run."""

    run_draftings: RunDraftings
    synthesize: Callable[[Sequence[Proposal]], list[Cost]]
    count: int = 1  # how many tasks can run at once


@dataclass(frozen=True)
class Candidate:
    """A draft whose savings have been counted exactly."""

    proposal: Proposal
    gain: float
    covers: dict[Site, Cover]  # those that it changes
    estimated_area: float

    def merit(self, area: float) -> float:
        return self.gain / (PORT_GE + area)

    @property
    def estimated_merit(self) -> float:
        return self.merit(self.estimated_area)


class Finalist(NamedTuple):
    """A candidate that has been synthesized."""

    candidate: Candidate
    cost: Cost

    @property
    def merit(self) -> float:
        return self.candidate.merit(self.cost.area_ge)


def choose(
    points: Sequence[Sequence[Site]], top: int, max_area: float | None, workers: Workers
) -> list[Costed]:
    """The best proposals for the sites of these starting points, best first.

    Those that keep the clock come first, and the others only fill the places left.
    """
    chooser = _Chooser(points, workers, math.inf if max_area is None else max_area)
    for keep_clock in (True, False):
        while len(chooser.chosen) < top and chooser.run_round(keep_clock):
            pass
    return _ranked(chooser.chosen, list(chooser.covers))


def share_saved(sites: Iterable[Site], proposals: Iterable[Proposal]) -> float:
    """An estimate of the share of a point's cycles that the proposals save."""
    patterns = uses_of(proposals).keys()
    return sum(site.share_saved(patterns) for site in sites)


def in_use(proposals: Sequence[Proposal], sites: Iterable[Site]) -> list[Proposal]:
    """Those of the proposals that still have work when all of them are there."""
    uses = uses_of(proposals)
    used = {
        uses[match.pattern].proposal for site in sites for match in site.cover(uses.keys()).chosen.values()
    }
    return [proposal for proposal in proposals if proposal in used]


def _ranked(chosen: list[Costed], sites: list[Site]) -> list[Costed]:
    """Ranks the proposals anew, because later choices have trimmed the earlier ones."""
    ranked: list[Costed] = []
    saved = 0.0
    while len(ranked) < len(chosen):
        earlier = [each.proposal for each in ranked]
        totals = {
            each: share_saved(sites, [*earlier, each.proposal]) for each in chosen if each not in ranked
        }
        merits = {each: (total - saved) / (PORT_GE + each.cost.area_ge) for each, total in totals.items()}
        ranked.append(max(merits, key=lambda each: (not each.cost.slows_clock, merits[each])))
        saved = totals[ranked[-1]]
    return ranked


def _matched(covers: Iterable[Cover]) -> set[Word]:
    return {match.pattern for cover in covers for match in cover.chosen.values()}


def _trimmed(proposal: Proposal, needed: Set[Word]) -> Proposal | None:
    """The proposal with only the patterns that compute a needed one, or None if it has no such pattern."""
    used = {proposal.patterns[use.immediate] for pattern, use in proposal.uses.items() if pattern in needed}
    return Proposal.of(list(used)) if used else None


class _Chooser:
    def __init__(self, points: Sequence[Sequence[Site]], workers: Workers, area: float) -> None:
        self.chosen: list[Costed] = []
        self.covers = {site: Cover({}, set()) for sites in points for site in sites}  # with all chosen so far
        self._points, self._workers, self._area_left = points, workers, area
        self._patterns: set[Word] = set()  # all that the chosen proposals compute, or once did
        self._deep_shapes: set[str] = set()  # a unit of each has turned out deeper than the core
        self._costs: dict[Proposal, Cost] = {}

    def run_round(self, keep_clock: bool) -> bool:
        """Adds the best proposal, if there is one. Returns whether another round may find more."""
        tallies, known_deep = tally(self.covers), len(self._deep_shapes)
        finalists = self._finalists(self._shortlist(tallies, keep_clock), tallies, keep_clock)
        if not finalists:
            return len(self._deep_shapes) > known_deep
        best, cost = max(finalists, key=lambda finalist: finalist.merit)
        self.covers |= best.covers
        if not cost.slows_clock:  # one that slows the clock must not displace those that keep it
            self._trim_earlier()
        self.chosen.append(Costed(best.proposal, cost))
        self._patterns |= best.proposal.uses.keys()
        self._area_left -= cost.area_ge
        return True

    def _shortlist(self, tallies: Mapping[Word, Tally], keep_clock: bool) -> list[Candidate]:
        """The candidates from the best drafts, in the order of their estimated merit."""
        barred_shapes = self._deep_shapes if keep_clock else set()
        free = {
            pattern: found
            for pattern, found in tallies.items()
            if pattern not in self._patterns and pattern.shape not in barred_shapes
        }
        best = drafts(free, self._area_left, self._workers.run_draftings)[:SHORTLIST]
        return sorted(filter(None, map(self._candidate, best)), key=lambda each: -each.estimated_merit)

    def _finalists(
        self, shortlist: list[Candidate], tallies: Mapping[Word, Tally], keep_clock: bool
    ) -> list[Finalist]:
        """Synthesizes candidates until there are enough, or one beats the estimates of all the rest."""
        finalists: list[Finalist] = []
        for place, candidate in enumerate(shortlist):
            is_beaten = any(finalist.merit > candidate.estimated_merit for finalist in finalists)
            if is_beaten or len(finalists) == FINALISTS:
                break
            if candidate.proposal not in self._costs:
                # The next ones will probably be needed too, and the other workers have nothing else to do.
                self._synthesize(each.proposal for each in shortlist[place : place + self._workers.count])
            if finalist := self._fitted(candidate, tallies):
                if keep_clock and finalist.cost.slows_clock:
                    self._deep_shapes.add(finalist.candidate.proposal.patterns[0].shape)
                else:
                    finalists.append(finalist)
        return finalists

    def _candidate(self, draft: Draft) -> Candidate | None:
        """The draft without the patterns that lose to others, or None if it saves too little."""
        whole = Proposal.of(draft.patterns)
        patterns = self._patterns | whole.uses.keys()
        covers = {site: site.cover(patterns) for site in self.covers if site.found_of(whole.uses.keys())}

        def gain(site: Site) -> float:
            return site.weight * (len(covers[site].removed) - len(self.covers[site].removed))

        gains = [sum(gain(site) for site in sites if site in covers) for sites in self._points]
        if max(gains) < WORTHWHILE:
            return None
        proposal = _trimmed(whole, _matched(covers.values()) - self._patterns)
        if proposal is None:
            return None
        return Candidate(proposal, sum(gains), covers, estimated_area(proposal.patterns))

    def _fitted(self, candidate: Candidate | None, tallies: Mapping[Word, Tally]) -> Finalist | None:
        """The candidate with its cost, and with fewer patterns if synthesis finds it too large."""
        while candidate:
            proposal = candidate.proposal
            self._synthesize([proposal])
            cost = self._costs[proposal]
            if cost.area_ge <= self._area_left:
                return Finalist(candidate, cost)
            # The estimate of a smaller one is likely to be out by the same factor.
            allowed = candidate.estimated_area * self._area_left / cost.area_ge
            own = {pattern: found for pattern, found in tallies.items() if pattern in proposal.uses}
            redrafted = drafts(own, allowed, self._workers.run_draftings)
            smaller = [draft for draft in redrafted if set(draft.patterns) < set(proposal.patterns)]
            candidate = self._candidate(smaller[0]) if smaller else None
        return None

    def _trim_earlier(self) -> None:
        """Takes from the earlier proposals the patterns that the latest one has put out of work."""
        needed = _matched(self.covers.values())
        earlier = [(each, _trimmed(each.proposal, needed)) for each in self.chosen]
        self._synthesize(smaller for _, smaller in earlier if smaller)
        self.chosen = []
        for whole, smaller in earlier:
            self._area_left += whole.cost.area_ge
            if smaller:
                # Synthesis can make a unit with fewer patterns larger.
                has_shrunk = self._costs[smaller].area_ge <= whole.cost.area_ge
                self.chosen.append(Costed(smaller, self._costs[smaller]) if has_shrunk else whole)
                self._area_left -= self.chosen[-1].cost.area_ge

    def _synthesize(self, proposals: Iterable[Proposal]) -> None:
        new = [proposal for proposal in dict.fromkeys(proposals) if proposal not in self._costs]
        self._costs.update(zip(new, self._workers.synthesize(new), strict=True))
