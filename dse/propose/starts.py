"""Finds each algorithm's fastest points, to mine and to compare with."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Value
from dse.design import variants
from dse.design.hardware import core_knobs
from dse.design.point import Point
from dse.design.settings import Settings
from dse.design.space import Space
from dse.errors import InputError
from dse.measure.record import Record
from dse.store.proposals import KNOB
from dse.workers.workspace import Workspace

TOTAL_POINTS = 360  # that the search looks at, over all algorithms
POINTS_EACH = range(9, 49)
STEP = 3  # points that one algorithm asks for at a time


@dataclass(frozen=True)
class Standing:
    """An algorithm's fastest points without proposals."""

    algorithm: str
    starts: list[Record]  # within the user's settings: the fastest with no unit, and with some
    best_base: Record | None
    best_ratified: Record | None


def is_base(record: Record) -> bool:
    return not record.units


def is_ratified(record: Record) -> bool:
    return {instruction["status"] for instruction in record.added_instructions} == {"ratified"}


def fastest(records: Iterable[Record], wanted: Callable[[Record], bool] = bool) -> Record | None:
    good = (record for record in records if record.ok and wanted(record))
    return min(good, key=lambda record: (record.cycles, record.area_ge, record.code_bytes), default=None)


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
    """Searches first. An `unnamed` algorithm that the settings leave without points is passed over."""
    searches = [_Search(kernel, space, workspace, kernel.name in unnamed) for kernel in kernels]
    for each in searches:
        if not each.allowed and (each.kernel.name not in unnamed or not any(s.allowed for s in searches)):
            raise variants.no_point_error(
                each.kernel, workspace.catalog.platform, space.scope(each.kernel).settings
            )
    searches = [each for each in searches if each.allowed]
    budget = min(max(TOTAL_POINTS // len(searches), POINTS_EACH[0]), POINTS_EACH[-1])
    while asked := [point for each in searches for point in each.ask(budget)]:
        records = workspace.measure(asked, "finding the fastest points")
        for each in searches:
            each.records += [record for record in records if record.algorithm == each.kernel.name]
    return [each.standing(workspace) for each in searches]


def stored_standings(workspace: Workspace, space: Space, kernels: Sequence[Kernel]) -> list[Standing]:
    return [_Search(kernel, space, workspace, True).standing(workspace) for kernel in kernels]


class _Search:
    """Changes one knob at a time, from the fastest point so far. Its path does not depend on the store."""

    def __init__(self, kernel: Kernel, space: Space, workspace: Workspace, skip_long: bool) -> None:
        platform, scope = workspace.catalog.platform, space.scope(kernel)
        # Cycles compare only on one core, so each hardware knob keeps its first value.
        hardware = {name: values[:1] for name, values in scope.settings.items() if name not in kernel.knobs}
        hardware.pop(KNOB, None)
        own = {name: values for name, values in scope.settings.items() if name in kernel.knobs}
        job = scope.job.for_kernel(kernel)
        core = core_knobs(hardware)
        self.kernel = kernel

        def points(settings: Settings) -> list[Point]:
            found = variants.points(kernel, platform, settings, job)
            return [point for point in found if not (skip_long and point.is_long(kernel, platform))]

        self.allowed = points(hardware | own)
        self.rivals = self.allowed if hardware | own == core else points(core)
        self.values = {point: self._knobs(point) for point in (*self.allowed, *self.rivals)}
        self.long = {point for point in self.values if point.is_long(kernel, platform)}
        self.records: list[Record] = []

    def standing(self, workspace: Workspace) -> Standing:
        by_id = workspace.known(self.kernel.name)
        allowed, rivals = (
            [by_id[p.id] for p in points if p.id in by_id] for points in (self.allowed, self.rivals)
        )
        starts = (fastest(allowed, is_base), fastest(allowed, lambda record: not is_base(record)))
        found = [record for record in starts if record]
        return Standing(self.kernel.name, found, fastest(rivals, is_base), fastest(rivals, is_ratified))

    def ask(self, budget: int) -> list[Point]:
        def with_ise(points: list[Point], wanted: Callable[[Value], bool]) -> list[Point]:
            chosen = [point for point in points if wanted(self.values[point].get("ise", "base"))]
            return [point for point in chosen if point not in self.long] or chosen[:1]

        unratified = {
            record.knobs.get("ise") for record in self.records if record.ok and not is_ratified(record)
        }
        goals = [
            with_ise(self.allowed, lambda ise: ise == "base"),
            with_ise(self.allowed, lambda ise: ise != "base"),
            with_ise(self.rivals, lambda ise: ise == "base"),
            with_ise(self.rivals, lambda ise: ise != "base" and ise not in unratified),
        ]
        seen = {record.id for record in self.records}
        queues = [(point for point in self._steps(goal) if point.id not in seen) for goal in goals if goal]
        turns = filter(None, chain.from_iterable(zip_longest(*(islice(queue, STEP) for queue in queues))))
        return list(dict.fromkeys(turns))[: max(0, min(STEP, budget - len(seen)))]

    def _knobs(self, point: Point) -> dict[str, Value]:
        return {name: point.changes.get(name, knob.default) for name, knob in self.kernel.knobs.items()}

    def _steps(self, goal: list[Point]) -> Iterator[Point]:
        """The goal's points nearest to the fastest so far, for each value of each knob."""
        ids = {point.id for point in goal}
        best = fastest(self.records, lambda record: record.id in ids) or fastest(self.records)
        # Large numbers, as for unrolling, tend to be fast.
        guess = {
            name: max(knob.values) if _is_number(knob.default) else knob.default
            for name, knob in self.kernel.knobs.items()
        }
        centre = self._knobs(best.point) if best else guess

        def distance(point: Point) -> tuple[int, float]:
            pairs = [
                (value, centre[name]) for name, value in self.values[point].items() if value != centre[name]
            ]
            numbers = [(int(a), int(b)) for a, b in pairs if _is_number(a) and _is_number(b)]
            return len(pairs) - len(numbers), sum(abs(a - b) / (1 + max(a, b)) for a, b in numbers)

        ordered = sorted(goal, key=distance)
        yield ordered[0]
        if best is None:
            return
        moves = [(name, value) for name, knob in self.kernel.knobs.items() for value in knob.values]
        moves.sort(key=lambda move: (_is_lower(move[1], centre[move[0]]), move[0] != "ise", move[0] == "opt"))
        for name, value in moves:
            yield from islice((point for point in ordered if self.values[point][name] == value), 1)


def _is_number(value: Value) -> bool:
    return type(value) is int


def _is_lower(value: Value, than: Value) -> bool:
    return _is_number(value) and _is_number(than) and int(value) < int(than)
