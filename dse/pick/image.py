"""A selection of hardware and points, and the one program image that serves all of its jobs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dse import names
from dse.catalog.knobs import Value, Values
from dse.design.hardware import Group, Hardware, groups_from_json
from dse.design.job import Job
from dse.design.point import ID_DIGITS, Point
from dse.errors import InputError
from dse.measure import program
from dse.measure.bench import WHOLE_JOB, Bench
from dse.measure.fingerprints import hardware_fingerprints
from dse.measure.program import Program, Sizes
from dse.measure.record import Record
from dse.pick.merging import ImageFile, merge
from dse.store.workspace import SHORTEST_ID, Workspace

DOCUMENT_KIND = "pick"


@dataclass(frozen=True)
class Selection:
    knobs: Values  # the hardware knobs that are not at their default; `groups` stands for `units`
    groups: frozenset[Group]
    points: tuple[Point, ...]  # one for each job, in order

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Selection":
        points = (Point(p["algorithm"], p["changes"], Job.from_json(p["job"])) for p in data["points"])
        return cls(data["knobs"], frozenset(groups_from_json(data["groups"])), tuple(points))

    @classmethod
    def of_records(cls, workspace: Workspace, records: Sequence[Record]) -> "Selection":
        """Points of one core, with just the units that they use."""
        knobs: dict[str, Value] = {}
        for record in records:
            knobs |= record.point.hardware_knobs(workspace.catalog.kernel(record.algorithm))
        knobs.pop("units", None)
        if proposals := {each.name for record in records for each in workspace.proposals.of(record.point)}:
            knobs["proposals"] = "+".join(sorted(proposals))
        groups = frozenset(group for record in records for group in groups_from_json(record.groups))
        return cls(knobs, groups, tuple(record.point for record in records))

    def to_json(self) -> dict[str, Any]:
        groups: dict[str, list[str]] = {}
        for unit, group in sorted(self.groups):
            groups.setdefault(unit, []).append(group)
        points = [
            {"algorithm": point.algorithm, "changes": dict(point.changes), "job": point.job.to_json()}
            for point in self.points
        ]
        return {"knobs": dict(self.knobs), "groups": groups, "points": points}

    def pick_id(self, *terms: object) -> str:
        """`terms` are whatever else a pick's figures depend on, so that one pick never replaces another."""
        return names.digest(self.to_json(), *terms)[:ID_DIGITS]

    def hardware(self, workspace: Workspace) -> Hardware:
        return hardware_of(workspace, self.knobs, self.groups)


def hardware_of(workspace: Workspace, knobs: Values, groups: Iterable[Group]) -> Hardware:
    """Its platform holds the proposals that the knobs name, with the encodings that they have together."""
    platform = workspace.platform_for(Point("", knobs, Job((), 0)))
    return Hardware(platform, knobs).with_groups(groups)


def stored_pick(workspace: Workspace, pick_id: str) -> dict[str, Any] | None:
    """What `dse pick` printed for the pick whose id starts so, with `stale`. Its folders join the catalog."""
    start = pick_id.strip().lower()
    picks = workspace.store.documents(DOCUMENT_KIND) if len(start) >= SHORTEST_ID else {}
    ids = [name for name in picks if name.startswith(start)]
    if not ids:
        return None
    ids += sorted({record.id for record in workspace.store.records_with_id(start)})
    if len(ids) > 1:
        raise InputError(f"{pick_id} starts the ids {', '.join(ids)}; give more digits")
    return {**picks[ids[0]], "stale": not _is_current(workspace, picks[ids[0]])}


def _is_current(workspace: Workspace, pick: dict[str, Any]) -> bool:
    """Its hardware may have units that no job uses, so the jobs' records alone do not tell."""
    for job in pick["jobs"]:
        current = workspace.records(job["algorithm"])
        if not any((r.id, r.fingerprints) == (job["id"], job["fingerprints"]) for r in current):
            return False
    for folder in pick["folders"]:
        with suppress(InputError):  # it has moved or is gone; the fingerprints say which
            workspace.catalog.include(Path(folder))
    try:
        return bool(
            fingerprints_of(Selection.from_json(pick["selection"]).hardware(workspace))
            == pick["fingerprints"]
        )
    except (InputError, KeyError):
        return False


def fingerprints_of(hardware: Hardware) -> dict[str, str]:
    return hardware_fingerprints(
        hardware.platform, hardware.core.name, [unit.name for unit in hardware.units]
    )


def load_selection(workspace: Workspace, selection_id: str) -> Selection:
    """The selection of a stored pick, or of a stored point."""
    if pick := stored_pick(workspace, selection_id):
        return Selection.from_json(pick["selection"])
    return Selection.of_records(workspace, [workspace.stored(selection_id)])


class Image:
    """The code of all jobs as one program, set-up included. Each stage runs when it is first needed."""

    def __init__(self, workspace: Workspace, selection: Selection) -> None:
        self.hardware = selection.hardware(workspace)
        self.benches = [Bench(workspace.request(point)) for point in selection.points]

    @property
    def files(self) -> list[ImageFile]:
        return self._merged[0]

    @property
    def assemblies(self) -> dict[str, str]:
        return {file.assembly_name: file.assembly for file in self.files}

    @property
    def functions(self) -> list[dict[str, str]]:
        """For each job, the symbol of every operation that it runs."""
        return [
            {op: renamed.get(symbol := bench.kernel.function(op), symbol) for op in bench.ops}
            for bench, renamed in zip(self.benches, self._merged[1], strict=True)
        ]

    @cached_property
    def program(self) -> Program:
        roots = list(dict.fromkeys(symbol for job in self.functions for symbol in job.values()))
        objects = program.assemble(self.assemblies, self.hardware)
        return program.link_program(objects, roots, {WHOLE_JOB: roots}, self.hardware)

    @property
    def sizes(self) -> Sizes:
        return self.program.sizes[WHOLE_JOB]

    @cached_property
    def _merged(self) -> tuple[list[ImageFile], Sequence[dict[str, str]]]:
        return merge([_files_of(bench) for bench in self.benches], [b.kernel.prefix for b in self.benches])


def _files_of(bench: Bench) -> list[ImageFile]:
    compiled = program.compile_sources(bench.sources, bench.forced_hardware)
    sources = {source.assembly_name: source for source in bench.sources}
    return [
        ImageFile(sources[name], text)
        if name in sources and compiled.get(name) == text
        else ImageFile.of_assembly(name, text)
        for name, text in bench.assemblies.items()
    ]
