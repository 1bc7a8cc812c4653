"""Counts what each pattern would save, over all the sites that have it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from dse.proposing.sites import WHOLE, Site
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover

# One match: the number of its site, the instructions that only it needs, and its gain. There are hundreds of
# thousands, and they travel to the workers, so each is a plain tuple.
Occurrence = tuple[int, tuple[int, ...], float]


@dataclass
class Tally:
    """A gain is a share of a point's cycles. Occurrences may overlap, so their sum is an upper bound."""

    gain: float = 0.0
    weight: float = 0.0  # the gain if every occurrence saved one instruction
    doubtful: float = 0.0  # the part of the gain from instructions that other code reads too
    occurrences: list[Occurrence] = field(default_factory=list)

    @property
    def half_instructions(self) -> int:
        """What an occurrence saves on average. It is rounded so that patterns of about one size tie."""
        return round(2 * self.gain / self.weight)


def tally(covers: Mapping[Site, Cover]) -> dict[Word, Tally]:
    """What each pattern would save beyond the instructions that the covers have removed already."""
    tallies: dict[Word, Tally] = defaultdict(Tally)
    for number, (site, cover) in enumerate(covers.items()):
        removed, weight = cover.removed, site.weight
        for match, private_nodes in zip(site.matches, site.private_nodes, strict=True):
            saving = match.likely_saving
            if match.root in removed or not removed.isdisjoint(match.sources):
                continue
            if gone := removed & match.cut.cone:
                saving -= sum(match.shares.get(node, 0) ** 2 for node in gone)
            if saving > 1 - WHOLE:
                found = tallies[match.pattern]
                found.gain += saving * weight
                found.weight += weight
                found.doubtful += max(0, match.likely_saving + 1 - len(private_nodes)) * weight
                found.occurrences.append((number, private_nodes, saving * weight))
    return dict(tallies)
