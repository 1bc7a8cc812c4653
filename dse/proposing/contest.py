"""Decides between sets of proposals by the time that they take on the RTL: cycles times clock period."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from dse.design.point import Point
from dse.measure.record import Record
from dse.proposing.choose import Costed, offers_of
from dse.proposing.climb import effort
from dse.proposing.cost import costings
from dse.proposing.sites import in_use
from dse.proposing.starts import Standing, Start
from dse.store.proposals import with_proposals
from dse.workers.workspace import Workspace

MAX_EFFORT = 40  # of all the sets' points together


def winner(
    workspace: Workspace, standings: Sequence[Standing], sets: Sequence[list[Costed]]
) -> tuple[list[Costed], list[Record]]:
    """The best set, and the records that show it. The first set wins a tie, or if measuring takes too long.

    Each set also runs without those of its proposals that are deeper than the core.
    """
    entrants: list[list[Costed]] = []
    for chosen in sets:
        for some in (chosen, [each for each in chosen if not each.cost.is_deep]):
            entrants += [some] if some and some not in entrants else []
    starts = [start for standing in standings for start in standing.starts]
    if len(entrants) < 2 or len(entrants) * sum(effort(start.record) for start in starts) > MAX_EFFORT:
        return sets[0], []
    points = [{start: _point(workspace, start, entrant) for start in starts} for entrant in entrants]
    # A start on which no set has work, as one with an accelerator, would hide the others.
    changed = [start for start in starts if any(own[start] != start.record.point for own in points)]
    distinct = list(dict.fromkeys(own[start] for own in points for start in changed))
    records = dict(zip(distinct, workspace.measure(distinct, "comparing sets"), strict=True))
    shares = [_share_left({start: records[own[start]] for start in changed}) for own in points]
    best, least_time = sets[0], math.inf
    for share, entrant in sorted(zip(shares, entrants, strict=True), key=lambda pair: pair[0]):
        # Timing is slow, and a set that loses in cycles cannot win by its clock.
        if share < least_time and (time := share * _slowing(workspace, standings, entrant)) < least_time:
            best, least_time = entrant, time
    return best, list(records.values())


def _point(workspace: Workspace, start: Start, chosen: Sequence[Costed]) -> Point:
    """It stores the proposals that the point names."""
    working = in_use(start.sites, [offer for offer in offers_of(chosen) if offer.xlen == start.xlen])
    for offer in working:
        workspace.proposals.put(offer)
    return with_proposals(start.record.point, working) if working else start.record.point


def _share_left(measured: Mapping[Start, Record]) -> float:
    """The cycles of each algorithm's fastest point over those of its fastest start, summed.

    A point that is wrong, or adds a leak, saves nothing.
    """
    before: dict[str, float] = defaultdict(lambda: math.inf)
    after = before.copy()
    for start, record in measured.items():
        is_usable = record.ok and (record.constant_time or not start.record.constant_time)
        cycles, name = record.figure("cycles") if is_usable else start.cycles, record.algorithm
        before[name], after[name] = min(before[name], start.cycles), min(after[name], cycles)
    return sum(after[name] / before[name] for name in before)


def _slowing(workspace: Workspace, standings: Sequence[Standing], chosen: Sequence[Costed]) -> float:
    """The period ratio of the whole set, or 1 if chance explains it."""
    timings = [each.timing() for each in costings(workspace, standings, offers_of(chosen))]
    clocks = workspace.remembered(timings, "timing")
    return max(clock.period_ratio if clock.slows_clock else 1 for clock in clocks)
