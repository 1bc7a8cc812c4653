"""Measures what the store lacks for a workload.

The limits play no part in which points are measured. So every limit is answered from the same points, and
the ladder is as well founded as the choice.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from operator import sub

from dse.catalog.knobs import Values
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.space import Scope, Space, read_space
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.pick.candidates import allows, core_key
from dse.pick.forms import OBJECTIVES, Forms
from dse.pick.workload import BASE_ISE, Part
from dse.workers.workspace import Workspace

DEFAULT_POINTS = 480
DEFAULT_FORM_POINTS = 240


class Survey:
    """One part's space, and how much of it the store has. A variant goes by its changed knobs."""

    def __init__(self, workspace: Workspace, part: Part) -> None:
        self.workspace, self.part, self.jobs = workspace, part, part.jobs
        platform = workspace.catalog.platform
        default = read_space("default", workspace.catalog).scope(part.kernel).settings
        unit_knobs = {
            name: values for name, values in default.items() if name.split(".")[0] in platform.units
        }
        scope = Scope({**unit_knobs, **part.settings}, JobChoice.of(self.jobs[0]))
        self.space = Space([part.kernel.name], scope, {})
        self.points = self.space.points(part.kernel, platform)
        self.forms = Forms(part, platform, self.points)
        self.known: dict[str, Record] = {}
        self.refresh()

    def refresh(self) -> None:
        self.known = self.workspace.known(self.part.kernel.name)

    @property
    def variants(self) -> list[Point]:
        """Those of the search, and their forms."""
        return [*self.points, *self.forms.usable(self.known)]

    def count_known(self, points: Iterable[Point]) -> int:
        return sum(point.id in self.known for point in points)

    def missing(self, variant: Values) -> list[Point]:
        """Its points that are still to be measured: none, once one of them has failed."""
        if self.failure(variant):
            return []
        return [point for point in self._points_of(variant) if point.id not in self.known]

    def failure(self, variant: Values) -> Record | None:
        records = (self.known.get(point.id) for point in self._points_of(variant))
        return next((record for record in records if record and not record.ok), None)

    def _points_of(self, variant: Values) -> list[Point]:
        return [Point(self.part.kernel.name, variant, job) for job in self.jobs]

    def landmarks(self) -> list[Values]:
        """Each `ise` on each core, and each knob value with and without added instructions."""
        kernel, platform = self.part.kernel, self.workspace.catalog.platform
        by_ise: dict[object, Point] = {}
        by_value: dict[object, Point] = {}
        for point in sorted(self.points, key=lambda point: point.is_long(kernel, platform)):
            knobs, core = point.shown_knobs(kernel, platform), core_key(point.changes)
            ise = tuple(knobs.get(name, BASE_ISE) for name in self.part.ise_knobs)
            by_ise.setdefault((core, ise), point)
            for setting in knobs.items():
                by_value.setdefault((set(ise) <= {BASE_ISE}, setting), point)
        return [point.changes for point in (*by_ise.values(), *by_value.values())]

    def unfinished(self) -> list[Values]:
        """Variants measured on some of the jobs, and the best ones with proposals on any job or library."""
        platform, cores = self.workspace.catalog.platform, {core_key(point.changes) for point in self.points}
        records = [
            record
            for record in self.workspace.records(self.part.kernel.name)
            if record.ok and core_key(record.changes) in cores and allows(self.part, record, platform)
        ]
        proposed: dict[object, list[Record]] = {}
        for record in records:
            if "proposals" in record.changes:
                key = (record.point.job, core_key(record.changes), record.library)
                proposed.setdefault(key, []).append(record)
        begun = [record for record in records if record.id in self.known and record.point.job in self.jobs]
        best = [record for group in proposed.values() for record in front(group, OBJECTIVES)]
        return [record.changes for record in (*begun, *best)]

    def search(self, count: int) -> None:
        """Searches with the job that has the most work, and measures the finds on the other jobs."""
        from dse.search.explore import Plan, explore  # Optuna takes a second to import

        before = set(self.known)
        explore(self.workspace, self.space, [self.part.kernel], Plan(count, OBJECTIVES))
        self.refresh()
        found = [record.changes for record in self.known.values() if record.id not in before]
        self.workspace.measure(chain.from_iterable(map(self.missing, found)))
        self.refresh()


