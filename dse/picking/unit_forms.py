"""The same code on other forms of its units, such as a slower and smaller multiplier.

A form of a unit is one choice of the unit's knobs. A search that treated those like a kernel's knobs would
spend its points on repeating the same code. So the search leaves them at their defaults, and the other forms
are measured afterwards, for the code that has proved itself.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.design import variants
from dse.design.hardware import proposed_units
from dse.design.point import Point
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.picking.features import core_key
from dse.picking.workload import Algorithm

OBJECTIVES = ("cycles", "code_bytes", "static_bytes", "ise_area_ge")

T = TypeVar("T")
Setting = tuple[str, Value]
Code = frozenset[Setting]  # the knobs of a point without those of its units
Known = Mapping[str, Record]


class UnitForms:
    """One algorithm's points with other values of the units' knobs that the workload leaves open."""

    def __init__(
        self,
        algorithm: Algorithm,
        platform: Platform,
        searched: Sequence[Point],
        proposed: Sequence[Point],
        sees_clock: bool,
    ) -> None:
        """`searched` are the points that the search covers, and `proposed` the best ones with proposals.

        Both are left out here. The forms that only buy a faster clock count if the workload `sees_clock`.
        """
        kernel, proposed = algorithm.kernel, proposed if sees_clock else []
        units = [*platform.units, *(name for point in proposed for name in proposed_units(point.changes))]
        self._open_knobs = {
            name: knob.values
            for name, knob in platform.unit_knobs(units).items()
            if name not in algorithm.settings and knob.explored and (sees_clock or not knob.for_clock)
        }
        self._searched = [*searched, *proposed]
        self._points_of: dict[Code, list[Point]] = {}
        seen, codes = set(self._searched), [point.shown_knobs(kernel, platform) for point in proposed]
        for fixed in ({}, *({name: [value] for name, value in code.items()} for code in codes)):
            settings = {**algorithm.settings, **fixed, **self._open_knobs}
            for point in variants.points(kernel, platform, settings, algorithm.calls[0]):
                if point not in seen:
                    seen.add(point)
                    self._points_of.setdefault(self.code(point.changes), []).append(point)

    def usable(self, known: Known) -> list[Point]:
        """Returns all points but those with a value that has proved unsuitable, such as too narrow a field.

        A value is to blame when code that is right elsewhere fails, and all of the point's other values
        have been right before.
        """
        points = list(chain.from_iterable(self._points_of.values()))
        right_code = {self.code(point.changes) for point in self._searched if _is_right(point, known)}
        right_points = [point for point in (*points, *self._searched) if _is_right(point, known)]
        right_settings = {setting for point in right_points for setting in self._settings(point)}
        unsuitable: set[Setting] = set()
        for point in points:
            has_failed = point.id in known and not known[point.id].ok
            suspects = self._settings(point) - right_settings
            if has_failed and self.code(point.changes) in right_code and len(suspects) == 1:
                unsuitable |= suspects
        return [point for point in points if not self._settings(point) & unsuitable]

    def promising(self, known: Known) -> list[Point]:
        """Returns the usable points of the code that is on a front, the most promising first."""
        rivals = defaultdict(list)
        for point in self._searched:
            if _is_right(point, known) and self.code(point.changes) in self._points_of:
                rivals[self._comparison_key(known[point.id])].append(known[point.id])
        best = in_turns(_by_promise(front(records, OBJECTIVES)) for records in rivals.values())
        codes = dict.fromkeys(self.code(record.changes) for record in best)
        usable = set(self.usable(known))
        return [point for code in codes for point in self._points_of[code] if point in usable]

    def one_for_each_value(self, points: Iterable[Point]) -> list[Point]:
        """Returns a point for each knob value among these, with as few other changes as there can be."""
        first: dict[Setting, Point] = {}
        for point in sorted(points, key=lambda point: len(self._settings(point))):
            for setting in sorted(self._settings(point), key=str):
                first.setdefault(setting, point)
        return list(dict.fromkeys(first.values()))

    def code(self, changes: Values) -> Code:
        return frozenset(setting for setting in changes.items() if setting[0] not in self._open_knobs)

    def _settings(self, point: Point) -> set[Setting]:
        return {setting for setting in point.changes.items() if setting[0] in self._open_knobs}

    def _comparison_key(self, record: Record) -> Hashable:
        """Code is compared only with code on the same units with knobs, since those units may yet shrink."""
        units = frozenset(record.units) & {name.partition(".")[0] for name in self._open_knobs}
        leaks = record.constant_time is False
        return core_key(record.changes), units, leaks


def in_turns(rows: Iterable[Iterable[T]]) -> list[T]:
    """Returns the first item of each row, then the second of each, and so on."""
    return [item for items in zip_longest(*rows) for item in items if item is not None]


def _by_promise(fastest_first: Sequence[Record]) -> list[Record]:
    """Orders a front: the fastest code on each hardware, then the smallest on each, then the rest."""
    by_hardware = defaultdict(list)
    for record in fastest_first:
        by_hardware[str(record.groups)].append(record)
    return in_turns([fastest, *sorted(rest, key=_size)] for fastest, *rest in by_hardware.values())


def _size(record: Record) -> float:
    return record.figure("code_bytes") + record.figure("static_bytes")


def _is_right(point: Point, known: Known) -> bool:
    return point.id in known and known[point.id].ok
