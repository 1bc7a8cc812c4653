"""Knobs, and the rules that exclude some of their combinations."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from dse import names
from dse.catalog.expressions import Expression, features
from dse.catalog.reading import TomlTable

Value = str | int | bool
Values = Mapping[str, Value]

MAX_UNROLL = 1024
MAX_KNOBS = 64
_BOOLEANS = {"1": True, "yes": True, "on": True, "0": False, "no": False, "off": False}


def spell(value: object) -> str:
    """A value as it is typed on the command line."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def spell_all(values: Values) -> str:
    return " ".join(f"{name}={spell(value)}" for name, value in values.items())


@dataclass(frozen=True)
class Knob:
    name: str
    help: str
    values: tuple[Value, ...]
    when: Expression | None = None
    explored: bool = True  # otherwise it keeps its default until a setting names it
    for_clock: bool = False  # a unit's: its other values pay only where the clock period counts

    @property
    def default(self) -> Value:
        return self.values[0]

    @property
    def explored_values(self) -> tuple[Value, ...]:
        return self.values if self.explored else (self.default,)

    def applies(self, values: Values) -> bool:
        return self.when is None or bool(self.when(values))

    def find(self, spelling: object) -> Value | None:
        """The value meant, whatever its letter case or the order of its features."""
        if isinstance(self.default, bool):
            spelling = _BOOLEANS.get(str(spelling).lower(), spelling)
        elif re.fullmatch(r"[\d\s+-]*\d", str(spelling).strip()):  # `1-6` is not 16
            return next((value for value in self.values if str(value) == str(spelling).strip()), None)
        wanted = features(names.canonical(spelling))
        return next((value for value in self.values if features(names.canonical(value)) == wanted), None)

    def renamed(self, keys: Mapping[str, str]) -> "Knob":
        return replace(self, name=keys[self.name], when=self.when and self.when.renamed(keys))


@dataclass(frozen=True)
class Rule:
    require: Expression
    reason: str


def read_knobs(
    table: TomlTable, visible: Iterable[str] = (), constants: Values | None = None
) -> dict[str, Knob]:
    """The `[knobs.NAME]` tables. A `when` sees the names in `visible`, the constants and earlier knobs."""
    knobs: dict[str, Knob] = {}
    for name in table:
        entry = table.table(name)
        values = entry.items("values", object)
        if len(knobs) == MAX_KNOBS:
            raise table.error(name, f"there are more than the limit of {MAX_KNOBS} knobs; keep fewer")
        if not name.isidentifier():
            raise table.error(name, f"templates cannot name the knob {name!r}; use letters, digits and _")
        if not values or len(set(map(str, values))) < len(values) or not all(map(_is_plain, values)):
            raise entry.error("values", f"{name} needs a list of different words, whole numbers or booleans")
        if name == "unroll" and any(isinstance(value, int) and value > MAX_UNROLL for value in values):
            raise entry.error("values", f"unroll is limited to {MAX_UNROLL}; remove the larger values")
        when = entry.optional("when", str)
        knobs[name] = Knob(
            name,
            entry.get("help", str, ""),
            tuple(value for value in values if isinstance(value, Value)),
            Expression.parse(when, entry.place("when"), [*visible, *knobs], constants) if when else None,
            entry.get("explored", bool, True),
            entry.get("for_clock", bool, False),
        )
        entry.close()
    return knobs


def read_unit_conditions(
    table: TomlTable, visible: Iterable[str], constants: Values | None = None
) -> list[tuple[str, Expression]]:
    """The table `[units]`: each unit, and when its own knobs apply."""
    visible = list(visible)
    return [
        (unit, Expression.parse(table.get(unit, object), table.place(unit), visible, constants))
        for unit in table
    ]


def _is_plain(value: object) -> bool:
    # Values reach compiler flags, assembly and Verilog, so they are words and nothing more.
    return isinstance(value, int) or (isinstance(value, str) and bool(re.fullmatch(r"[\w.+-]+", value)))