def fill_store(workspace: Workspace, parts: Sequence[Part], budget: float | None) -> list[Survey]:
    """Measures `budget` new points. With None, it tops the store up to the default numbers."""
    surveys = [Survey(workspace, part) for part in parts]
    essentials = [[*survey.landmarks(), *survey.unfinished()] for survey in surveys]
    left = math.inf if budget is None else budget
    left -= _measure(workspace, surveys, essentials, left)
    sizes, seen = [len(s.points) for s in surveys], [s.count_known(s.points) for s in surveys]
    if budget is None:
        _search(surveys, map(sub, _shares(DEFAULT_POINTS, surveys, sizes), seen))
        _measure_forms(workspace, surveys, _default_forms, left)
        return surveys

    left -= _measure_forms(workspace, surveys, _default_forms, left if math.isinf(left) else left // 3)
    before = workspace.measured
    _search(surveys, _shares(left, surveys, list(map(sub, sizes, seen))))
    left -= workspace.measured - before
    left -= _measure_forms(workspace, surveys, _default_forms, left)
    _measure_forms(workspace, surveys, lambda _: [s.forms.usable(s.known) for s in surveys], left)
    return surveys


def _search(surveys: Sequence[Survey], counts: Iterable[int]) -> None:
    for survey, count in zip(surveys, counts, strict=True):
        if count > 0:
            survey.search(count)


def _default_forms(surveys: Sequence[Survey]) -> list[list[Point]]:
    rows = [survey.forms.promising(survey.known) for survey in surveys]
    quotas = _shares(DEFAULT_FORM_POINTS, surveys, list(map(len, rows)))
    return [row[:quota] for row, quota in zip(rows, quotas, strict=True)]


def _measure_forms(
    workspace: Workspace,
    surveys: Sequence[Survey],
    wanted: Callable[[Sequence[Survey]], list[list[Point]]],
    budget: float,
) -> int:
    """Returns the number of new points. Each value is tried once first, since it may not suit the kernel."""
    spent, tried = 0, set[Point]()
    while True:
        rows = wanted(surveys)
        probes = [survey.forms.probes(row) for survey, row in zip(surveys, rows, strict=True)]
        batch = rows if tried.issuperset(chain(*probes)) else probes
        if tried.issuperset(chain(*batch)):
            return spent
        tried.update(*batch)
        spent += _measure(
            workspace, surveys, [[form.changes for form in row] for row in batch], budget - spent
        )


def _measure(
    workspace: Workspace, surveys: Sequence[Survey], rows: Sequence[Sequence[Values]], budget: float
) -> int:
    """Each survey's row of variants, in turns and within the budget. Returns the number of points."""
    queues = [list(map(survey.missing, row)) for survey, row in zip(surveys, rows, strict=True)]
    points: dict[Point, None] = {}
    for missing in filter(None, chain.from_iterable(zip_longest(*queues))):
        if len(points.keys() | missing) <= budget:
            points |= dict.fromkeys(missing)
    if points:
        workspace.measure(points)
        for survey in surveys:
            survey.refresh()
    return len(points)


def _shares(points: float, surveys: Sequence[Survey], room: Sequence[int]) -> list[int]:
    """Deals out variants in turn, as long as the points last and each part has room."""
    shares = [0] * len(surveys)
    for _ in range(max(room)):
        for index, survey in enumerate(surveys):
            if shares[index] < room[index] and len(survey.jobs) <= points:
                shares[index] += 1
                points -= len(survey.jobs)
    return shares
