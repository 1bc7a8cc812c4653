"""All variants that a workload allows for one algorithm, and which of them the store has measured."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain

from dse.catalog.knobs import Values
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.space import Scope, Space, read_space
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.picking.candidates import allows
from dse.picking.features import core_key
from dse.picking.unit_forms import OBJECTIVES, UnitForms
from dse.picking.workload import Algorithm
from dse.store.picks import Coverage
from dse.workers.workspace import Workspace

CYCLES_OF_A_POINT = 250_000  # a job this long takes about as long to simulate as its point takes to build


class VariantSpace:
    """A variant goes by its changed knobs here, or by its point for the call with the most work."""

    def __init__(self, workspace: Workspace, algorithm: Algorithm, *, sees_clock: bool) -> None:
        self.algorithm, self.calls = algorithm, algorithm.calls
        self._workspace, self._kernel = workspace, algorithm.kernel
        self._platform = platform = workspace.catalog.platform
        default = read_space("default", workspace.catalog).scope(self._kernel).settings
        unit_knobs = {name: row for name, row in default.items() if name.split(".")[0] in platform.units}
        scope = Scope({**unit_knobs, **algorithm.settings}, JobChoice.of(self.calls[0]))
        self._space = Space([self._kernel.name], scope, {})
        self.searched = self._space.points(self._kernel, platform)
        self.known: dict[str, Record] = {}
        self.refresh()
        proposed = [self._points_of(record.changes)[0] for record in self._best_with_proposals()]
        self.unit_forms = UnitForms(algorithm, platform, self.searched, proposed, sees_clock)

    def refresh(self) -> None:
        """Reads the store again."""
        self.known = self._workspace.known(self._kernel.name)

    @property
    def variants(self) -> list[Point]:
        """The variants that the search covers, and the same code on other forms of its units."""
        return [*self.searched, *self.unit_forms.usable(self.known)]

    @property
    def point_cost(self) -> int:
        """How many points of a short job take as long to measure as one of these.

        The first variant stands for all, so that the estimate stays the same while others are measured.
        """
        records = (self.known.get(point.id) for point in self._points_of(self.one_for_each_ise()[0]))
        cycles = sum(record.figure("cycles") for record in records if record and record.ok)
        return max(1, int(cycles / len(self.calls) / CYCLES_OF_A_POINT))

    def count_known(self, points: Iterable[Point]) -> int:
        return sum(point.id in self.known for point in points)

    def coverage(self) -> Coverage:
        variants = self.variants
        failures = [record for point in variants if (record := self._failure(point.changes))]
        return Coverage(
            algorithm=self._kernel.name,
            seen=self.count_known(variants),
            variants=len(variants),
            not_ok=len(failures),
            reason=failures[0].reason if failures else None,
        )

    def missing(self, variant: Values) -> list[Point]:
        """Returns the variant's points that are still to be measured. Once one has failed, none is."""
        if self._failure(variant):
            return []
        return [point for point in self._points_of(variant) if point.id not in self.known]

    def one_for_each_ise(self) -> list[Values]:
        """Returns a variant for each choice of instructions on each core."""
        first: dict[Hashable, Values] = {}
        for point in self._quickest_first():
            ise = point.ise(self.algorithm.kernel, self._platform)
            first.setdefault((core_key(point.changes), ise), point.changes)
        return list(first.values())

    def one_for_each_value(self) -> list[Values]:
        """Returns two variants for each value of each knob: one on the base ISA, and one with units."""
        first: dict[Hashable, Values] = {}
        for point in self._quickest_first():
            has_units = point.asks_for_units(self.algorithm.kernel, self._platform)
            for setting in point.shown_knobs(self._kernel, self._platform).items():
                first.setdefault((has_units, setting), point.changes)
        return list(first.values())

    def neighbours(self, variant: Values) -> list[Values]:
        """Returns the unmeasured variants that differ from this one in a single knob."""
        own = self._points_of(variant)[0].shown_knobs(self._kernel, self._platform)

        def is_neighbour(point: Point) -> bool:
            knobs = point.shown_knobs(self._kernel, self._platform)
            return sum(knobs[name] != own[name] for name in knobs.keys() & own.keys()) == 1

        return [p.changes for p in self._quickest_first() if is_neighbour(p) and self.missing(p.changes)]

    def unfinished(self) -> list[Values]:
        """Returns the variants that earlier commands measured, but perhaps not on all of these jobs.

        Those are the variants with a record for one of the jobs, and the best variants with proposals, on
        whichever job and cell library they were measured.
        """
        begun = [each for each in self._allowed() if each.id in self.known and each.point.job in self.calls]
        return [record.changes for record in (*begun, *self._best_with_proposals())]

    def search(self, count: int) -> None:
        """Searches for `count` variants with the heaviest call, and measures them on the other calls too."""
        from dse.search.explore import Plan, explore  # Optuna takes a second to import

        before = set(self.known)
        explore(self._workspace, self._space, [self._kernel], Plan(count, OBJECTIVES))
        self.refresh()
        found = [record.changes for record in self.known.values() if record.id not in before]
        self._workspace.measure(chain.from_iterable(map(self.missing, found)))
        self.refresh()

    def _allowed(self) -> list[Record]:
        """Returns the right records that the workload allows, on any job and cell library."""
        cores = {core_key(point.changes) for point in self.searched}
        return [
            record
            for record in self._workspace.records(self._kernel.name)
            if record.ok and core_key(record.changes) in cores
            if allows(self.algorithm, record, self._platform)
        ]

    def _best_with_proposals(self) -> list[Record]:
        rivals = defaultdict(list)
        for record in self._allowed():
            if "proposals" in record.changes:
                rivals[record.point.job, core_key(record.changes), record.library].append(record)
        return [record for records in rivals.values() for record in front(records, OBJECTIVES)]

    def _quickest_first(self) -> list[Point]:
        return sorted(self.searched, key=lambda point: point.is_long(self._kernel, self._platform))

    def _failure(self, variant: Values) -> Record | None:
        records = (self.known.get(point.id) for point in self._points_of(variant))
        return next((record for record in records if record and not record.ok), None)

    def _points_of(self, variant: Values) -> list[Point]:
        return [Point(self._kernel.name, variant, call) for call in self.calls]
