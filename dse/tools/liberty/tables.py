"""Reads the numbers and look-up tables of one `library` group into our fixed units."""

import math
import re
from itertools import pairwise

from dse.tools.liberty.model import Edges, LibTable
from dse.tools.liberty.syntax import LibGroup

PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
SLEW_AXES = ("input_net_transition", "input_transition_time", "constrained_pin_transition")
LOAD_AXIS, CLOCK_SLEW_AXIS = "total_output_net_capacitance", "related_pin_transition"


class Malformed(Exception):
    """Something in a library that cannot be read. Whoever catches it adds the place."""


def numbers(text: str) -> list[float]:
    try:
        found = list(map(float, text.replace(",", " ").split()))
    except ValueError as error:
        raise Malformed(f"{str(error).partition(': ')[2]} is not a number") from None
    if not all(map(math.isfinite, found)):
        raise Malformed("a number is not finite")
    return found


def number(group: LibGroup, key: str, default: float = 0.0) -> float:
    return (numbers(group.get(key)) or [default])[0]


class Tables:
    """Its attributes are the factors from the library's units to ours."""

    def __init__(self, library: LibGroup) -> None:
        self.ns = _unit(library, "time_unit", "1ns") / 1e-9
        self.pf = _unit(library, "capacitive_load_unit", "1pf") / 1e-12
        self.nw = _unit(library, "leakage_power_unit", "1nW") / 1e-9
        self.volts = _unit(library, "voltage_unit", "1V")
        self.pj = self.pf * self.volts**2
        self._templates = {
            (group.kind == "power_lut_template", group.name): group
            for group in library.members("lu_table_template", "power_lut_template")
        }

    def edges(self, group: LibGroup, rise: str, fall: str, factor: float) -> Edges[LibTable | None]:
        """The group's tables of these two kinds, where it has them."""
        found = {table.kind: self._table(table, factor) for table in group.members(rise, fall)}
        return Edges(found.get(rise), found.get(fall))

    def _table(self, table: LibGroup, factor: float) -> LibTable:
        """Of any further axis, such as a second output's load, the first entry counts."""
        values = numbers(table.get("values"))
        template = self._template(table) if len(values) > 1 else table
        slews, loads, slew_step, load_step = [0.0], [0.0], 0, 0
        step = 1  # between neighbours along an axis, in `values`
        for axis in (3, 2, 1):
            if variable := template.get(f"variable_{axis}"):
                index = numbers(table.get(f"index_{axis}") or template.get(f"index_{axis}"))
                if any(low >= high for low, high in pairwise(index)):
                    raise Malformed(f"index_{axis} of {table.kind} does not ascend")
                if variable in SLEW_AXES:
                    slews, slew_step = [entry * self.ns for entry in index], step
                elif variable in (LOAD_AXIS, CLOCK_SLEW_AXIS):
                    unit = self.pf if variable == LOAD_AXIS else self.ns
                    loads, load_step = [entry * unit for entry in index], step
                step *= len(index)
        if step != len(values) or not values:
            raise Malformed(f"{table.kind} has {len(values)} values, and its indices call for {step}")
        rows = (
            tuple(factor * values[row * slew_step + column * load_step] for column in range(len(loads)))
            for row in range(len(slews))
        )
        return LibTable(tuple(slews), tuple(loads), tuple(rows))

    def _template(self, table: LibGroup) -> LibGroup:
        is_power = table.kind.endswith("power")
        for kind in (is_power, not is_power):
            if template := self._templates.get((kind, table.name)):
                return template
        raise Malformed(f"{table.kind} uses the template {table.name!r}, which the library lacks")


def _unit(library: LibGroup, key: str, default: str) -> float:
    """In seconds, farads, watts or volts."""
    text = library.get(key, default)
    found = re.fullmatch(rf"(\d*\.?\d+)\.?[ ,]*([munpf]?){default[-1]}", text, re.IGNORECASE)
    if not found or not float(found[1]):
        raise Malformed(f"{key} is {text!r}, which is not a unit like {default}")
    return float(found[1]) * PREFIXES[found[2].lower()]
