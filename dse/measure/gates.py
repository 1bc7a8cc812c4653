"""The netlists whose area is reported, joined into one circuit on which an RTL run's pins can be replayed."""

import json
from functools import lru_cache
from pathlib import Path

from dse.design.technology import Technology
from dse.errors import PointFailure
from dse.measure.area import synthesize_parts
from dse.measure.design import Design
from dse.render.port import PORT_MODULE, PortNeeds, joints
from dse.render.rtl import CORE_MODULE
from dse.render.signals import inputs, signals_at
from dse.tools.activity import Frame
from dse.tools.circuit import Circuit, CircuitBuilder
from dse.tools.liberty.model import Liberty

# As the harness's pins.h writes it.
FRAME = Frame(
    sizes={
        **dict.fromkeys(("dmem_rdata", "dmem_wdata"), 8),
        **dict.fromkeys(("imem_rdata", "imem_addr", "dmem_addr"), 4),
        **dict.fromkeys(("dmem_wstrb", "rst", "live", "trap", "imem_valid", "imem_ready"), 1),
        **dict.fromkeys(("dmem_valid", "dmem_writes", "dmem_ready"), 1),
    },
    conditions={
        **dict.fromkeys(("trap", "imem_valid", "dmem_valid"), "live"),
        "imem_addr": "imem_valid",
        "dmem_addr": "dmem_valid",
        "dmem_wstrb": "dmem_valid",
        "dmem_wdata": "dmem_writes",
    },
)


def system_circuit(design: Design, technology: Technology) -> Circuit:
    if (core := design.hardware.core).caches:
        raise PointFailure(
            f"the caches of {core.name} have no gates, so a run cannot be replayed for toggles or energy; "
            "measure those on a core without caches"
        )
    netlists = tuple((module, part.netlist) for module, part in synthesize_parts(design, technology).items())
    return _system(netlists, design.port_needs, technology.liberty)


@lru_cache(maxsize=4)
def _system(netlists: tuple[tuple[str, Path], ...], needs: PortNeeds, liberty: Liberty | None) -> Circuit:
    """The parts, joined as their RTL is."""
    modules = {module: json.loads(path.read_text()) for module, path in netlists}
    builder, joined = CircuitBuilder(modules, liberty), joints(needs)
    wires: dict[str, list[int]] = {}
    for module, connections in ((CORE_MODULE, joined.core), (PORT_MODULE, joined.port)):
        if module not in modules:
            continue
        for name, nets in builder.add(module).items():
            wire = wires.setdefault(connections[name], nets)
            if wire is nets:
                continue
            if name in modules[module]["inputs"]:
                builder.connect(wire, nets)
            else:
                builder.connect(nets, wire)
    recorded = [pin.name for pin in inputs(signals_at(needs.xlen).core) if pin.name != "clk"]
    return builder.finish(
        wires["clk"],
        {name: wires[name] for name in recorded},
        {name: wires[name] for name in FRAME.conditions},
    )
