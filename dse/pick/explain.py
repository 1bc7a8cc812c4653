"""The questions around a choice, each answered by solving again under other limits."""

import math
from collections.abc import Iterator

from dse.pick.choice import AREA, CYCLES, SUMMED_AREA, Choice
from dse.pick.replays import REPLAYED_FIGURES
from dse.pick.search import just_below
from dse.pick.solver import Solver
from dse.pick.subsets import EXCESS_DEPTH
from dse.pick.workload import CONSTANT_TIME, DEMANDS, Limit, Limits, without

ISE_AREA, CORE_DEPTH = Limit("ise_area_ge"), Limit("core_depth")
RUNG_AREA_RATIO = 0.85  # each rung of the ladder adds at most this share of the next one's area
LEAST_RUNG_GAIN = 0.01
REPLAYED_GROWTH = 1.001

Remedy = dict[Limit, float | None]  # the least value of each limit to relax; None for a demand, which must go


def binding_limits(solver: Solver, limits: Limits, choice: Choice) -> dict[Limit, float]:
    """Each limit without which a faster choice exists, and that choice's cycles."""
    freed = {limit: {**without(limits, limit), CYCLES: just_below(CYCLES, choice.cycles)} for limit in limits}
    return {limit: faster.cycles for limit, rest in freed.items() if (faster := solver.fastest(rest))}


def keeping_the_clock(solver: Solver, limits: Limits, choice: Choice) -> Choice | None:
    """A deeper core would hide the units, but not keep the clock."""
    return solver.best({**limits, Limit(EXCESS_DEPTH): 0, CORE_DEPTH: choice.amount(CORE_DEPTH)})


def baseline(solver: Solver, limits: Limits) -> tuple[Choice | None, Limits]:
    """The best choice without units, and the limits that it keeps: all, or constant time, or none."""
    on_time = {limit: most for limit, most in limits.items() if limit.name == CONSTANT_TIME}
    for kept in (limits, on_time, {}):
        if choice := solver.best({**kept, ISE_AREA: 0}):
            return choice, kept
    return None, {}


def ladder(solver: Solver, limits: Limits, choice: Choice) -> list[Choice]:
    """The choice among cheaper and dearer ones that keep every other limit, the cheapest first."""
    free = without(limits, AREA, ISE_AREA)
    rungs = [choice]
    # Thinning goes by the sums, so that only the rungs that stay are synthesized.
    for rung in reversed(list(_descent(solver, free))):
        nearby = [other for other in rungs if other.amount(SUMMED_AREA) <= rung.amount(SUMMED_AREA)]
        if all(rung.cycles < other.cycles * (1 - LEAST_RUNG_GAIN) for other in nearby):
            rungs.append(rung)
    rungs.sort(key=lambda rung: (rung.amount(AREA), rung.cycles))
    return [
        rung
        for index, rung in enumerate(rungs)
        if rung is choice or all(rung.cycles < cheaper.cycles for cheaper in rungs[:index])
    ]


def remedies(solver: Solver, limits: Limits) -> list[Remedy]:
    """Ways to make something fit: each limit that is enough on its own, or else several together."""
    single = [limit for limit in limits if solver.fastest(without(limits, limit))]
    if single:
        return [{limit: _least(solver, limits, limit)} for limit in single]
    kept: dict[Limit, float] = {}
    together: Remedy = {}
    for limit in sorted(limits, key=lambda limit: limit.name not in DEMANDS):
        kept[limit] = limits[limit]
        if not solver.fastest(kept):
            together[limit] = least = _least(solver, kept, limit)
            kept = without(kept, limit) if least is None else {**kept, limit: least}
    return [together]


def _descent(solver: Solver, limits: Limits) -> Iterator[Choice]:
    """The fastest choice of all, then ever cheaper ones."""
    most = math.inf
    while rung := solver.fastest({**limits, SUMMED_AREA: most}):
        yield rung
        added = rung.subsets.summed(rung.features)[ISE_AREA.name]
        most = rung.amount(SUMMED_AREA) - max(1, added * (1 - RUNG_AREA_RATIO))


def _least(solver: Solver, limits: Limits, limit: Limit) -> float | None:
    """By bisection. Nothing fits under these limits, and something does without this one."""
    if limit.name in DEMANDS:
        return None

    def amount_within(most: float) -> float | None:
        choice = solver.fastest({**limits, limit: most})
        return choice.amount(limit) if choice else None

    too_low, enough = limits[limit], amount_within(math.inf) or 0
    while (less := amount_within(just_below(limit, enough))) is not None:
        middle = (too_low + less) / 2
        found = amount_within(middle)
        too_low, enough = (middle, less) if found is None else (too_low, found)
    while limit.name in REPLAYED_FIGURES and amount_within(enough) is None:  # a bound was too high
        enough = math.ceil(enough * REPLAYED_GROWTH)
    return enough
