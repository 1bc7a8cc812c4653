"""Spends a budget of measurements on the fronts of several algorithms."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from operator import methodcaller
from typing import TypeVar

from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Value
from dse.catalog.platform import Platform
from dse.design import variants
from dse.design.figures import DEFAULT_OBJECTIVES
from dse.design.memory_timing import MemoryTiming
from dse.design.point import Point
from dse.design.sampling import Variants
from dse.design.settings import hardware_knobs
from dse.design.space import Space
from dse.measure.estimate import ESTIMATED_FIGURES, Estimation
from dse.measure.evaluate import Evaluation
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.measure.request import Request
from dse.search.arena import Arena, open_points
from dse.search.scouting import Scouting
from dse.search.studies import SamplerName, Studies
from dse.workers.progress import progress
from dse.workers.task import Task
from dse.workers.workspace import Workspace

LONG_CYCLES = 20_000_000  # the cycle limit of an algorithm that only `all` brought in
FEWEST_IN_A_ROUND, MOST_ROUNDS = 16, 12  # a sampled space gets a new sample for each round

R = TypeVar("R")


@dataclass(frozen=True)
class Plan:
    """How to search."""

    budget: int | None  # None for the whole space
    objectives: Sequence[str] = DEFAULT_OBJECTIVES
    sampler: SamplerName = SamplerName.GUIDED
    seed: int = 0
    unnamed: Collection[str] = ()  # algorithms that only `all` brought in: their long points do not run
    hints: Collection[Point] = ()  # points worth trying early, such as the papers'
    scout: bool = False  # whether the guided sampler first takes a quick look at more points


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
    left = open_points(arenas) if plan.budget is None else plan.budget
    in_a_round = max(FEWEST_IN_A_ROUND, math.ceil(left / MOST_ROUNDS))
    while left > in_a_round and any(arena.is_sample and arena.open.any() for arena in arenas):
        left -= _spend(workspace, arenas, plan, in_a_round)
        arenas = open_arenas(workspace, space, kernels, plan)
    _spend(workspace, arenas, plan, left)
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
    knobs = _with_defaults([point.shown_knobs(kernel, platform) for point in points], platform)
    arena = Arena(kernel.name, kernel.family, points, knobs, len(plan.objectives))
    # A variant that suited a paper's job is worth trying on any job.
    hints = [hint.changes for hint in plan.hints if hint.algorithm == kernel.name]
    arena.hints[:] = [point.changes in hints for point in points]
    arena.is_base[:] = [not point.asks_for_units(kernel, platform) for point in points]
    indices = {point.id: index for index, point in enumerate(points)}
    for record in known.values():
        if record.id in indices:
            arena.observe(indices[record.id], *result_of(record, plan))
    return arena


def _with_defaults(rows: list[dict[str, Value]], platform: Platform) -> list[dict[str, Value]]:
    """A record hides a hardware knob at its default, but a model must see 64 slices as more than 16."""
    defaults = {knob.name: knob.default for knob in reversed(hardware_knobs(platform))}
    for name in dict.fromkeys(name for row in rows for name in row if name in defaults):
        siblings = {frozenset(row.items() - {(name, row[name])}) for row in rows if name in row}
        rows = [row | {name: defaults[name]} if frozenset(row.items()) in siblings else row for row in rows]
    return rows


def _by_algorithm(arenas: Sequence[Arena]) -> dict[str, list[Arena]]:
    return {algorithm: list(own) for algorithm, own in groupby(arenas, lambda arena: arena.algorithm)}


def _seen(arenas: Sequence[Arena]) -> int:
    return sum(len(arena.order) for arena in arenas)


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


def _spend(workspace: Workspace, arenas: Sequence[Arena], plan: Plan, budget: int) -> int:
    """Measures up to `budget` points, and says how many."""
    count = min(budget, open_points(arenas))
    if not count:
        return 0
    # Where every point will be measured, choosing an order with care would only cost time.
    sampler = SamplerName.RANDOM if count == open_points(arenas) else plan.sampler
    can_scout = sampler is SamplerName.GUIDED and set(plan.objectives) <= set(ESTIMATED_FIGURES)
    scouted = _scout(workspace, arenas, plan, count) if plan.scout and can_scout else None
    studies = Studies(arenas, sampler, plan.seed, scouted)
    with progress("exploring", count, quiet=workspace.quiet) as advance:
        for finished in _run(workspace, studies, plan, count, Evaluation):
            with workspace.store.batch():
                kept = [(asked, workspace.keep(record)) for asked, record in finished]
            for asked, record in kept:
                studies.tell(*asked, *result_of(record, plan))
                advance(record.algorithm if record.ok else f"{record.algorithm} {record.id}: {record.status}")
    return count


def _scout(workspace: Workspace, arenas: Sequence[Arena], plan: Plan, budget: int) -> dict[Arena, Arena]:
    scouting = Scouting(arenas, plan.seed)
    count = scouting.count_for(budget)
    with progress("scouting", count, quiet=workspace.quiet) as advance:
        for (arena, index), figures in chain.from_iterable(
            _run(workspace, scouting, plan, count, Estimation)
        ):
            if figures:
                scouting.tell(
                    arena, index, [figures[name] for name in plan.objectives], int(figures["cycles"])
                )
            else:
                scouting.tell(arena, index, None)
            advance(arena.algorithm)
    return scouting.copies


def _run(
    workspace: Workspace, studies: Studies, plan: Plan, count: int, task_for: Callable[[Request], Task[R]]
) -> Iterator[Iterator[tuple[tuple[Arena, int], R]]]:
    """Keeps the workers busy with the points that the studies ask for. The caller tells them each result.

    The results come in batches of those that are ready, which grow when the driver falls behind.
    """
    pool = workspace.pool_for(count)
    running: dict[int, tuple[Arena, int]] = {}

    def ready(task: Task[R], result: R) -> Iterator[tuple[tuple[Arena, int], R]]:
        yield running.pop(id(task)), result
        while pool.has_result:
            task, result = pool.next_finished()
            yield running.pop(id(task)), result

    while True:
        while count and pool.has_room and (asked := studies.ask()):
            arena, index = asked
            task = task_for(_request(workspace, arena.points[index], plan))
            running[id(task)], count = asked, count - 1
            pool.submit(task)
        if not running:
            return
        yield ready(*pool.next_finished())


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
