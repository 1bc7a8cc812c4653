"""The whole of a pick: it measures, chooses, explains the choice and stores it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dse.design.variants import hardware_choices
from dse.errors import DseError, InputError
from dse.measure.unit_check import check_own_units
from dse.picking import explain
from dse.picking.choice import Choice
from dse.picking.describing import Describer, as_binding, as_ladder, as_relaxed, as_stated
from dse.picking.measuring import Measuring
from dse.picking.prospects import decisive_forms
from dse.picking.shipped import shipped_records
from dse.picking.solver import Answer, Solver
from dse.picking.unused_units import jobs_without_units
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import CLOCK_MHZ, CYCLES, SLOWS_CLOCK, Limit, Workload, check_library
from dse.store.picks import (
    Alternative,
    Baseline,
    Coverage,
    Explanation,
    Pick,
    RelaxedLimit,
    StatedLimit,
    UntriedVariant,
)
from dse.workers.picks import keep_pick
from dse.workers.workspace import Workspace


class NothingFits(DseError):
    """`remedies` lists alternatives, and each alternative lists the limits to relax together."""

    def __init__(self, workload: Workload, remedies: Sequence[explain.Remedy], unmeasured: int) -> None:
        self.remedies = [
            [as_relaxed(workload, limit, least) for limit, least in row.items()] for row in remedies
        ]
        ways = [" and ".join(map(_advice, remedy)) for remedy in self.remedies]
        if unmeasured:
            ways.append(f"raise --budget, since {unmeasured} variants are not measured")
        super().__init__(f"no measured choice fits {workload.name}; {', or '.join(ways)}")


def pick(
    workspace: Workspace, workload: Workload, budget: float | None = None, *, timing: bool = False
) -> Pick:
    """Measures up to `budget` new points, and returns the best choice with its explanation.

    The workspace's options must request the figures that the workload needs: see `requested_figures`. With
    `timing`, the answer has every figure that the cell library can give.
    """
    check_library(workload, workspace.options.technology)
    platform = workspace.catalog.platform
    check_own_units(platform, workload.hardware)
    # A baseline that does not run should stop the pick before the search, and not after it.
    shipped_records(workspace, workload, next(hardware_choices(platform, workload.hardware)))
    with_base_code = [algorithm.with_base_code(platform) for algorithm in workload.algorithms]
    only_for_base = [a for a in with_base_code if a not in workload.algorithms and a.has_points(platform)]
    spaces = [
        VariantSpace(workspace, algorithm, sees_clock=workload.sees_clock)
        for algorithm in (*workload.algorithms, *only_for_base)
    ]
    measuring = Measuring(workspace, workload, spaces)
    last_point = workspace.measured + (math.inf if budget is None else budget)
    if budget is None:
        measuring.top_up()
    else:
        measuring.spend(budget)
    own_spaces = spaces[: len(workload.algorithms)]

    solver = Solver(workspace, workload)
    answer = solver.answer(workload.limits)
    if (
        answer
        and answer.choice.clock.slows_clock
        and _measure_to_keep_the_clock(workspace, workload, last_point)
    ):
        for space in own_spaces:
            space.refresh()
        solver = Solver(workspace, workload)
        answer = solver.answer(workload.limits)
    if answer:
        return _explained(workspace, solver, answer, own_spaces, timing)
    if solver.least(CYCLES, {}):
        unmeasured = _unmeasured([space.coverage() for space in own_spaces])
        raise NothingFits(workload, explain.remedies(solver, workload.limits), unmeasured)
    raise _why_there_is_no_choice(solver, [space.coverage() for space in own_spaces])


def _measure_to_keep_the_clock(workspace: Workspace, workload: Workload, last_point: float) -> bool:
    """Measures the forms of units that could give `keeps_clock`, and says if there were any."""
    keeping, before = replace(workload, limits={**workload.limits, Limit(SLOWS_CLOCK): 0}), workspace.measured
    spaces = [VariantSpace(workspace, algorithm, sees_clock=True) for algorithm in keeping.algorithms]
    Measuring(workspace, keeping, spaces).spend_on_decisive_forms(last_point - before)
    return workspace.measured > before


def _explained(
    workspace: Workspace, solver: Solver, answer: Answer, spaces: Sequence[VariantSpace], timing: bool
) -> Pick:
    """Every choice that the explanation names goes into the store too, so that its id can be exported."""
    workload, limits, choice = solver.workload, solver.workload.limits, answer.choice
    base, base_limits = explain.baseline(_base_solver(workspace, solver, choice), limits)
    describer = Describer(workspace, workload, base, timing)
    keeper = explain.keeping_the_clock(solver, limits, choice) if choice.clock.slows_clock else None
    chosen = describer.pick(choice)
    binding = explain.binding_limits(solver, limits, answer.fastest)
    is_outdone = answer.fastest.amount(workload.objective) < choice.amount(workload.objective)
    fastest = describer.pick(answer.fastest) if is_outdone else None
    knee = describer.pick(explain.knee(solver, limits, answer))
    ladder = explain.ladder(solver, limits, choice)
    explain.build_side_by_side(ladder, and_time=describer.times_every_choice)
    rungs = list(map(describer.pick, ladder))
    base_pick, keeper_pick = (describer.pick(each) if each else None for each in (base, keeper))
    coverage = tuple(space.coverage() for space in spaces)
    promising = (variant.untried for variant in decisive_forms(workspace, workload, spaces))
    explanation = Explanation(
        chosen=chosen.id,
        unmeasured=_unmeasured(coverage),
        promising=tuple(UntriedVariant(point.algorithm, dict(point.changes)) for point in promising if point),
        exact=answer.is_exact,
        base=Baseline.of(base_pick, within_limits=base_limits == limits) if base_pick else None,
        limits=tuple(StatedLimit(*as_stated(workload, limit)) for limit in limits),
        binding=tuple(as_binding(workload, limit, better) for limit, better in binding.items()),
        fastest=Alternative.of(fastest) if fastest else None,
        knee=Alternative.of(knee),
        keeps_clock=Alternative.of(keeper_pick) if keeper_pick else None,
        least_core_depth=int(solver.least_core_depth()),
        ladder=as_ladder(rungs, chosen),
        jobs_without_secret=_jobs_without_secret(workload, chosen),
        jobs_without_units=tuple(sorted(jobs_without_units(solver, spaces, choice), key=lambda row: row.job)),
        coverage=coverage,
    )
    for each in filter(None, [base_pick, fastest, knee, keeper_pick, *rungs]):
        keep_pick(workspace, msgspec.structs.replace(each, explanation=explanation))
    return msgspec.structs.replace(chosen, explanation=explanation)


def _base_solver(workspace: Workspace, solver: Solver, choice: Choice) -> Solver:
    """Returns a solver for the choice's core without forced units, where every job may use the base ISA."""
    workload, platform = solver.workload, workspace.catalog.platform
    same_core = {name: [value] for name, value in choice.subsets.core}
    algorithms = tuple(algorithm.with_base_code(platform) for algorithm in workload.algorithms)
    return Solver(workspace, replace(workload, hardware=same_core, algorithms=algorithms))


