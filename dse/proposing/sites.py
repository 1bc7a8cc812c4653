"""A piece of code that ran, its matches, and estimates of what proposals save there."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set

from dse.rewrite.algebra.tables import Entries
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover, cover
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match
from dse.rewrite.existing import is_base, ratified_equals
from dse.rewrite.offers import Offer, Ratified, custom

WHOLE = 0.99  # a share above this is 1 but for rounding
KEPT_COVERS = 32  # for each site: half of all that choosing asks for, it has asked for before


class Site:
    """A stretch of code that ran, with its matches but for those that one base instruction computes.

    `weight` is the share of the point's cycles that one instruction less in it would save.
    """

    def __init__(self, graph: Graph, matches: list[Match], weight: float) -> None:
        matches = [match for match in matches if not is_base(match.pattern)]
        self.graph, self.matches, self.weight = graph, matches, weight
        self.source_names: dict[Entries, str] = {}  # of the tables that it reads
        self.symbol_places: dict[
            str, tuple[str, int]
        ] = {}  # the source's name for each symbol, and an offset
        # For each match, the instructions whose results nothing outside it reads.
        self.private_nodes = [
            tuple(node for node in match.cut.cone if match.shares.get(node, 0) > WHOLE) for match in matches
        ]
        places: dict[Word, list[int]] = defaultdict(list)
        for place, match in enumerate(matches):
            places[match.pattern].append(place)
        self._places = dict(places)
        self.ratified = {each: found[0].mnemonic for each in places if (found := ratified_equals(each))}
        self._covers: dict[frozenset[Word], Cover] = {}  # the one used longest ago comes first

    def found_of(self, patterns: Set[Word]) -> frozenset[Word]:
        """Those of the patterns that match here."""
        return frozenset(self._places.keys() & patterns)

    def cover(self, patterns: Set[Word]) -> Cover:
        """The matches that a rewrite with these patterns would use."""
        found = self.found_of(patterns)
        if not found:
            return Cover({}, set())
        if found in self._covers:
            self._covers[found] = self._covers.pop(found)
        else:
            places = sorted(place for pattern in found for place in self._places[pattern])
            self._covers[found] = cover(self.graph, [self.matches[place] for place in places])
            if len(self._covers) > KEPT_COVERS:
                del self._covers[next(iter(self._covers))]
        return self._covers[found]

    def share_saved(self, patterns: Set[Word]) -> float:
        """An estimate of the share of the point's cycles that these patterns save here."""
        return self.weight * len(self.cover(patterns).removed)


def patterns_of(offers: Sequence[Offer], sites: Iterable[Site]) -> set[Word]:
    """The patterns that the offers compute: of ratified instructions, those that these sites have."""
    mnemonics = {name for offer in offers if isinstance(offer, Ratified) for name in offer.mnemonics}
    found = {pattern for site in sites for pattern, name in site.ratified.items() if name in mnemonics}
    return found.union(*(proposal.uses for proposal in custom(offers)))


def share_saved(sites: Sequence[Site], offers: Sequence[Offer]) -> float:
    """An estimate of the share of a point's cycles that the offers save."""
    patterns = patterns_of(offers, sites)
    return sum(site.share_saved(patterns) for site in sites)


def in_use(sites: Sequence[Site], offers: Sequence[Offer]) -> list[Offer]:
    """Those of the offers that still have work when all of them are there."""
    patterns = patterns_of(offers, sites)
    left = {match.pattern for site in sites for match in site.cover(patterns).chosen.values()}
    working = []
    # In the order in which the rewriter prefers them.
    for offer in sorted(offers, key=lambda each: (not isinstance(each, Ratified), each.name), reverse=True):
        if own := left & patterns_of([offer], sites):
            working.append(offer)
            left -= own
    return [offer for offer in offers if offer in working]
