"""A short search for one algorithm's fastest points: with no unit, with some, and with ratified ones only."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Value
from dse.catalog.platform import Platform
from dse.design.hardware import core_knobs
from dse.design.point import Point
from dse.design.sampling import Variants
from dse.design.settings import Settings
from dse.design.space import Space
from dse.measure.record import Record
from dse.store.proposals import KNOB

STEP = 3  # points that one algorithm asks for at a time
MOST_POINTS = 48  # that it asks for in all
CYCLES_PER_EFFORT, MOST_EFFORT = 200_000, 8


def is_base(record: Record) -> bool:
    return not record.units


def is_ratified(record: Record) -> bool:
    return {instruction["status"] for instruction in record.added_instructions} == {"ratified"}


def is_standard(record: Record) -> bool:
    return is_base(record) or is_ratified(record)


def effort(record: Record) -> int:
    """Roughly how long the point takes to measure, where one with a short job counts 1."""
    return min(1 + (record.cycles or 0) // CYCLES_PER_EFFORT, MOST_EFFORT)


def fastest(records: Iterable[Record], wanted: Callable[[Record], bool] = bool) -> Record | None:
    good = (record for record in records if record.ok and wanted(record))
    return min(good, key=lambda record: (record.cycles, record.area_ge, record.code_bytes), default=None)


class Climb:
    """Changes one knob at a time, from the fastest point so far.

    Its path does not depend on the store, unless the space is too large to list. Then it climbs
    within a sample that holds the `stored` points.

    The `allowed` points are those within the user's settings, and proposals start from them. The `rivals`
    are all points on the same core, and proposals are compared with them.
    """

    def __init__(
        self, kernel: Kernel, space: Space, platform: Platform, stored: Sequence[Record], *, skip_long: bool
    ) -> None:
        scope = space.scope(kernel)
        # Cycles compare only on one core, so each hardware knob keeps its first value.
        hardware = {name: values[:1] for name, values in scope.settings.items() if name not in kernel.knobs}
        hardware.pop(KNOB, None)
        own = {name: values for name, values in scope.settings.items() if name in kernel.knobs}
        job, core = scope.job.for_kernel(kernel), core_knobs(hardware)

        def points(settings: Settings) -> list[Point]:
            whole = Variants(kernel, platform, settings, job)
            if (found := whole.listed()) is None:
                inside = [record for record in stored if whole.holds(record.point)]
                centres = [best.point for kind in (bool, is_base) if (best := fastest(inside, kind))]
                found = whole.sample([record.point for record in inside], centres, seed=0)
            return [point for point in found if not (skip_long and point.is_long(kernel, platform))]

        self.kernel = kernel
        self.allowed = points(hardware | own)
        self.rivals = self.allowed if hardware | own == core else points(core)
        self.records: list[Record] = []  # of the points asked for so far; the caller adds them
        self._values = {point: self._knobs(point) for point in (*self.allowed, *self.rivals)}
        self._long = set() if skip_long else {p for p in self._values if p.is_long(kernel, platform)}

    @property
    def points(self) -> Iterable[Point]:
        """All that it could ask for."""
        return self._values

    def ask(self, budget: int) -> list[Point]:
        """The next few points, taken in turn for each goal. There are none once that effort is spent."""
        seen = {record.id for record in self.records}
        left = min(budget - sum(map(effort, self.records)), MOST_POINTS - len(seen))
        if left <= 0:
            return []
        unseen = [(point for point in self._steps(goal) if point.id not in seen) for goal in self._goals()]
        turns = filter(None, chain.from_iterable(zip_longest(*(islice(steps, STEP) for steps in unseen))))
        return list(dict.fromkeys(turns))[: min(STEP, left)]

    def _goals(self) -> list[list[Point]]:
        """The sets of points, in each of which the fastest is wanted."""

        def with_ise(points: list[Point], wanted: Callable[[Value], bool]) -> list[Point]:
            chosen = [point for point in points if wanted(self._values[point].get("ise", "base"))]
            return [point for point in chosen if point not in self._long] or chosen[:1]

        unratified = {
            record.knobs.get("ise") for record in self.records if record.ok and not is_ratified(record)
        }
        goals = [
            with_ise(self.allowed, lambda ise: ise == "base"),
            with_ise(self.allowed, lambda ise: ise != "base"),
            with_ise(self.rivals, lambda ise: ise == "base"),
            with_ise(self.rivals, lambda ise: ise != "base" and ise not in unratified),
        ]
        return [goal for goal in goals if goal]

    def _steps(self, goal: list[Point]) -> Iterator[Point]:
        """The goal's point nearest to the fastest so far, then the nearest with each value of each knob."""
        ids = {point.id for point in goal}
        best = fastest(self.records, lambda record: record.id in ids) or fastest(self.records)
        centre = self._knobs(best.point) if best else self._first_guess()

        def distance(point: Point) -> tuple[int, float]:
            """How many words differ from the centre's, and then how far the numbers do."""
            pairs = [
                (value, centre[name]) for name, value in self._values[point].items() if value != centre[name]
            ]
            numbers = [(int(a), int(b)) for a, b in pairs if _is_number(a) and _is_number(b)]
            return len(pairs) - len(numbers), sum(abs(a - b) / (1 + max(a, b)) for a, b in numbers)

        def lateness(move: tuple[str, Value]) -> tuple[bool, ...]:
            """A lower number seldom gains, so it comes last. `ise` gains most, and `opt` least."""
            name, value = move
            return _is_lower(value, centre[name]), name != "ise", name == "opt"

        ordered = sorted(goal, key=distance)
        yield ordered[0]
        if best is None:
            return
        moves = [(name, value) for name, knob in self.kernel.knobs.items() for value in knob.values]
        for name, value in sorted(moves, key=lateness):
            yield from islice((point for point in ordered if self._values[point][name] == value), 1)

    def _first_guess(self) -> dict[str, Value]:
        """Large numbers, as for unrolling, tend to be fast."""
        return {
            name: max(knob.values) if _is_number(knob.default) else knob.default
            for name, knob in self.kernel.knobs.items()
        }

    def _knobs(self, point: Point) -> dict[str, Value]:
        return {name: point.changes.get(name, knob.default) for name, knob in self.kernel.knobs.items()}


def _is_number(value: Value) -> bool:
    return type(value) is int


def _is_lower(value: Value, than: Value) -> bool:
    return _is_number(value) and _is_number(than) and int(value) < int(than)
