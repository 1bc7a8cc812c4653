"""Finds each algorithm's fastest points, and mines those that proposals start from."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from dse.catalog.kernels import Kernel
from dse.design import variants
from dse.design.point import Point
from dse.design.settings import Settings
from dse.design.space import Space
from dse.errors import InputError
from dse.measure.evaluate import Evaluation
from dse.measure.record import Record
from dse.proposing.climb import MOST_POINTS, Climb, effort, fastest, is_base, is_ratified, is_standard
from dse.proposing.mine import Mining
from dse.proposing.sites import Site, share_saved
from dse.rewrite.code.matches import DEFAULT_INPUTS
from dse.rewrite.offers import Offer, Ratified
from dse.store.proposals import KNOB, with_proposals
from dse.workers.chains import Chain, run_chains
from dse.workers.progress import progress
from dse.workers.workspace import Workspace

TOTAL_EFFORT = 300  # the climbs of all algorithms share it
STARTS = 3  # of one algorithm at most: with no unit, with ratified ones, and with any
WORTHWHILE = 0.01  # the least share of some point's cycles that a proposal must save
MISJUDGED = 0.1  # an estimate of cycles is seldom too high by more than this share


@dataclass(frozen=True, eq=False)
class Start:
    """A starting point, and what mining found in its code."""

    record: Record
    sites: list[Site]
    ratified: Ratified | None  # the instructions that the code could use, and does not

    @property
    def cycles(self) -> float:
        return self.record.figure("cycles")

    @property
    def xlen(self) -> int:
        return int(self.record.changes.get("core.xlen", 32))

    @property
    def given(self) -> list[Offer]:
        """What a new instruction must beat here."""
        return [self.ratified] if self.ratified else []

    @property
    def ratified_point(self) -> Point:
        return with_proposals(self.record.point, self.given) if self.given else self.record.point

    @cached_property
    def ratified_cycles(self) -> float:
        """An estimate."""
        return self.cycles * (1 - share_saved(self.sites, self.given))


@dataclass(frozen=True)
class Standing:
    """An algorithm's fastest points without new instructions."""

    algorithm: str
    starts: list[Start]  # within the user's settings
    best_base: Record | None
    best_ratified: Record | None

    @property
    def contenders(self) -> list[Start]:
        """The starts that ratified instructions may turn into the fastest ratified point."""
        best = self.best_ratified.figure("cycles") if self.best_ratified else math.inf
        standard = (start for start in self.starts if start.ratified and is_standard(start.record))
        return [start for start in standard if start.ratified_cycles * (1 - MISJUDGED) < best]


def check_start_settings(settings: Settings) -> None:
    for name, values in settings.items():
        if name.lower() == KNOB:
            raise InputError(
                f"--set {name}: `dse propose` starts from points without proposals; leave it out"
            )
        if name.lower().partition(".")[0] == "core" and len(values) > 1:
            raise InputError(f"--set {name}: cycles compare on one core only; give one value")


def standings(
    workspace: Workspace, space: Space, kernels: Sequence[Kernel], unnamed: Collection[str], inputs: int
) -> list[Standing]:
    """Searches for the fastest points, and mines them.

    An algorithm that the settings leave without points is an error, unless it is `unnamed` and others remain.
    """
    platform = workspace.catalog.platform
    climbs = [
        Climb(kernel, space, platform, workspace.records(kernel.name), skip_long=kernel.name in unnamed)
        for kernel in kernels
    ]
    possible = [climb for climb in climbs if climb.allowed]
    for climb in climbs:
        if not climb.allowed and (climb.kernel.name not in unnamed or not possible):
            raise variants.no_point_error(climb.kernel, platform, space.scope(climb.kernel).settings)
    return _standings(workspace, possible, math.ceil(TOTAL_EFFORT / len(possible)), inputs)


def stored_standings(workspace: Workspace, space: Space, kernels: Sequence[Kernel]) -> list[Standing]:
    """Mines the fastest points that the store has already."""
    platform = workspace.catalog.platform
    climbs = [
        Climb(kernel, space, platform, workspace.records(kernel.name), skip_long=True) for kernel in kernels
    ]
    return _standings(workspace, climbs, 0, DEFAULT_INPUTS)


def _standings(workspace: Workspace, climbs: Sequence[Climb], budget: int, inputs: int) -> list[Standing]:
    chains, most_tasks = [], 0
    for climb in climbs:
        known = workspace.known(climb.kernel.name)
        chains.append(_standing(workspace, climb, known, budget, inputs))
        most_tasks += min(budget, MOST_POINTS, sum(point.id not in known for point in climb.points)) + STARTS
    title = "finding and mining the fastest points"
    with progress(title, most_tasks, quiet=workspace.quiet) as advance:
        return run_chains(workspace.pool_for(most_tasks), chains, lambda: advance(""))


def _standing(
    workspace: Workspace, climb: Climb, known: dict[str, Record], budget: int, inputs: int
) -> Chain[Standing]:
    """One algorithm's tasks. `known` holds its records by their ids, and gains the new ones."""
    while asked := climb.ask(budget):
        measured = yield [Evaluation(workspace.request(point)) for point in asked if point.id not in known]
        known |= {record.id: workspace.keep(record) for record in measured}
        climb.records += [known[point.id] for point in asked]

    allowed = [known[point.id] for point in climb.allowed if point.id in known]
    rivals = [known[point.id] for point in climb.rivals if point.id in known]
    kinds = (is_base, is_ratified, lambda record: not is_base(record))
    records = list({record.id: record for kind in kinds if (record := fastest(allowed, kind))}.values())
    if sum(map(effort, records)) > max(budget, STARTS):  # a long job among many algorithms
        records = list(filter(None, [fastest(records, is_standard) or fastest(records)]))
    mined = yield [Mining(workspace.request(record.point), inputs) for record in records]
    starts = [Start(record, *found) for record, found in zip(records, mined, strict=True)]
    return Standing(climb.kernel.name, starts, fastest(rivals, is_base), fastest(rivals, is_ratified))
