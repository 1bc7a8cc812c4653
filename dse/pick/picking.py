"""The whole of a pick: it measures, chooses, explains the choice and stores it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dse.errors import DseError, InputError
from dse.measure.unit_check import check_own_units
from dse.pick import explain
from dse.pick.choice import Choice
from dse.pick.describing import Describer, as_ladder, as_stated, plain
from dse.pick.measuring import Measuring
from dse.pick.secrets import with_verdicts
from dse.pick.solver import Solver
from dse.pick.variant_space import VariantSpace
from dse.pick.workload import Algorithm, Workload
from dse.store.picks import (
    Alternative,
    Baseline,
    BindingLimit,
    Coverage,
    Explanation,
    Pick,
    RelaxedLimit,
    StatedLimit,
)
from dse.workers.picks import keep_pick
from dse.workers.workspace import Workspace


class NothingFits(DseError):
    """`remedies` lists alternatives, and each alternative lists the limits to relax together."""

    def __init__(self, workload: Workload, remedies: Sequence[explain.Remedy]) -> None:
        self.remedies = [
            [
                RelaxedLimit(*as_stated(workload, limit), least and plain(least))
                for limit, least in row.items()
            ]
            for row in remedies
        ]
        ways = [" and ".join(map(_advice, remedy)) for remedy in self.remedies]
        super().__init__(f"no measured choice fits {workload.name}; {', or '.join(ways)}")


def pick(workspace: Workspace, workload: Workload, budget: float | None = None) -> Pick:
    """Measures up to `budget` new points, and returns the best choice with its explanation.

    The workspace's options must request the figures that the workload limits: see `requested_figures`.
    """
    platform = workspace.catalog.platform
    check_own_units(platform, workload.hardware)
    with_base_code = [algorithm.with_base_code(platform) for algorithm in workload.algorithms]
    only_for_base = [a for a in with_base_code if a not in workload.algorithms and a.has_points(platform)]
    spaces = [VariantSpace(workspace, algorithm) for algorithm in (*workload.algorithms, *only_for_base)]
    Measuring(workspace, spaces, budget).run()
    coverage = [space.coverage() for space in spaces[: len(workload.algorithms)]]

    workload = with_verdicts(workspace, workload)
    solver = Solver(workspace, workload)
    if solver.fastest({}) is None:
        raise _why_there_is_no_choice(workload, solver, coverage)
    choice = solver.best(workload.limits)
    if choice is None:
        raise NothingFits(workload, explain.remedies(solver, workload.limits))
    return _explained(workspace, solver, choice, with_base_code, coverage)


def _explained(
    workspace: Workspace,
    solver: Solver,
    choice: Choice,
    with_base_code: Sequence[Algorithm],
    coverage: Sequence[Coverage],
) -> Pick:
    """Every choice that the explanation names goes into the store too, so that its id can be exported."""
    workload, limits = solver.workload, solver.workload.limits
    same_core = {name: [value] for name, value in choice.subsets.core}
    base_workload = replace(workload, hardware=same_core, algorithms=tuple(with_base_code))
    base, base_limits = explain.baseline(Solver(workspace, with_verdicts(workspace, base_workload)), limits)
    describer = Describer(workspace, workload, base)
    binding = explain.binding_limits(solver, limits, choice)
    chosen = describer.pick(choice)
    keeper = explain.keeping_the_clock(solver, limits, choice) if chosen.slows_clock else None
    rungs = [describer.pick(rung) for rung in explain.ladder(solver, limits, choice)]
    base_pick, keeper_pick = (describer.pick(each) if each else None for each in (base, keeper))
    explanation = Explanation(
        chosen=chosen.id,
        base=Baseline.of(base_pick, within_limits=base_limits == limits) if base_pick else None,
        limits=tuple(StatedLimit(*as_stated(workload, limit)) for limit in limits),
        binding=tuple(BindingLimit(*as_stated(workload, limit), plain(c)) for limit, c in binding.items()),
        keeps_clock=Alternative.of(keeper_pick) if keeper_pick else None,
        least_core_depth=int(solver.least_core_depth()),
        ladder=as_ladder(rungs, chosen),
        jobs_without_secret=tuple(job.index + 1 for job in workload.jobs if not job.has_secret),
        coverage=tuple(coverage),
    )
    for each in filter(None, [base_pick, keeper_pick, *rungs]):
        keep_pick(workspace, msgspec.structs.replace(each, explanation=explanation))
    return msgspec.structs.replace(chosen, explanation=explanation)


def _why_there_is_no_choice(workload: Workload, solver: Solver, coverage: Sequence[Coverage]) -> DseError:
    for variants, row in zip(solver.variants, coverage, strict=True):
        if not variants and row.reason:
            return DseError(f"no measured variant of {row.algorithm} is right; the first: {row.reason}")
    if all(row.seen == row.variants for row in coverage):
        problem = "no one hardware suits all jobs; loosen [hardware] or their knobs"
    else:
        problem = "the store lacks points for some job; raise --budget, or leave it out"
    return InputError(f"{workload.name}: {problem}")


def _advice(change: RelaxedLimit) -> str:
    if change.least is None:
        return f"drop {change}"
    return f"raise {change} from {change.value} to {change.least}"
