"""The Verilog of one hardware configuration, with its units checked and wired."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.errors import PointFailure
from dse.render import port, rtl
from dse.render.port import PORT_MODULE, SYSTEM_MODULE, PortNeeds
from dse.render.rtl import CORE_MODULE
from dse.render.wiring import WiredUnit, wire_unit
from dse.tools.verilog_ports import DeclaredPort, generated_ports, users_ports


class Design:
    """Each group of files is a mapping from file name to text."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware

    @property
    def top(self) -> str:
        return SYSTEM_MODULE if self.hardware.groups else CORE_MODULE

    @cached_property
    def core_files(self) -> dict[str, str]:
        return {f"{CORE_MODULE}.v": rtl.render_core(self.hardware)}

    @cached_property
    def unit_files(self) -> dict[str, str]:
        return {unit_file(unit): rtl.render_unit(unit, self.hardware) for unit in self.hardware.units}

    @cached_property
    def wired_units(self) -> list[WiredUnit]:
        return [wire_unit(unit, self._ports_of(unit), self.hardware) for unit in self.hardware.units]

    @property
    def port_needs(self) -> PortNeeds:
        return PortNeeds.of(self.wired_units, self.hardware.xlen)

    @cached_property
    def port_files(self) -> dict[str, str]:
        return {f"{PORT_MODULE}.v": port.render_port(self.wired_units, self.hardware)}

    @property
    def files(self) -> dict[str, str]:
        """Everything under `top`."""
        if not self.hardware.groups:
            return self.core_files
        system = {f"{SYSTEM_MODULE}.v": port.render_system(self.wired_units, self.hardware)}
        return self.core_files | self.unit_files | self.port_files | system

    def _ports_of(self, unit: Unit) -> list[DeclaredPort]:
        text = self.unit_files[unit_file(unit)]
        if unit.folder is None:
            return generated_ports(text, unit.module)
        with naming_sources(self.hardware):
            return users_ports(unit_file(unit), text, unit.module)


def unit_file(unit: Unit) -> str:
    return f"{unit.module}.v"


@contextmanager
def naming_sources(hardware: Hardware) -> Iterator[None]:
    """Tools see copies of the units' Verilog; their messages should name the user's own file."""
    try:
        yield
    except PointFailure as error:
        message = str(error)
        for unit in hardware.units:
            origin = unit.files.origin(unit.verilog)
            shown = f"{origin} (rendered)" if origin.endswith(".j2") else origin
            message = message.replace(f"{unit_file(unit)}:", f"{shown}:")
        raise PointFailure(message) from None
