"""Our fastest point within the memory that a published implementation takes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from dse.build.point_build import WHOLE_JOB
from dse.catalog.cores import DEFAULT_CORE
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.space import Scope, read_space
from dse.errors import PointFailure
from dse.measure.bench import Bench
from dse.measure.fingerprints import fingerprints
from dse.measure.record import Record
from dse.reproduce.comparison import Comparison
from dse.reproduce.papers import Paper
from dse.workers.progress import progress
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Contest:
    """A published implementation against the default space."""

    comparison: Comparison
    limits: dict[str, float]
    chosen_from: str
    within_code: Record | None
    within_all: Record | None  # within the static memory too

    def is_matched_by(self, record: Record | None) -> bool:
        published = self.comparison.published
        return (
            record is not None and isinstance(published, int | float) and record.figure("cycles") <= published
        )


@dataclass
class Sketch:
    """What a point's build tells, and one checked run if that could matter. It needs no synthesis."""

    code_bytes: int
    static_bytes: int
    is_base: bool
    cycles: int | None = None


def contests(paper: Paper, comparisons: Sequence[Comparison], workspace: Workspace) -> list[Contest]:
    """One for each cell with `best_within`. An implementation without units meets only points without."""
    found = []
    for comparison in comparisons:
        if not (comparison.cell.best_within and comparison.point and comparison.measured is not None):
            continue
        published = {name: paper.cells[key].published for name, key in comparison.cell.best_within.items()}
        limits = {name: limit for name, limit in published.items() if isinstance(limit, int | float)}
        [fixed] = workspace.measure([comparison.point])
        rivals = _Rivals(comparison.point, workspace, base_only=not fixed.units)
        code = {name: limit for name, limit in limits.items() if name == "code_bytes"}
        found.append(Contest(comparison, limits, str(rivals), rivals.fastest(code), rivals.fastest(limits)))
    return found


class _Rivals:
    """The default space's points with a fixed point's algorithm and job. The store keeps their sketches."""

    def __init__(self, fixed: Point, workspace: Workspace, *, base_only: bool) -> None:
        self._workspace, self._algorithm, self._base_only = workspace, fixed.algorithm, base_only
        kernel, platform = workspace.catalog.kernel(fixed.algorithm), workspace.catalog.platform
        job = Scope(job=JobChoice.of(fixed.job))
        self._points = read_space("default", workspace.catalog).overridden(job).points(kernel, platform)
        self._fingerprints = fingerprints(
            kernel, platform, workspace.options.toolchain, DEFAULT_CORE, list(platform.units)
        )
        kept: dict[str, Any] = workspace.store.document("sketches", fixed.algorithm) or {}
        current = kept["sketches"] if kept.get("fingerprints") == self._fingerprints else {}
        self._sketches = {point_id: Sketch(**sketch) for point_id, sketch in current.items()}
        for record in workspace.known(fixed.algorithm).values():
            if record.ok:
                sizes = int(record.figure("code_bytes")), int(record.figure("static_bytes"))
                self._sketches[record.id] = Sketch(*sizes, not record.units, record.cycles)

    def __str__(self) -> str:
        kind = "the base points among the" if self._base_only else "all"
        return f"{kind} {len(self._points)} points of {self._algorithm} in the default space"

    def fastest(self, limits: dict[str, float]) -> Record | None:
        """Only the winner is measured in full."""
        ranks = {}
        quiet = self._workspace.quiet or all(point.id in self._sketches for point in self._points)
        try:
            with progress(f"best {self._algorithm}", len(self._points), quiet=quiet) as advance:
                for point in self._points:
                    if sketch := self._timed_if_within(point, limits):
                        ranks[point] = (sketch.cycles, sketch.code_bytes, sketch.static_bytes)
                    advance(point.id)
        finally:
            sketches = {point_id: asdict(sketch) for point_id, sketch in self._sketches.items()}
            document = {"fingerprints": self._fingerprints, "sketches": sketches}
            self._workspace.store.put_document("sketches", self._algorithm, document)
        records = (self._workspace.measure([point])[0] for point in sorted(ranks, key=ranks.__getitem__))
        return next((record for record in records if record.ok), None)

    def _timed_if_within(self, point: Point, limits: dict[str, float]) -> Sketch | None:
        try:
            if point.id not in self._sketches:
                bench = Bench(self._workspace.request(point))
                sizes = bench.program.sizes[WHOLE_JOB]
                self._sketches[point.id] = Sketch(sizes.code, sizes.static, not bench.design.hardware.groups)
            sketch = self._sketches[point.id]
            too_large = any(getattr(sketch, name) > limit for name, limit in limits.items())
            if too_large or (self._base_only and not sketch.is_base):
                return None
            if sketch.cycles is None:
                calls = Bench(self._workspace.request(point)).timed_run().calls
                sketch.cycles = sum(call.reply.cycles for call in calls if call.timed)
        except PointFailure:
            return None  # a point that fails, or passes the cycle limit, is no rival
        return sketch
