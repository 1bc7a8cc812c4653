"""Renders the Verilog of cores and units."""

from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.render.engine import render

CORE_MODULE = "core"


def render_core(hardware: Hardware) -> str:
    core = hardware.core
    return render(core.verilog, core.files, {**hardware.core_values, "port": bool(hardware.groups)})


def render_unit(unit: Unit, hardware: Hardware) -> str:
    """A unit sees only its own knobs and groups, so nothing else changes its text or its cache keys."""
    rows = [row for row in hardware.decoded if row.unit == unit.name]
    variables = {
        **hardware.values_of(unit),
        "module": unit.module,
        "xlen": hardware.xlen,
        "groups": hardware.groups_of(unit),
        "instructions": [row.name for row in rows],
        "ops": [f"op_{row.identifier}" for row in rows],
    }
    return render(unit.verilog, unit.files, variables)
