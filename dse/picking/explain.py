"""The questions around a choice, each answered by solving again under other limits."""

import math
from collections.abc import Iterator, Sequence

from dse.picking.choice import AREA, SUMMED_AREA, Choice
from dse.picking.search import Checks
from dse.picking.solver import Answer, Solver, within
from dse.picking.workload import (
    CLOCK_FIGURES,
    CONSTANT_TIME,
    CYCLES,
    DEMANDS,
    SLOWS_CLOCK,
    TIME,
    Limit,
    Limits,
    without,
)

ISE_AREA, CORE_DEPTH = Limit("ise_area_ge"), Limit("core_depth")
RUNG_AREA_RATIO = 0.85  # each rung of the ladder adds at most this share of the area that the next one adds
LEAST_RUNG_GAIN = 0.01  # a rung saves at least this share of the objective of those below it
KNEE_ALLOWANCE = 0.01  # the knee has at most this share more of the objective than the best choice

Remedy = dict[Limit, float | None]  # the least value of each limit to relax; None for a demand, which must go


def binding_limits(solver: Solver, limits: Limits, best: Choice) -> dict[Limit, Choice]:
    """Returns each limit without which a better choice exists, with that choice."""
    objective = solver.workload.objective
    to_beat = best.amount(objective)
    if objective == CYCLES:  # a luckier layout of the same code does not count
        to_beat = min(to_beat, best.recorded_cycles)
    found = {limit: solver.least(objective, without(limits, limit), below=to_beat) for limit in limits}
    return {
        limit: choice
        for limit, choice in found.items()
        if choice
        and is_better(choice, best, objective)
        and (objective == CYCLES or not solver.keeps(choice, limits))
    }


def is_better(choice: Choice, other: Choice, objective: Limit) -> bool:
    """A gain in time that comes from the clock alone must be larger than the scatter of timing."""
    amount, to_beat = choice.amount(objective), other.amount(objective)
    if objective == TIME and choice.cycles >= other.cycles:
        amount *= 1 + max(choice.clock.period_spread, other.clock.period_spread)
    return amount < to_beat


def knee(solver: Solver, limits: Limits, answer: Answer) -> Choice:
    """Returns the smallest choice that is almost as good as the best. It may be the recommended one."""
    objective = solver.workload.objective
    near = within(limits, objective, answer.fastest.amount(objective) * (1 + KNEE_ALLOWANCE))
    smallest = solver.least(AREA, near, below=answer.choice.amount(AREA), checks=solver.rough_checks)
    return (smallest and solver.least(objective, {**near, AREA: smallest.amount(AREA)})) or answer.choice


def keeping_the_clock(solver: Solver, limits: Limits, choice: Choice) -> Choice | None:
    """Returns the best choice whose units do not slow the clock.

    The core may not get deeper either: that would hide the units, but not keep the clock.
    """
    return solver.best({**limits, Limit(SLOWS_CLOCK): 0, CORE_DEPTH: choice.amount(CORE_DEPTH)})


def baseline(solver: Solver, limits: Limits) -> tuple[Choice | None, Limits]:
    """Returns the best choice without units, and the limits that it keeps: all, constant time, or none."""
    constant_time = {limit: most for limit, most in limits.items() if limit.name == CONSTANT_TIME}
    for kept in (limits, constant_time, {}):
        if choice := solver.best({**kept, ISE_AREA: 0}):
            return choice, kept
    return None, {}


def ladder(solver: Solver, limits: Limits, choice: Choice) -> list[Choice]:
    """Returns the choice among cheaper and dearer ones that keep every other limit, the cheapest first."""
    others, objective = without(limits, AREA, ISE_AREA), solver.workload.objective
    # Rungs are found and thinned out by their estimates, so that only those that stay are built.
    sketches = [choice]
    for rung in reversed(list(_ever_cheaper(solver, others))):
        cheaper = [each for each in sketches if each.amount(SUMMED_AREA) <= rung.amount(SUMMED_AREA)]
        if all(
            rung.estimate(objective) < each.estimate(objective) * (1 - LEAST_RUNG_GAIN) for each in cheaper
        ):
            sketches.append(rung)
    build_side_by_side(sketches[1:], and_time=objective != CYCLES)
    checked = (
        rung
        if objective == CYCLES and solver.keeps(rung, others)
        else solver.least(objective, {**others, SUMMED_AREA: rung.amount(SUMMED_AREA)})
        for rung in sketches[1:]
    )
    # A rung that is cheaper and yet better has a kernel twice, and the choice was preferred to such.
    others_kept = [
        rung
        for rung in checked
        if rung
        and (rung.amount(objective) > choice.amount(objective) or rung.amount(AREA) > choice.amount(AREA))
    ]
    rungs = sorted([choice, *others_kept], key=lambda rung: (rung.amount(AREA), rung.amount(objective)))
    return [
        rung
        for index, rung in enumerate(rungs)
        if rung is choice or all(is_better(rung, cheaper, objective) for cheaper in rungs[:index])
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
    """Yields the best choice of all, and then the best for less and less area."""
    most = math.inf
    while rung := solver.least(solver.workload.objective, {**limits, SUMMED_AREA: most}, checks=Checks.UNITS):
        yield rung
        added = rung.subsets.summed(rung.features)[ISE_AREA.name]
        most = rung.amount(SUMMED_AREA) - max(1, added * (1 - RUNG_AREA_RATIO))


def build_side_by_side(choices: Sequence[Choice], *, and_time: bool) -> None:
    for measurements in dict.fromkeys(choice.measurements for choice in choices):
        on_its_core = [choice for choice in choices if choice.measurements is measurements]
        measurements.subsets.synthesize(choice.features for choice in on_its_core)
        measurements.runs.prepare([choice.variants for choice in on_its_core])
        if and_time:
            measurements.clocks.measure(choice.features for choice in on_its_core)


def _least_value(solver: Solver, limits: Limits, limit: Limit) -> float | None:
    """Nothing fits under these limits, and something does without this one."""
    choice = None if limit.name in DEMANDS else solver.least(limit, without(limits, limit))
    if choice is None:
        return None
    # The search takes no hardware to be faster than a part of it, so the limit must let those pass too.
    if limit.name in CLOCK_FIGURES:
        return choice.measurements.clocks.least(choice.features, limit.name)
    if limit == TIME and solver.workload.clock_mhz is None:
        return max(choice.amount(limit), choice.estimate(limit))
    return choice.amount(limit)
