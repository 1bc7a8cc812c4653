"""The questions around a choice, each answered by solving again under other limits."""

import math
from collections.abc import Iterator, Sequence

from dse.pick.choice import AREA, CYCLES, SUMMED_AREA, Choice
from dse.pick.search import Checks
from dse.pick.solver import Answer, Solver
from dse.pick.subsets import EXCESS_DEPTH
from dse.pick.workload import CONSTANT_TIME, DEMANDS, Limit, Limits, without

ISE_AREA, CORE_DEPTH = Limit("ise_area_ge"), Limit("core_depth")
RUNG_AREA_RATIO = 0.85  # each rung of the ladder adds at most this share of the area that the next one adds
LEAST_RUNG_GAIN = 0.01  # a rung saves at least this share of the cycles of those below it
KNEE_ALLOWANCE = 0.01  # the knee takes at most this share more cycles than the fastest choice

Remedy = dict[Limit, float | None]  # the least value of each limit to relax; None for a demand, which must go


def binding_limits(solver: Solver, limits: Limits, fastest: Choice) -> dict[Limit, float]:
    """Returns each limit without which a faster choice exists, with that choice's cycles."""
    to_beat = min(fastest.cycles, fastest.recorded_cycles)  # a luckier layout of the same code does not count
    faster = {limit: solver.least(CYCLES, without(limits, limit), below=to_beat) for limit in limits}
    return {limit: choice.cycles for limit, choice in faster.items() if choice}


def knee(solver: Solver, limits: Limits, answer: Answer) -> Choice:
    """Returns the smallest choice that is almost as fast as the fastest. It may be the recommended one."""
    near = {**limits, CYCLES: min(answer.fastest.cycles * (1 + KNEE_ALLOWANCE), limits.get(CYCLES, math.inf))}
    smallest = solver.least(AREA, near, below=answer.choice.amount(AREA), checks=Checks.BUILD)
    return (smallest and solver.least(CYCLES, {**near, AREA: smallest.amount(AREA)})) or answer.choice


def keeping_the_clock(solver: Solver, limits: Limits, choice: Choice) -> Choice | None:
    """Returns the best choice whose units are no deeper than the core.

    The core may not get deeper either: that would hide the units, but not keep the clock.
    """
    return solver.best({**limits, Limit(EXCESS_DEPTH): 0, CORE_DEPTH: choice.amount(CORE_DEPTH)})


def baseline(solver: Solver, limits: Limits) -> tuple[Choice | None, Limits]:
    """Returns the best choice without units, and the limits that it keeps: all, constant time, or none."""
    constant_time = {limit: most for limit, most in limits.items() if limit.name == CONSTANT_TIME}
    for kept in (limits, constant_time, {}):
        if choice := solver.best({**kept, ISE_AREA: 0}):
            return choice, kept
    return None, {}


def ladder(solver: Solver, limits: Limits, choice: Choice) -> list[Choice]:
    """Returns the choice among cheaper and dearer ones that keep every other limit, the cheapest first."""
    others = without(limits, AREA, ISE_AREA)
    # Rungs are found and thinned out by their estimates, so that only those that stay are built.
    sketches = [choice]
    for rung in reversed(list(_ever_cheaper(solver, others))):
        cheaper = [each for each in sketches if each.amount(SUMMED_AREA) <= rung.amount(SUMMED_AREA)]
        if all(rung.recorded_cycles < each.recorded_cycles * (1 - LEAST_RUNG_GAIN) for each in cheaper):
            sketches.append(rung)
    _build_side_by_side(sketches[1:])
    checked = (
        rung
        if solver.keeps(rung, others)
        else solver.least(CYCLES, {**others, SUMMED_AREA: rung.amount(SUMMED_AREA)})
        for rung in sketches[1:]
    )
    # A rung that is cheaper and yet faster has a kernel twice, and the choice was preferred to such.
    others_kept = [
        r for r in checked if r and (r.cycles > choice.cycles or r.amount(AREA) > choice.amount(AREA))
    ]
    rungs = sorted([choice, *others_kept], key=lambda rung: (rung.amount(AREA), rung.cycles))
    return [
        rung
        for index, rung in enumerate(rungs)
        if rung is choice or all(rung.cycles < cheaper.cycles for cheaper in rungs[:index])
    ]


def remedies(solver: Solver, limits: Limits) -> list[Remedy]:
    """Returns ways to make something fit: each limit that is enough on its own, or else several together."""
    enough = [limit for limit in limits if solver.least(CYCLES, without(limits, limit))]
    if enough:
        return [{limit: _least_value(solver, limits, limit)} for limit in enough]
    kept: dict[Limit, float] = {}
    together: Remedy = {}
    for limit in sorted(limits, key=lambda limit: limit.name not in DEMANDS):
        kept[limit] = limits[limit]
        if not solver.least(CYCLES, kept):
            together[limit] = least = _least_value(solver, kept, limit)
            kept = without(kept, limit) if least is None else {**kept, limit: least}
    return [together]


def _ever_cheaper(solver: Solver, limits: Limits) -> Iterator[Choice]:
    """Yields the fastest choice of all, and then the fastest for less and less area."""
    most = math.inf
    while rung := solver.least(CYCLES, {**limits, SUMMED_AREA: most}, checks=Checks.UNITS):
        yield rung
        added = rung.subsets.summed(rung.features)[ISE_AREA.name]
        most = rung.amount(SUMMED_AREA) - max(1, added * (1 - RUNG_AREA_RATIO))


def _build_side_by_side(choices: Sequence[Choice]) -> None:
    for measurements in dict.fromkeys(choice.measurements for choice in choices):
        on_its_core = [choice for choice in choices if choice.measurements is measurements]
        measurements.subsets.synthesize(choice.features for choice in on_its_core)
        measurements.runs.prepare([choice.variants for choice in on_its_core])


def _least_value(solver: Solver, limits: Limits, limit: Limit) -> float | None:
    """Nothing fits under these limits, and something does without this one."""
    choice = None if limit.name in DEMANDS else solver.least(limit, without(limits, limit))
    return choice.amount(limit) if choice else None
