"""Spends a budget of measurements on the fronts of several algorithms."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import methodcaller

from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.design import variants
from dse.design.figures import DEFAULT_OBJECTIVES
from dse.design.memory_timing import MemoryTiming
from dse.design.point import Point
from dse.design.sampling import Variants
from dse.design.space import Space
from dse.measure.evaluate import Evaluation
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.measure.request import Request
from dse.search.arena import Arena
from dse.search.studies import SamplerName, Studies
from dse.workers.pool import Pool
from dse.workers.progress import progress
from dse.workers.workspace import Workspace

LONG_CYCLES = 20_000_000  # the cycle limit of an algorithm that only `all` brought in
FEWEST_IN_A_ROUND, MOST_ROUNDS = 16, 12  # a sampled space gets a new sample for each round


@dataclass(frozen=True)
class Plan:
    """How to search."""

    budget: int | None  # None for the whole space
    objectives: Sequence[str] = DEFAULT_OBJECTIVES
    sampler: SamplerName = SamplerName.GUIDED
    seed: int = 0
    unnamed: Collection[str] = ()  # algorithms that only `all` brought in: their long points do not run
    hints: Collection[Point] = ()  # points worth trying early, such as the papers'


@dataclass(frozen=True)
class Outcome:
    """How far the search of one algorithm has come."""

    algorithm: str
    measured: int  # in this run
    not_ok: int
    seen: int  # in this run or an earlier one
    ids: frozenset[str]  # of the points that were open to the search, and of those seen
    points: int | None  # of its space; None if that is sampled
    front: int
    moving: bool

    def to_json(self) -> dict[str, object]:
        counts = {name: getattr(self, name) for name in ("algorithm", "measured", "not_ok", "seen")}
        return {**counts, "points": self.points, "front": self.front, "moving": self.moving}


def explore(workspace: Workspace, space: Space, kernels: Sequence[Kernel], plan: Plan) -> list[Outcome]:
    arenas = open_arenas(workspace, space, kernels, plan)
    before = {algorithm: _seen(own) for algorithm, own in _by_algorithm(arenas).items()}
    left = _open_points(arenas) if plan.budget is None else plan.budget
    in_a_round = max(FEWEST_IN_A_ROUND, math.ceil(left / MOST_ROUNDS))
    with progress("exploring", min(left, _open_points(arenas)), quiet=workspace.quiet) as advance:
        pool = workspace.pool_for(min(left, _open_points(arenas)))
        while left > in_a_round and any(arena.is_sample and arena.open.any() for arena in arenas):
            count = min(in_a_round, _open_points(arenas))
            _measure(workspace, pool, arenas, plan, count, advance)
            arenas, left = open_arenas(workspace, space, kernels, plan), left - count
        _measure(workspace, pool, arenas, plan, min(left, _open_points(arenas)), advance)
    return [_outcome(own, before[algorithm]) for algorithm, own in _by_algorithm(arenas).items()]


def open_arenas(workspace: Workspace, space: Space, kernels: Sequence[Kernel], plan: Plan) -> list[Arena]:
    """Makes an arena for each kernel and memory timing, and tells it what the store knows.

    A kernel without points is an error if the user named it, or if no kernel has any.
    """
    platform = workspace.catalog.platform
    arenas: list[Arena] = []
    for kernel in kernels:
        known = workspace.known(kernel.name, cycle_cap(plan, kernel.name))
        whole = space.variants(kernel, platform)
        listed = space.points(kernel, platform) if plan.budget is None else whole.listed()
        points = _sample(whole, list(known.values()), plan) if listed is None else listed
        if kernel.name in plan.unnamed:
            points = [point for point in points if not point.is_long(kernel, platform)]
        if not points:
            is_last_hope = not arenas and kernel is kernels[-1]
            if kernel.name in plan.unnamed and not is_last_hope:
                continue
            raise variants.no_point_error(kernel, platform, whole.settings)
        timings: dict[object, list[Point]] = {}
        for point in points:
            timings.setdefault(MemoryTiming.of(point.changes), []).append(point)
        for own in timings.values():
            arenas.append(_open_arena(kernel, platform, own, known, plan))
            arenas[-1].is_sample = listed is None
    return arenas


def _sample(whole: Variants, known: Sequence[Record], plan: Plan) -> list[Point]:
    """Centred on the fronts so far, and first on the best point in each objective."""
    inside = [record for record in known if whole.holds(record.point)]
    best = front(inside, plan.objectives)
    ends = [min(best, key=methodcaller("figure", name)) for name in plan.objectives if best]
    centres = list(dict.fromkeys(record.point for record in (*ends, *best)))
    return whole.sample([record.point for record in inside], centres, plan.seed + len(inside))


def _open_arena(
    kernel: Kernel, platform: Platform, points: Sequence[Point], known: Mapping[str, Record], plan: Plan
) -> Arena:
    knobs = [point.shown_knobs(kernel, platform) for point in points]
    arena = Arena(kernel.name, kernel.family, points, knobs, len(plan.objectives))
    # A variant that suited a paper's job is worth trying on any job.
    hints = [hint.changes for hint in plan.hints if hint.algorithm == kernel.name]
    arena.hints[:] = [point.changes in hints for point in points]
    arena.is_base[:] = [not point.asks_for_units(kernel) for point in points]
    indices = {point.id: index for index, point in enumerate(points)}
    for record in known.values():
        if record.id in indices:
            arena.observe(indices[record.id], *result_of(record, plan))
    return arena


def _by_algorithm(arenas: Sequence[Arena]) -> dict[str, list[Arena]]:
    return {algorithm: list(own) for algorithm, own in groupby(arenas, lambda arena: arena.algorithm)}


def _seen(arenas: Sequence[Arena]) -> int:
    return sum(len(arena.order) for arena in arenas)


def _open_points(arenas: Sequence[Arena]) -> int:
    return sum(int(arena.open.sum()) for arena in arenas)


def _outcome(arenas: Sequence[Arena], seen_before: int) -> Outcome:
    ids = frozenset(point.id for arena in arenas for point in arena.points)
    return Outcome(
        algorithm=arenas[0].algorithm,
        measured=_seen(arenas) - seen_before,
        not_ok=sum(len(arena.failed) for arena in arenas),
        seen=_seen(arenas),
        ids=ids,
        points=None if arenas[0].is_sample else len(ids),
        front=sum(len(arena.front()) for arena in arenas),
        moving=any(arena.is_moving() for arena in arenas),
    )


def _measure(
    workspace: Workspace,
    pool: Pool,
    arenas: Sequence[Arena],
    plan: Plan,
    count: int,
    advance: Callable[[str], object],
) -> None:
    if not count:
        return
    # Where every point will be measured, choosing an order with care would only cost time.
    is_exhaustive = count == _open_points(arenas)
    studies = Studies(arenas, SamplerName.RANDOM if is_exhaustive else plan.sampler, plan.seed)
    running: dict[str, tuple[Arena, int]] = {}
    while count or running:
        while count and pool.has_room and (asked := studies.ask()):
            arena, index = asked
            point = arena.points[index]
            running[point.id] = asked
            pool.submit(Evaluation(_request(workspace, point, plan)))
            count -= 1
        record = workspace.keep(pool.next_finished()[1])
        studies.tell(*running.pop(record.id), *result_of(record, plan))
        advance(record.algorithm if record.ok else f"{record.algorithm} {record.id}: {record.status}")


def cycle_cap(plan: Plan, algorithm: str) -> int | None:
    return LONG_CYCLES if algorithm in plan.unnamed else None


def _request(workspace: Workspace, point: Point, plan: Plan) -> Request:
    request = workspace.request(point)
    limit = request.options.max_cycles or cycle_cap(plan, point.algorithm)
    return replace(request, options=replace(request.options, max_cycles=limit))


def result_of(record: Record, plan: Plan) -> tuple[list[float] | None, int | None]:
    """The record's objectives, or None if it is not right; and the cycles that were simulated for it."""
    values = [record.figure(name) for name in plan.objectives] if record.ok else None
    return values, record.cycles or record.cycle_limit
