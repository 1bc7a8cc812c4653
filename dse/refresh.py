"""Measures stale records again, each as it was measured before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dse.design import variants
from dse.design.figures import FIGURES, on_request
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.settings import check_settings
from dse.errors import InputError
from dse.measure.evaluate import Evaluation
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.measure.request import Request
from dse.report import fronts
from dse.report.filtering import RecordFilter, select
from dse.workers.workspace import Workspace

CYCLE_MARGIN = 4  # a point that once needed a raised cycle limit gets this many times its old cycles


@dataclass(frozen=True)
class Refreshed:
    before: Record
    after: Record | None = None
    obstacle: str | None = None  # why it could not be measured


def outdated(
    workspace: Workspace, algorithms: Sequence[str], objectives: Sequence[str], everything: bool
) -> list[Record]:
    """The newest record of each point that has no current one; unless `everything`, only those on a front.

    The fronts are those that the store would have if nothing had gone stale, with and without the demand for
    constant time.
    """
    records = select(workspace, RecordFilter(algorithms, stale=True))
    by_age = sorted(records, key=lambda record: not record.stale)  # stable, so the newest still come last
    newest = list({(record.id, record.library): record for record in by_age}.values())
    if everything:
        return [record for record in newest if record.stale]
    on_a_front = {
        id(record)
        for group in fronts.groups(newest, objectives)
        for rivals in (group.records, [record for record in group.records if record.constant_time])
        for record in front(rivals, objectives)
    }
    return [record for record in newest if record.stale and id(record) in on_a_front]


def refresh(open_workspace: Callable[[], Workspace], records: Sequence[Record]) -> list[Refreshed]:
    """The user's folders are taken in turn, each in a new workspace, since two of them may clash."""
    by_folders: dict[tuple[str, ...], list[Record]] = {}
    for record in records:
        by_folders.setdefault(tuple(record.folders), []).append(record)
    outcomes = []
    for alike in by_folders.values():
        with open_workspace() as workspace:
            outcomes += _refresh_together(workspace, alike)
    return outcomes


def _refresh_together(workspace: Workspace, records: Sequence[Record]) -> list[Refreshed]:
    possible, hindered = [], []
    for record in records:
        try:
            possible.append((record, Evaluation(_request_like(record, workspace))))
        except InputError as error:
            hindered.append(Refreshed(record, obstacle=str(error)))
    measured = workspace.evaluate([evaluation for _, evaluation in possible], "refreshing")
    return [Refreshed(old, new) for (old, _), new in zip(possible, measured, strict=True)] + hindered


def _request_like(record: Record, workspace: Workspace) -> Request:
    if record.library != workspace.library:
        library = record.library.partition("@")[0]
        memories = "".join(record.library.partition(" with --memory-pj")[1:])
        raise InputError(
            f"it was measured in the cell library {library}{memories}; give that file with --liberty"
        )
    workspace.include_folders(record)
    if record.algorithm not in workspace.catalog.algorithms and record.folders:
        raise InputError(f"its folder {record.folders[-1]} is gone; give the new place with --include")
    request = workspace.request(record.point)
    _check_that_it_exists(record.point, request)
    limit = max(request.max_cycles, CYCLE_MARGIN * (record.cycles or 0))
    options = replace(
        request.options,
        exact=record.flat_area_ge is not None,
        requested=on_request(name for name in FIGURES if getattr(record, name) is not None),
        max_cycles=request.options.max_cycles or record.cycle_limit or limit,
    )
    return replace(request, options=options)


def _check_that_it_exists(point: Point, request: Request) -> None:
    kernel, platform = request.kernel, request.platform
    # A change that is no longer one, or that names no knob, would give this id to another point.
    settings = check_settings(
        {name: [value] for name, value in point.changes.items()}, [kernel], platform, "its knobs"
    )
    if (
        variants.one_point(kernel, platform, settings, JobChoice.of(point.job).for_kernel(kernel)).id
        != point.id
    ):
        raise InputError(f"{kernel.name} no longer has this point; `dse explore` measures those that it has")
