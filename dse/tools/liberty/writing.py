"""Writes cells as a plain Liberty file, in which neither Yosys nor ABC meets a construct that it misreads."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dse.tools.liberty.model import Cell, Edges, LibTable

UNITS = ("  delay_model : table_lookup;", '  time_unit : "1ns";', "  capacitive_load_unit (1, pf);")
# Timers insist on these. Without wires to model, no delay depends on them.
THRESHOLDS = tuple(
    f"  {point}_threshold_pct_{edge} : {percent};"
    for point, percent in {"input": 50, "output": 50, "slew_lower": 20, "slew_upper": 80}.items()
    for edge in Edges._fields
)
AXES = {
    "delay": ("input_net_transition", "total_output_net_capacitance"),
    "setup": ("constrained_pin_transition", "related_pin_transition"),
}


class _Template(NamedTuple):
    """ABC wants one for each shape of table."""

    kind: str
    rows: int
    columns: int

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.rows}x{self.columns}"

    def lines(self) -> Iterator[str]:
        yield f"  lu_table_template ({self.name}) {{"
        for axis, (variable, size) in enumerate(
            zip(AXES[self.kind], (self.rows, self.columns), strict=True), 1
        ):
            yield f"    variable_{axis} : {variable}; index_{axis} ({_row(range(size))});"
        yield "  }"


def as_liberty(cells: Iterable[Cell], *, timing: bool = False) -> str:
    """The cells' areas and functions, and with `timing` their capacitances, delays and setup times."""
    lines: list[str] = []
    templates: set[_Template] = set()
    for cell in cells:
        lines += [f'  cell ("{cell.name}") {{', f"    area : {cell.area:.9f};"]
        if cell.state:
            clocking = " ".join(f'{key} : "{value}";' for key, value in cell.clocking.items())
            lines.append(f"    ff ({', '.join(cell.state)}) {{ {clocking} }}")
        for pin in (*cell.inputs, *cell.outputs):
            role = f'output; function : "{cell.outputs[pin]}"' if pin in cell.outputs else "input"
            details = _pin_timing(cell, pin, templates) if timing else ()
            lines += [f'    pin ("{pin}") {{', f"      direction : {role};", *details, "    }"]
        lines.append("  }")
    header = [
        *(UNITS + THRESHOLDS if timing else ()),
        *(line for each in sorted(templates) for line in each.lines()),
    ]
    return "\n".join(["library (cells) {", *header, *lines, "}", ""])


def _pin_timing(cell: Cell, pin: str, templates: set[_Template]) -> Iterator[str]:
    rise, fall = cell.capacitance.get(pin, (0.0, 0.0))
    yield f"      capacitance : {max(rise, fall):g};"
    yield f"      rise_capacitance : {rise:g}; fall_capacitance : {fall:g};"
    edge = "falling" if cell.state and cell.stores_on_fall else "rising"
    for arc in cell.arcs:
        if arc.output == pin:
            kind = f"timing_type : {edge}_edge" if cell.state else f"timing_sense : {arc.sense}"
            yield f'      timing () {{ related_pin : "{arc.pin}"; {kind};'
            yield from _tables("cell_{}", "delay", arc.delay, templates)
            yield from _tables("{}_transition", "delay", arc.slew, templates)
            yield "      }"
    for setup in cell.setups:
        if setup.pin == pin:
            yield f'      timing () {{ related_pin : "{min(cell.clock_pins)}"; timing_type : setup_{edge};'
            yield from _tables("{}_constraint", "setup", setup.time, templates)
            yield "      }"


def _tables(
    heading: str, kind: str, tables: Edges[LibTable | None], templates: set[_Template]
) -> Iterator[str]:
    """Adds the templates that they need to `templates`."""
    for edge, table in zip(Edges._fields, tables, strict=True):
        if table:
            # ABC wants two entries on each axis.
            slews, loads = (axis if len(axis) > 1 else (0.0, 1.0) for axis in (table.slews, table.loads))
            templates.add(template := _Template(kind, len(slews), len(loads)))
            rows = ", ".join(_row(table.at(slew, load) for load in loads) for slew in slews)
            yield f"        {heading.format(edge)} ({template.name}) {{"
            yield f"          index_1 ({_row(slews)}); index_2 ({_row(loads)});"
            yield f"          values ({rows});"
            yield "        }"


def _row(values: Iterable[float]) -> str:
    return '"' + ", ".join(f"{value:.6g}" for value in values) + '"'
