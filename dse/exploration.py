"""The main job, as the command line and the Python API both run it: search, then propose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dse.catalog.kernels import Kernel
from dse.design.figures import TIMING_FIGURES
from dse.design.hardware import proposed_units
from dse.design.settings import bare_core, check_settings
from dse.design.space import Scope, Space, read_space
from dse.design.variants import clock_settings
from dse.errors import InputError
from dse.measure.record import Record
from dse.measure.timing import slows_clock
from dse.measure.unit_check import check_own_units
from dse.proposing.share import share_of, spend
from dse.reproducing.papers import published_points
from dse.search.explore import Outcome, Plan, explore
from dse.search.studies import SamplerName
from dse.store.proposals import KNOB as PROPOSALS
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Exploration:
    space: Space
    outcomes: list[Outcome]

    def records(self, workspace: Workspace) -> list[Record]:
        """What the store has of the points that were open to the search, also with proposals added."""
        found = []
        for outcome in self.outcomes:
            kernel = workspace.catalog.kernel(outcome.algorithm)
            job = self.space.scope(kernel).job.for_kernel(kernel)
            own = [r for r in workspace.records(kernel.name) if r.library == workspace.library]
            searched = [record for record in own if record.id in outcome.ids]
            cores = [bare_core(record.changes) for record in searched]
            proposed = [record for record in own if PROPOSALS in record.changes and record not in searched]
            found += searched + [r for r in proposed if r.point.job == job and bare_core(r.changes) in cores]
        return found


def run_exploration(
    workspace: Workspace,
    algorithms: Sequence[str],
    budget: int | None,
    space_file: str | Path,
    scope: Scope,
    objectives: Sequence[str],
    sampler: SamplerName,
    seed: int,
    *,
    propose: bool,
    scout: bool,
) -> Exploration:
    """`scope` is as the user spelled it. Without `algorithms`, the space says which."""
    space, kernels, unnamed = open_space(workspace, algorithms, space_file, scope)
    platform, sees_clock = workspace.catalog.platform, not TIMING_FIGURES.isdisjoint(objectives)
    if sees_clock:
        space = space.with_defaults(clock_settings(platform, platform.units))
    share = share_of(budget) if propose else 0
    plan = Plan(
        budget and budget - share,
        objectives,
        sampler,
        seed,
        unnamed,
        published_points(workspace.catalog),
        scout,
    )
    outcomes = explore(workspace, space, kernels, plan)
    if not share:
        return Exploration(space, outcomes)
    for_proposals = share_of(share + sum(each.measured for each in outcomes))
    for_two_cycles = for_proposals // 2 if sees_clock else 0
    proposed = spend(workspace, space, kernels, for_proposals - for_two_cycles)
    proposed += measure_two_cycle_forms(workspace, proposed, for_two_cycles)
    rest = explore(workspace, space, kernels, replace(plan, budget=share - len(proposed)))
    joined = [_joined(first, proposed, last) for first, last in zip(outcomes, rest, strict=True)]
    return Exploration(space, joined)


def open_space(
    workspace: Workspace, algorithms: Sequence[str], space_file: str | Path, scope: Scope
) -> tuple[Space, list[Kernel], set[str]]:
    """The space under the user's flags, the chosen kernels, and those that only `all` brought in."""
    catalog = workspace.catalog
    space = read_space(space_file, catalog)
    chosen = algorithms or space.algorithms
    kernels = catalog.kernels(
        space.algorithms if [name.lower() for name in chosen] == ["all"] else chosen, "--algs"
    )
    named = catalog.kernels(name for name in chosen if name.lower() != "all")
    unnamed = {kernel.name for kernel in kernels} - {kernel.name for kernel in named}
    space = space.overridden(
        replace(scope, settings=check_settings(scope.settings, kernels, catalog.platform))
    )
    check_own_units(catalog.platform, space.overrides.over(space.common).settings)
    return space, _able_to_do_the_job(kernels, space, unnamed), unnamed


def measure_two_cycle_forms(workspace: Workspace, proposed: Sequence[Record], budget: int) -> list[Record]:
    """Measures points that slow the clock again, with the two-cycle forms of their proposals."""
    points = []
    for record in proposed:
        if slows_clock(record.period_ratio or 1, record.period_spread or 0):
            forms = clock_settings(workspace.catalog.platform, proposed_units(record.changes))
            slowest = {name: values[-1] for name, values in forms.items()}
            points.append(replace(record.point, changes={**record.changes, **slowest}))
    return workspace.measure([point for point in points if not workspace.lookup(point)][:budget])


def _joined(first: Outcome, proposed: Sequence[Record], last: Outcome) -> Outcome:
    """One algorithm's two searches, and its points with proposals between them."""
    own = [record for record in proposed if record.algorithm == last.algorithm]
    return replace(
        last,
        measured=first.measured + last.measured + len(own),
        not_ok=last.not_ok + sum(not record.ok for record in own),
    )


def _able_to_do_the_job(kernels: Sequence[Kernel], space: Space, unnamed: set[str]) -> list[Kernel]:
    """`--algs all --ops decrypt` means all that can decrypt."""
    able, refusals = [], []
    for kernel in kernels:
        try:
            space.scope(kernel).job.for_kernel(kernel)
            able.append(kernel)
        except InputError as error:
            if kernel.name not in unnamed:
                raise
            refusals.append(error)
    if not able:
        raise refusals[0]
    return able
