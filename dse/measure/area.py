"""Area and depth of hardware.

The core, each unit and the port of that very subset are synthesized apart and added up: flat synthesis moves
by as much as a small unit's whole area when anything in its input changes.
"""

from collections import Counter
from dataclasses import dataclass

from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.design.technology import GENERIC, Technology
from dse.measure.design import Design, files_of, naming_sources
from dse.render.port import PORT_MODULE
from dse.render.rtl import CORE_MODULE
from dse.tools.synthesis import Box, Synthesis


@dataclass(frozen=True)
class Area:
    area_ge: float
    ise_area_ge: float
    core_depth: int
    ise_depth: int
    library_area: float | None  # in the unit of the user's cell library
    cells: dict[str, int]


def measure_area(design: Design, technology: Technology = GENERIC) -> Area:
    parts = list(synthesize_parts(design, technology).values())
    bare = parts[0]
    if design.hardware.groups:
        bare = technology.synthesize(Design(design.hardware.without_units()).core_files, CORE_MODULE)
    total = sum(part.area for part in parts)
    return Area(
        area_ge=round(technology.gate_equivalents(total), 2),
        ise_area_ge=round(technology.gate_equivalents(total - bare.area), 2),
        core_depth=bare.depth,
        ise_depth=max((part.depth for part in parts[1:]), default=0),
        library_area=None if technology.is_generic else round(total, 4),
        cells=dict(sum((Counter(part.cells) for part in parts), Counter())),
    )


def synthesize_parts(design: Design, technology: Technology = GENERIC) -> dict[str, Synthesis]:
    """By module: the core, and then the port and each unit, if it has any."""
    hardware = design.hardware
    core = {CORE_MODULE: technology.synthesize(design.core_files, CORE_MODULE)}
    if not hardware.groups:
        return core
    units = {unit.module: synthesize_unit(unit, hardware, technology) for unit in hardware.units}
    boxes = {module: Box(design.files_by_unit[module], synthesis) for module, synthesis in units.items()}
    return {**core, PORT_MODULE: technology.synthesize(design.port_files, PORT_MODULE, boxes), **units}


def synthesize_unit(unit: Unit, hardware: Hardware, technology: Technology = GENERIC) -> Synthesis:
    """The unit on its own, with the groups and knob values that the hardware gives it."""
    with naming_sources(hardware):
        return technology.synthesize(files_of(unit, hardware), unit.module)


def flat_area_ge(design: Design, technology: Technology = GENERIC) -> float:
    return round(technology.gate_equivalents(technology.synthesize(design.files, design.top).area), 2)
