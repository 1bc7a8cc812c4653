"""Our fastest point within the memory that a published implementation takes.

Every rival point is built, those that fit are simulated, and only the winners are measured in full. Each of
these steps runs for all contests at once, so that the workers stay busy.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.space import Scope, read_space
from dse.measure.record import Record
from dse.reproducing.comparison import Comparison
from dse.reproducing.papers import Paper
from dse.reproducing.tasks import CycleCounting, Sketch, Sketching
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


@dataclass(frozen=True)
class _Rules:
    """Which points may compete with one published implementation."""

    comparison: Comparison
    rivals: list[Point]  # the default space's points with its algorithm and job
    algorithm: str
    base_only: bool  # an implementation without units meets only points without
    limits: dict[str, float]

    @property
    def code_limit(self) -> dict[str, float]:
        return {name: limit for name, limit in self.limits.items() if name == "code_bytes"}

    def admitted(self, sketches: Mapping[Point, Sketch], limits: Mapping[str, float]) -> list[Point]:
        def fits(sketch: Sketch) -> bool:
            is_too_large = any(getattr(sketch, name) > limit for name, limit in limits.items())
            return not is_too_large and not (self.base_only and sketch.uses_units)

        return [point for point in self.rivals if point in sketches and fits(sketches[point])]

    def describe_rivals(self) -> str:
        kind = "the base points among the" if self.base_only else "all"
        return f"{kind} {len(self.rivals)} points of {self.algorithm} in the default space"


def contests(paper: Paper, comparisons: Sequence[Comparison], workspace: Workspace) -> list[Contest]:
    """One for each measured cell that has `best_within`."""
    all_rules = [
        _rules(paper, found, found.point, workspace)
        for found in comparisons
        if found.cell.best_within and found.point and found.measured is not None
    ]
    rivals = _Rivals(workspace, paper.name, (point for rules in all_rules for point in rules.rivals))
    rivals.simulate(
        point for rules in all_rules for point in rules.admitted(rivals.sketches, rules.code_limit)
    )
    winners = rivals.winners(
        [rules.admitted(rivals.sketches, rules.code_limit) for rules in all_rules]
        + [rules.admitted(rivals.sketches, rules.limits) for rules in all_rules]
    )
    within_code, within_all = winners[: len(all_rules)], winners[len(all_rules) :]
    return [
        Contest(rules.comparison, rules.limits, rules.describe_rivals(), *records)
        for rules, *records in zip(all_rules, within_code, within_all, strict=True)
    ]


def _rules(paper: Paper, comparison: Comparison, fixed: Point, workspace: Workspace) -> _Rules:
    published = {name: paper.cells[key].published for name, key in comparison.cell.best_within.items()}
    limits = {name: limit for name, limit in published.items() if isinstance(limit, int | float)}
    catalog = workspace.catalog
    space = read_space("default", catalog).overridden(Scope(job=JobChoice.of(fixed.job)))
    rivals = space.points(catalog.kernel(fixed.algorithm), catalog.platform)
    [record] = workspace.measure([fixed])
    return _Rules(comparison, rivals, fixed.algorithm, not record.units, limits)


class _Rivals:
    """The sizes and cycles of points. A point that fails, or passes the cycle limit, is left without."""

    def __init__(self, workspace: Workspace, paper: str, points: Iterable[Point]) -> None:
        self._workspace, self._paper = workspace, paper
        self.sketches: dict[Point, Sketch] = {}
        self._cycles: dict[Point, float] = {}
        distinct = dict.fromkeys(points)
        known = {name: workspace.known(name) for name in {point.algorithm for point in distinct}}
        for point in distinct:
            record = known[point.algorithm].get(point.id)
            if record and record.ok:
                sizes = int(record.figure("code_bytes")), int(record.figure("static_bytes"))
                self.sketches[point] = Sketch(*sizes, bool(record.units))
                self._cycles[point] = record.figure("cycles")
        unknown = [point for point in distinct if point not in self.sketches]
        tasks = [Sketching(workspace.request(point)) for point in unknown]
        for point, attempt in zip(unknown, workspace.remembered(tasks, f"{paper}: building"), strict=True):
            if attempt.value is not None:
                self.sketches[point] = attempt.value

    def simulate(self, points: Iterable[Point]) -> None:
        unknown = [point for point in dict.fromkeys(points) if point not in self._cycles]
        tasks = [CycleCounting(self._workspace.request(point)) for point in unknown]
        attempts = self._workspace.remembered(tasks, f"{self._paper}: simulating")
        for point, attempt in zip(unknown, attempts, strict=True):
            if attempt.value is not None:
                self._cycles[point] = attempt.value

    def winners(self, fields: Sequence[Sequence[Point]]) -> list[Record | None]:
        """For each list of points, the record of the fastest one that passes a full measurement."""
        records: dict[Point, Record] = {}

        def leader(points: Sequence[Point]) -> Point | None:
            left = (p for p in points if p in self._cycles and (p not in records or records[p].ok))
            return min(left, key=self._rank, default=None)

        while True:
            leaders = [leader(points) for points in fields]
            unmeasured = [point for point in leaders if point and point not in records]
            if not unmeasured:
                return [records[point] if point else None for point in leaders]
            measured = self._workspace.measure(unmeasured, f"{self._paper}: best points")
            records.update(zip(unmeasured, measured, strict=True))

    def _rank(self, point: Point) -> tuple[float, int, int]:
        return self._cycles[point], self.sketches[point].code_bytes, self.sketches[point].static_bytes
