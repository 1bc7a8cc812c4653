"""Renders the Verilog of cores and units."""

import json
from functools import lru_cache, partial

from dse.catalog.files import Files
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.render.engine import render
from dse.render.signals import Loans
from dse.render.user_verilog import gather

CORE_MODULE = "core"


def render_core(hardware: Hardware, loans: Loans | None) -> str:
    """The core with a unit port that lends these, or with no port at all."""
    assert hardware.core.verilog is not None
    variables = {
        **hardware.core_values,
        "port": loans is not None,
        "third_source": loans is not None and loans.third_source,
        "lends_multiplier": loans is not None and loans.multiplier,
    }
    return render(hardware.core.verilog, hardware.core.files, variables)


def render_unit(unit: Unit, hardware: Hardware) -> dict[str, str]:
    """Its files by path. It sees only its own knobs and groups, so nothing else changes its cache keys."""
    rows = [row for row in hardware.decoded if row.unit == unit.name]
    variables = {
        **hardware.values_of(unit),
        "module": unit.module,
        "xlen": hardware.xlen,
        "groups": hardware.groups_of(unit),
        "instructions": [row.name for row in rows],
        "ops": [f"op_{row.identifier}" for row in rows],
    }
    if unit.folder is None:
        return {f"{unit.module}.v": _joined(unit.files, tuple(unit.verilog), json.dumps(variables))}
    return gather(unit, partial(render, files=unit.files, variables=variables))


@lru_cache(maxsize=256)  # each point asks for its units several times, and some compute their S-boxes
def _joined(files: Files, names: tuple[str, ...], variables: str) -> str:
    return "".join(render(name, files, json.loads(variables)) for name in names)
