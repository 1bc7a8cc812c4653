"""Chooses proposals one after another, each for the most cycles saved per gate beyond the earlier ones.

A new instruction counts only for what it saves beyond the ratified ones. Cycles count as a share of each
starting point's own, so that one slow algorithm does not outvote the others.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from dse.proposing.cost import Cost
from dse.proposing.drafts import PORT_GE, Draft, RunDraftings, drafts
from dse.proposing.general import with_every_rotation
from dse.proposing.ratified import Rediscovery
from dse.proposing.sites import Site, patterns_of, share_saved
from dse.proposing.starts import WORTHWHILE
from dse.proposing.tally import Tally, tally
from dse.rewrite.algebra import words
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover
from dse.rewrite.code.matches import DEFAULT_INPUTS
from dse.rewrite.offers import Offer, Ratified, custom
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.build import has_room_for
from dse.rewrite.unit.estimate import estimated_area

SHORTLIST = 10  # the savings of this many drafts are counted exactly in each round
FINALISTS = 3  # a round ends once this many synthesized candidates fit and keep the clock
READ_PORT_GE = 2700  # about what a third read port adds to the core; all the places share it
PLACES_PER_RATIFIED = 3  # ratified instructions take one in this many places at most, but may take the first
GENERAL_GROWTH = 1.15  # an instruction takes every rotation amount if its area grows no more than this
OVERESTIMATE_GE = 150  # synthesis may find this much less than the estimate, as for a majority gate
GAIN_ALONE_GE = 100_000  # a price for each place so high that the largest gain wins


class Allowance(NamedTuple):
    places: int
    area: float = math.inf  # for their units, and what the core lends them


class Costed(NamedTuple):
    proposal: Offer
    cost: Cost


@dataclass(frozen=True)
class Workers:
    """Where the slow steps of choosing run."""

    run_draftings: RunDraftings
    synthesize: Callable[[Sequence[Offer]], list[Cost]]
    area_of: Callable[[Sequence[Offer]], float]  # as the allowance counts it
    count: int = 1  # how many tasks can run at once


@dataclass(frozen=True)
class Candidate:
    """A draft whose savings have been counted exactly."""

    proposal: Proposal
    gain: float
    covers: dict[Site, Cover]  # those that it changes
    estimated_area: float
    price: float  # in gates, of its place in the hardware

    def merit(self, area: float) -> float:
        return self.gain / (self.price + area)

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


class _Style(NamedTuple):
    """One way to fill the places."""

    price: float  # in gates, of a place in the hardware
    inputs: int


def choose(
    points: Sequence[Sequence[Site]], ratified: Sequence[Rediscovery], allowance: Allowance, workers: Workers
) -> list[list[Costed]]:
    """Sets of proposals for the sites of these starting points. The one that should save most comes first.

    In each, the ratified ones come first, then those that keep the clock; the others only fill the places
    left. In a limited area, small proposals or a third read port can crowd out something better. So then
    further sets are chosen by gain alone, and with two inputs.
    """
    sites = [site for each in points for site in each]
    most_inputs = max((len(match.sources) for site in sites for match in site.matches), default=0)
    styles = [_Style(PORT_GE, most_inputs)]
    if allowance.area < math.inf:
        counts = dict.fromkeys([most_inputs, min(most_inputs, DEFAULT_INPUTS)])
        styles = [_Style(price, inputs) for inputs in counts for price in (PORT_GE, GAIN_ALONE_GE)]
    sets = []
    for style in styles:
        chosen = _Chooser(points, ratified, allowance, style, workers).filled()
        known = [each for each in chosen if isinstance(each.proposal, Ratified)]
        new = _ranked([each for each in chosen if each not in known], sites)
        sets += [] if known + new in sets else [known + new]
    if len(sets) > 1:
        sets.sort(key=lambda chosen: -share_saved(sites, offers_of(chosen)))
    return sets


def offers_of(chosen: Iterable[Costed]) -> list[Offer]:
    return [each.proposal for each in chosen]


def _ranked(chosen: list[Costed], sites: list[Site]) -> list[Costed]:
    """Ranks the new proposals anew, because later choices have trimmed the earlier ones."""
    ranked: list[Costed] = []
    patterns = {pattern for site in sites for pattern in site.ratified}

    def saved(more: Iterable[Word]) -> float:
        together = patterns.union(more)
        return sum(site.share_saved(together) for site in sites)

    while left := [each for each in chosen if each not in ranked]:
        before = saved(())
        gains = {each: saved(patterns_of([each.proposal], ())) - before for each in left}
        ranked.append(
            max(
                left,
                key=lambda each: (not each.cost.is_deep, gains[each] / (PORT_GE + each.cost.area_ge)),
            )
        )
        patterns |= patterns_of([ranked[-1].proposal], ())
    return ranked


def _matched(covers: Iterable[Cover]) -> set[Word]:
    return {match.pattern for cover in covers for match in cover.chosen.values()}


class _Chooser:
    def __init__(
        self,
        points: Sequence[Sequence[Site]],
        ratified: Sequence[Rediscovery],
        allowance: Allowance,
        style: _Style,
        workers: Workers,
    ) -> None:
        sites = [site for each in points for site in each]
        self.chosen: list[Costed] = []
        self.covers = {site: site.cover(site.ratified.keys()) for site in sites}  # with all chosen so far
        self._points, self._workers = points, workers
        self._price, self._inputs = style
        self._places, self._area = allowance
        # All that ratified instructions and the chosen proposals compute, or once did.
        self._patterns = {pattern for site in sites for pattern in site.ratified}
        self._source_names = {
            table: name for site in reversed(sites) for table, name in site.source_names.items()
        }
        self._deep_shapes: set[str] = set()  # a unit of each has turned out deeper than the core
        self._costs: dict[Offer, Cost] = {}
        self._ratified = dict(ratified)  # the gain of each that has no place yet
        self._synthesize(self._ratified)

    def filled(self) -> list[Costed]:
        for keep_clock in (True, False):
            while len(self.chosen) < self._places and self._run_round(keep_clock):
                pass
        self._generalize()
        return self.chosen

    def _run_round(self, keep_clock: bool) -> bool:
        """Adds the best proposal, if there is one. Returns whether another round may find more."""
        tallies, known_deep = tally(self.covers), len(self._deep_shapes)
        finalists = self._finalists(self._shortlist(tallies, keep_clock), tallies, keep_clock)
        if not finalists:
            return len(self._deep_shapes) > known_deep or self._take_ratified(0)
        finalist = max(finalists, key=lambda finalist: finalist.merit)
        best, cost = finalist
        self._take_ratified(finalist.merit)
        if len(self.chosen) < self._places and self._has_area_for(best.proposal):
            self.covers |= best.covers
            self._patterns |= best.proposal.uses.keys()
            self.chosen.append(Costed(best.proposal, cost))
            if not cost.is_deep:  # one that slows the clock must not displace those that keep it
                self._trim_earlier()
        return True

    def _generalize(self) -> None:
        for place, (special, cost) in enumerate(self.chosen):
            general = isinstance(special, Proposal) and with_every_rotation(special)
            limit = cost.area_ge * GENERAL_GROWTH
            if general and estimated_area(general.patterns) <= limit * GENERAL_GROWTH:
                self._synthesize([general])
                wider = Costed(general, self._costs[general])
                if wider.cost.area_ge <= limit and wider.cost.is_deep == cost.is_deep:
                    self._change_to([*self.chosen[:place], wider, *self.chosen[place + 1 :]])

    def _change_to(self, chosen: list[Costed]) -> None:
        """Unless they are too large."""
        if self._area == math.inf or self._workers.area_of(offers_of(chosen)) <= self._area:
            self.chosen = chosen

    def _room_for(self, offer: Offer) -> float:
        """The area that its unit may have, beside the chosen ones and what the core must lend them."""
        together = [*offers_of(self.chosen), offer]
        if self._area == math.inf:
            return math.inf
        if not has_room_for(custom(together)):
            return 0
        self._synthesize([offer])
        return self._area - self._workers.area_of(together) + self._costs[offer].area_ge

    def _has_area_for(self, offer: Offer) -> bool:
        """Room for a third read port is kept from the start, or two-input units would crowd it out."""
        area = self._costs[offer].area_ge
        return area <= self._area_left() and area <= self._room_for(offer)

    def _area_left(self) -> float:
        """For one more unit. A trivial one with as many inputs shows what a read port would take."""
        if self._area == math.inf or not self.covers:
            return self._area
        xlen = next(iter(self.covers)).graph.xlen
        registers = (words.register(n, xlen) for n in range(max(self._inputs, DEFAULT_INPUTS)))
        return self._room_for(Proposal.of([words.xor(words.constant(1, xlen), *registers)]))

    def _take_ratified(self, least_merit: float) -> bool:
        """Gives places to the ratified instructions of more merit. Returns whether there were any."""
        merits = {
            each: gain / (self._price + self._costs[each].area_ge) for each, gain in self._ratified.items()
        }
        before = len(self.chosen)
        for each in sorted(merits, key=merits.__getitem__, reverse=True):
            taken = sum(isinstance(other.proposal, Ratified) for other in self.chosen)
            has_place = len(self.chosen) < self._places and taken * PLACES_PER_RATIFIED < self._places
            if has_place and merits[each] > least_merit and self._has_area_for(each):
                self.chosen.append(Costed(each, self._costs[each]))
                del self._ratified[each]
        return len(self.chosen) > before

    def _shortlist(self, tallies: Mapping[Word, Tally], keep_clock: bool) -> list[Candidate]:
        """The candidates from the best drafts, in the order of their estimated merit."""
        barred_shapes = self._deep_shapes if keep_clock else set()
        free = {
            pattern: found
            for pattern, found in tallies.items()
            if pattern not in self._patterns
            and pattern.shape not in barred_shapes
            and len(pattern.registers) <= self._inputs
        }
        left = self._area_left()
        best = drafts(free, left + OVERESTIMATE_GE if left > 0 else 0, self._workers.run_draftings)[
            :SHORTLIST
        ]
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
                if keep_clock and finalist.cost.is_deep:
                    self._deep_shapes.add(finalist.candidate.proposal.patterns[0].shape)
                else:
                    finalists.append(finalist)
        return finalists

    def _candidate(self, draft: Draft) -> Candidate | None:
        """The draft without the patterns that lose to others, or None if it saves too little."""
        whole = Proposal.of(draft.patterns)
        if not has_room_for([*custom(each.proposal for each in self.chosen), whole]):
            return None
        patterns = self._patterns | whole.uses.keys()
        covers = {site: site.cover(patterns) for site in self.covers if site.found_of(whole.uses.keys())}

        def gain(site: Site) -> float:
            return site.weight * (len(covers[site].removed) - len(self.covers[site].removed))

        gains = [sum(gain(site) for site in sites if site in covers) for sites in self._points]
        if max(gains) < WORTHWHILE:
            return None
        proposal = self._trimmed(whole, _matched(covers.values()) - self._patterns)
        if proposal is None:
            return None
        price = self._price + (READ_PORT_GE / self._places if "rs3" in proposal.registers else 0)
        return Candidate(proposal, sum(gains), covers, estimated_area(proposal.patterns), price)

    def _trimmed(self, proposal: Proposal, needed: Set[Word]) -> Proposal | None:
        """The proposal with only the patterns that compute a needed one, or None if it has none."""
        used = {
            proposal.patterns[use.immediate] for pattern, use in proposal.uses.items() if pattern in needed
        }
        return Proposal.of(used, self._source_names) if used else None

    def _fitted(self, candidate: Candidate | None, tallies: Mapping[Word, Tally]) -> Finalist | None:
        """The candidate with its cost, and with fewer patterns if synthesis finds it too large."""
        while candidate:
            proposal = candidate.proposal
            self._synthesize([proposal])
            cost = self._costs[proposal]
            if self._has_area_for(proposal):
                return Finalist(candidate, cost)
            # The estimate of a smaller one is likely to be out by the same factor.
            allowed = candidate.estimated_area * self._room_for(proposal) / max(cost.area_ge, 1)
            own = {pattern: found for pattern, found in tallies.items() if pattern in proposal.uses}
            redrafted = drafts(own, allowed, self._workers.run_draftings)
            smaller = [draft for draft in redrafted if set(draft.patterns) < set(proposal.patterns)]
            candidate = self._candidate(smaller[0]) if smaller else None
        return None

    def _trim_earlier(self) -> None:
        """Takes from the earlier proposals the patterns that the latest one has put out of work."""
        needed = _matched(self.covers.values())
        *earlier, latest = self.chosen
        trimmed = [
            each if isinstance(each, Ratified) else self._trimmed(each, needed) for each in offers_of(earlier)
        ]
        self._synthesize(filter(None, trimmed))
        # Synthesis can make a unit with fewer patterns larger.
        smallest = [
            min(Costed(smaller, self._costs[smaller]), whole, key=lambda each: each.cost.area_ge)
            for whole, smaller in zip(earlier, trimmed, strict=True)
            if smaller
        ]
        self._change_to([*smallest, latest])

    def _synthesize(self, proposals: Iterable[Offer]) -> None:
        new = [proposal for proposal in dict.fromkeys(proposals) if proposal not in self._costs]
        self._costs.update(zip(new, self._workers.synthesize(new), strict=True))