def _jobs_without_secret(workload: Workload, chosen: Pick) -> tuple[int, ...]:
    """Returns the numbers of the jobs that keep the demand for constant time only for want of a secret."""
    demanded = (job for job in workload.jobs if job.needs_constant_time(workload.limits))
    return tuple(job.index + 1 for job in demanded if chosen.jobs[job.index].constant_time is None)


def _unmeasured(coverage: Sequence[Coverage]) -> int:
    return sum(row.variants - row.seen for row in coverage)


def _why_there_is_no_choice(solver: Solver, coverage: Sequence[Coverage]) -> DseError:
    workload = solver.workload
    if solver.failure:
        return DseError(
            f"the jobs of {workload.name} are right alone, but not in one image: {solver.failure}"
        )
    for variants, row in zip(solver.variants, coverage, strict=True):
        if not variants and row.reason:
            return DseError(f"no measured variant of {row.algorithm} is right; the first: {row.reason}")
    if not _unmeasured(coverage):
        problem = "no one hardware suits all jobs; loosen [hardware] or their knobs"
    else:
        problem = "the store lacks points for some job; raise --budget, or leave it out"
    return InputError(f"{workload.name}: {problem}")


def _advice(change: RelaxedLimit) -> str:
    if change.least is None:
        return f"drop {change}"
    return (
        f"{'lower' if change.limit == CLOCK_MHZ else 'raise'} {change} from {change.value} to {change.least}"
    )
