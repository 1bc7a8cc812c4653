"""Finds each algorithm's fastest points, and mines those that proposals start from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dse.catalog.kernels import Kernel
from dse.design import variants
from dse.design.settings import Settings
from dse.design.space import Space
from dse.errors import InputError
from dse.measure.evaluate import Evaluation
from dse.measure.record import Record
from dse.propose.climb import Climb, fastest, is_base, is_ratified
from dse.propose.mine import Mining, Site
from dse.store.proposals import KNOB
from dse.workers.chains import Chain, run_chains
from dse.workers.progress import progress
from dse.workers.workspace import Workspace

TOTAL_POINTS = 360  # the climbs of all algorithms share these
FEWEST_POINTS, MOST_POINTS = 9, 48  # for one algorithm
STARTS = 2  # of one algorithm: with no unit, and with some


@dataclass(frozen=True)
class Start:
    """A starting point, and what mining found in its code."""

    record: Record
    sites: list[Site]

    @property
    def cycles(self) -> float:
        return self.record.figure("cycles")


@dataclass(frozen=True)
class Standing:
    """An algorithm's fastest points without proposals."""

    algorithm: str
    starts: list[Start]  # within the user's settings: the fastest with no unit, and with some
    best_base: Record | None
    best_ratified: Record | None


def check_start_settings(settings: Settings) -> None:
    for name, values in settings.items():
        if name.lower() == KNOB:
            raise InputError(
                f"--set {name}: `dse propose` starts from points without proposals; leave it out"
            )
        if name.lower().partition(".")[0] == "core" and len(values) > 1:
            raise InputError(f"--set {name}: cycles compare on one core only; give one value")


def standings(
    workspace: Workspace, space: Space, kernels: Sequence[Kernel], unnamed: Collection[str] = ()
) -> list[Standing]:
    """Searches for the fastest points, and mines them.

    An algorithm that the settings leave without points is an error, unless it is `unnamed` and others remain.
    """
    platform = workspace.catalog.platform
    climbs = [Climb(kernel, space, platform, skip_long=kernel.name in unnamed) for kernel in kernels]
    possible = [climb for climb in climbs if climb.allowed]
    for climb in climbs:
        if not climb.allowed and (climb.kernel.name not in unnamed or not possible):
            raise variants.no_point_error(climb.kernel, platform, space.scope(climb.kernel).settings)
    return _standings(
        workspace, possible, min(max(TOTAL_POINTS // len(possible), FEWEST_POINTS), MOST_POINTS)
    )


def stored_standings(workspace: Workspace, space: Space, kernels: Sequence[Kernel]) -> list[Standing]:
    """Mines the fastest points that the store has already."""
    platform = workspace.catalog.platform
    return _standings(workspace, [Climb(kernel, space, platform, skip_long=True) for kernel in kernels], 0)


def _standings(workspace: Workspace, climbs: Sequence[Climb], budget: int) -> list[Standing]:
    chains, most_tasks = [], 0
    for climb in climbs:
        known = workspace.known(climb.kernel.name)
        chains.append(_standing(workspace, climb, known, budget))
        most_tasks += min(budget, sum(point.id not in known for point in climb.points)) + STARTS
    title = "finding and mining the fastest points"
    with progress(title, most_tasks, quiet=workspace.quiet) as advance:
        return run_chains(workspace.pool_for(most_tasks), chains, lambda: advance(""))


def _standing(workspace: Workspace, climb: Climb, known: dict[str, Record], budget: int) -> Chain[Standing]:
    """One algorithm's tasks. `known` holds its records by their ids, and gains the new ones."""
    while asked := climb.ask(budget):
        measured = yield [Evaluation(workspace.request(point)) for point in asked if point.id not in known]
        known |= {record.id: workspace.keep(record) for record in measured}
        climb.records += [known[point.id] for point in asked]

    allowed = [known[point.id] for point in climb.allowed if point.id in known]
    rivals = [known[point.id] for point in climb.rivals if point.id in known]
    without_units, with_units = (
        fastest(allowed, is_base),
        fastest(allowed, lambda record: not is_base(record)),
    )
    records = [record for record in (without_units, with_units) if record]
    sites = yield [Mining(workspace.request(record.point)) for record in records]
    starts = list(map(Start, records, sites))
    return Standing(climb.kernel.name, starts, fastest(rivals, is_base), fastest(rivals, is_ratified))
