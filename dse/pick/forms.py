"""A form is a variant's code on other values of its units' knobs, such as a slower and smaller multiplier.

A search over all of them would spend its points on repeating the same code, so forms are measured for the
code that has proved itself.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.design import variants
from dse.design.point import Point
from dse.measure.evaluate import CONSTANT_TIME_MAX_CYCLES
from dse.measure.objectives import front
from dse.measure.record import Record
from dse.pick.candidates import core_key
from dse.pick.workload import Part

OBJECTIVES = ("cycles", "code_bytes", "static_bytes", "ise_area_ge")

Setting = tuple[str, Value]


class Forms:
    """Of one part, for the units' knobs that the workload leaves open, less the `searched` points."""

    def __init__(self, part: Part, platform: Platform, searched: Sequence[Point]) -> None:
        self._open = {
            f"{unit.name}.{name}": knob.values
            for unit in platform.units.values()
            for name, knob in unit.knobs.items()
            if f"{unit.name}.{name}" not in part.settings
        }
        self._searched, taken = searched, set(searched)
        self._of_code: dict[frozenset[Setting], list[Point]] = {}
        for point in variants.points(part.kernel, platform, {**self._open, **part.settings}, part.jobs[0]):
            if point not in taken:
                self._of_code.setdefault(self._code(point.changes), []).append(point)

    def usable(self, known: Mapping[str, Record]) -> list[Point]:
        """All but those with a value that does not suit the kernel, such as too narrow a field."""
        forms = list(chain.from_iterable(self._of_code.values()))
        proven = {self._code(point.changes) for point in self._searched if _is_ok(point, known)}
        right = {s for p in (*forms, *self._searched) if _is_ok(p, known) for s in self._settings(p)}
        failures = [
            self._settings(form) - right
            for form in forms
            if form.id in known and not known[form.id].ok and self._code(form.changes) in proven
        ]
        unsuited = {setting for suspects in failures if len(suspects) == 1 for setting in suspects}
        return [form for form in forms if not self._settings(form) & unsuited]

    def promising(self, known: Mapping[str, Record]) -> list[Point]:
        """The usable forms of the best code, the most promising first."""
        rivals: dict[object, list[Record]] = {}
        for point in self._searched:
            if _is_ok(point, known) and self._code(point.changes) in self._of_code:
                rivals.setdefault(self._league(known[point.id]), []).append(known[point.id])
        ranked = zip_longest(*(_ranked(front(row, OBJECTIVES)) for row in rivals.values()))
        codes = dict.fromkeys(self._code(record.changes) for record in chain(*ranked) if record)
        usable = set(self.usable(known))
        return [form for code in codes for form in self._of_code[code] if form in usable]

    def probes(self, forms: Iterable[Point]) -> list[Point]:
        """One of these forms for each value, with as few others as may be."""
        first: dict[Setting, Point] = {}
        for form in sorted(forms, key=lambda form: len(self._settings(form))):
            for setting in sorted(self._settings(form), key=str):
                first.setdefault(setting, form)
        return list(dict.fromkeys(first.values()))

    def _league(self, record: Record) -> object:
        """Code competes only with code on the same units with knobs, since those may yet shrink."""
        units = frozenset(record.units) & {name.partition(".")[0] for name in self._open}
        # A long job's verdict comes later, and must not change what the next pick measures.
        leaks = record.constant_time is False and record.figure("cycles") <= CONSTANT_TIME_MAX_CYCLES
        return core_key(record.changes), units, leaks

    def _code(self, changes: Values) -> frozenset[Setting]:
        return frozenset(setting for setting in changes.items() if setting[0] not in self._open)

    def _settings(self, point: Point) -> set[Setting]:
        return {setting for setting in point.changes.items() if setting[0] in self._open}


def _ranked(records: Sequence[Record]) -> list[Record]:
    """Of a front, fastest first: each hardware's fastest code, then its smallest, then the rest."""
    by_hardware: dict[str, list[Record]] = {}
    for record in records:
        by_hardware.setdefault(str(record.groups), []).append(record)
    rows = [
        [fastest, *sorted(rest, key=lambda r: r.figure("code_bytes") + r.figure("static_bytes"))]
        for fastest, *rest in by_hardware.values()
    ]
    return [record for record in chain(*zip_longest(*rows)) if record]


def _is_ok(point: Point, known: Mapping[str, Record]) -> bool:
    return point.id in known and known[point.id].ok
