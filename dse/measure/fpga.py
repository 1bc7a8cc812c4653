"""FPGA resources of hardware. As for area, the core, the port and each unit are mapped apart and added up."""

from collections import Counter
from dataclasses import dataclass

from dse import names
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.measure.design import Design, files_of, naming_sources
from dse.render.port import PORT_MODULE
from dse.render.rtl import CORE_MODULE
from dse.tools.fpga import FAMILIES, map_cells


@dataclass(frozen=True)
class Utilization:
    family: str
    cells: dict[str, int]

    @property
    def resources(self) -> dict[str, int]:
        return FAMILIES[self.family].resources(self.cells)

    def count(self, name: str) -> int:
        """Of a resource, such as `luts`, or of one of the family's cells, such as `MUXF7`."""
        counts = self.resources | dict.fromkeys(FAMILIES[self.family].uses, 0) | self.cells
        return counts[names.choose(name, counts, "FPGA resource or cell")]


def map_unit(unit: Unit, hardware: Hardware, family: str) -> Utilization:
    """The unit on its own, with the groups and knob values that the hardware gives it."""
    family = known_family(family)
    with naming_sources(hardware):
        return Utilization(family, map_cells(files_of(unit, hardware), unit.module, family))


def map_hardware(hardware: Hardware, family: str, core_part: str = CORE_MODULE) -> Utilization:
    """`core_part` may name one of the core's modules, to count in place of the whole."""
    family, design = known_family(family), Design(hardware)
    cells = Counter(map_cells(design.core_files, core_part, family))
    for unit in hardware.units:
        cells.update(map_unit(unit, hardware, family).cells)
    if hardware.groups:
        cells.update(map_cells(design.port_files, PORT_MODULE, family, design.files_by_unit))
    return Utilization(family, dict(sorted(cells.items())))


def known_family(family: str) -> str:
    return names.choose(family, FAMILIES, "FPGA family")
