"""Stored picks and points as selections, and the hardware and image that a selection stands for today."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from dse.build.image import Image
from dse.catalog.knobs import Value, Values
from dse.design.hardware import Group, Hardware, groups_from_json
from dse.design.job import Job
from dse.design.point import Point
from dse.design.selection import Selection
from dse.errors import InputError
from dse.measure.fingerprints import hardware_fingerprints
from dse.measure.record import Record
from dse.store.picks import Pick
from dse.workers.workspace import SHORTEST_ID, Workspace

DOCUMENT_KIND = "pick"


def selection_of(workspace: Workspace, records: Sequence[Record]) -> Selection:
    """Selects points of one core, with just the units that they use."""
    knobs: dict[str, Value] = {}
    for record in records:
        knobs |= record.point.hardware_knobs(workspace.catalog.kernel(record.algorithm))
    knobs.pop("units", None)
    if proposals := {each.name for record in records for each in workspace.proposals.of(record.point)}:
        knobs["proposals"] = "+".join(sorted(proposals))
    groups = frozenset(group for record in records for group in groups_from_json(record.groups))
    return Selection(knobs, groups, tuple(record.point for record in records))


def hardware_of(workspace: Workspace, knobs: Values, groups: Iterable[Group]) -> Hardware:
    """Its platform holds the proposals that the knobs name, with the encodings that they have together."""
    platform = workspace.platform_for(Point("", knobs, Job((), 0)))
    return Hardware(platform, knobs).with_groups(groups)


def hardware_of_pick(workspace: Workspace, pick: Pick) -> Hardware:
    """Whether or not its code has changed since. The folders of its units join the catalog."""
    for record in pick.records:
        workspace.include_folders(record)
    for folder in filter(Path.is_dir, map(Path, pick.folders)):
        workspace.catalog.include(folder)
    return hardware_of(workspace, pick.selection.knobs, pick.selection.groups)


def image_of(workspace: Workspace, selection: Selection) -> Image:
    builds = [workspace.request(point).build() for point in selection.points]
    return Image(hardware_of(workspace, selection.knobs, selection.groups), builds)


def keep_pick(workspace: Workspace, pick: Pick) -> None:
    document = pick.to_document()
    if workspace.store.document(DOCUMENT_KIND, pick.id) != document:
        workspace.store.put_document(DOCUMENT_KIND, pick.id, document)


def stored_pick(workspace: Workspace, pick_id: str) -> Pick | None:
    """Returns the pick whose id starts so, if there is one."""
    start = pick_id.strip().lower()
    picks = workspace.store.documents(DOCUMENT_KIND) if len(start) >= SHORTEST_ID else {}
    ids = [name for name in picks if name.startswith(start)]
    if not ids:
        return None
    ids += sorted({record.id for record in workspace.store.records_with_id(start)})
    if len(ids) > 1:
        raise InputError(f"{pick_id} starts the ids {', '.join(ids)}; give more digits")
    return Pick.from_json(picks[ids[0]])


def is_current(workspace: Workspace, pick: Pick) -> bool:
    """Whether the pick was measured with today's templates and tools. Its folders join the catalog."""
    for record in pick.records:
        current = workspace.records(record.algorithm)
        if not any((r.id, r.fingerprints) == (record.id, record.fingerprints) for r in current):
            return False
    # The hardware may have units that no job uses, so the jobs' records alone do not tell.
    for folder in pick.folders:
        with suppress(InputError):  # it has moved or is gone; the fingerprints say which
            workspace.catalog.include(Path(folder))
    try:
        hardware = hardware_of(workspace, pick.selection.knobs, pick.selection.groups)
        return fingerprints_of(workspace, hardware) == pick.fingerprints
    except (InputError, KeyError):
        return False


def fingerprints_of(workspace: Workspace, hardware: Hardware) -> dict[str, str]:
    return hardware_fingerprints(hardware, workspace.options.toolchain)
