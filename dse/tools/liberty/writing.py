"""Writes cells as a plain Liberty file, in which neither Yosys nor ABC meets a construct that it misreads."""

from collections.abc import Iterable, Iterator

from dse.tools.liberty.model import Cell, Edges, Table

TIMING_HEADER = """\
  delay_model : table_lookup;
  time_unit : "1ns";
  capacitive_load_unit (1, pf);
  lu_table_template (delay) { variable_1 : input_net_transition; variable_2 : total_output_net_capacitance; }
  lu_table_template (setup) { variable_1 : constrained_pin_transition; variable_2 : related_pin_transition; }
"""


def as_liberty(cells: Iterable[Cell], *, timing: bool = False) -> str:
    """The cells' areas and functions, and with `timing` their capacitances, delays and setup times."""
    lines = ["library (cells) {", *([TIMING_HEADER] if timing else [])]
    for cell in cells:
        lines += [f'  cell ("{cell.name}") {{', f"    area : {cell.area:.9f};"]
        if cell.state:
            clocking = " ".join(f'{key} : "{value}";' for key, value in cell.clocking.items())
            lines.append(f"    ff ({', '.join(cell.state)}) {{ {clocking} }}")
        for pin in (*cell.inputs, *cell.outputs):
            role = f'output; function : "{cell.outputs[pin]}"' if pin in cell.outputs else "input"
            details = _pin_timing(cell, pin) if timing else ()
            lines += [f'    pin ("{pin}") {{', f"      direction : {role};", *details, "    }"]
        lines.append("  }")
    return "\n".join([*lines, "}", ""])


def _pin_timing(cell: Cell, pin: str) -> Iterator[str]:
    rise, fall = cell.capacitance.get(pin, (0.0, 0.0))
    yield f"      capacitance : {max(rise, fall):g};"
    yield f"      rise_capacitance : {rise:g}; fall_capacitance : {fall:g};"
    edge = "falling" if cell.state and cell.stores_on_fall else "rising"
    for arc in cell.arcs:
        if arc.output == pin:
            kind = f"timing_type : {edge}_edge" if cell.state else f"timing_sense : {arc.sense}"
            yield f'      timing () {{ related_pin : "{arc.pin}"; {kind};'
            yield from _tables("cell_{} (delay)", arc.delay)
            yield from _tables("{}_transition (delay)", arc.slew)
            yield "      }"
    for setup in cell.setups:
        if setup.pin == pin:
            yield f'      timing () {{ related_pin : "{min(cell.clock_pins)}"; timing_type : setup_{edge};'
            yield from _tables("{}_constraint (setup)", setup.time)
            yield "      }"


def _tables(heading: str, tables: Edges[Table | None]) -> Iterator[str]:
    for edge, table in zip(Edges._fields, tables, strict=True):
        if table:
            # ABC wants two entries on each axis.
            slews, loads = (axis if len(axis) > 1 else (0.0, 1.0) for axis in (table.slews, table.loads))
            rows = ", ".join(_row(table.at(slew, load) for load in loads) for slew in slews)
            yield f"        {heading.format(edge)} {{"
            yield f"          index_1 ({_row(slews)}); index_2 ({_row(loads)});"
            yield f"          values ({rows});"
            yield "        }"


def _row(values: Iterable[float]) -> str:
    return '"' + ", ".join(f"{value:.6g}" for value in values) + '"'
