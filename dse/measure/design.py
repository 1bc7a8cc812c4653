"""The Verilog of one hardware configuration, with its units checked and wired."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from dse.catalog.files import TEMPLATE
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.design.port_limits import refusal
from dse.errors import PointFailure
from dse.measure.core_verilog import files_of_core, with_real_paths
from dse.render import port, rtl
from dse.render.port import PORT_MODULE, SYSTEM_MODULE, PortNeeds
from dse.render.rtl import CORE_MODULE
from dse.render.user_verilog import copy_of, refuse_clashing_modules
from dse.render.wiring import WiredUnit, wire_unit
from dse.tools.verilog_files import NAMED_FILES
from dse.tools.verilog_ports import generated_ports, users_ports


class Design:
    """Each group of files maps paths to texts, as tools/verilog_files.py describes."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware

    @property
    def top(self) -> str:
        return SYSTEM_MODULE if self.hardware.groups else CORE_MODULE

    @cached_property
    def core_files(self) -> dict[str, str]:
        return files_of_core(self.hardware, self.port_needs.loans if self.hardware.groups else None)

    @cached_property
    def files_by_unit(self) -> dict[str, dict[str, str]]:
        """By the name of each unit's top module."""
        files = {unit.module: files_of(unit, self.hardware) for unit in self.hardware.units}
        refuse_clashing_modules(
            {unit.module: files[unit.module] for unit in self.hardware.units if unit.folder}
        )
        return files

    @property
    def unit_files(self) -> dict[str, str]:
        return {name: text for files in self.files_by_unit.values() for name, text in files.items()}

    @cached_property
    def wired_units(self) -> list[WiredUnit]:
        if reason := refusal(self.hardware):
            raise PointFailure(reason)
        wired = []
        for unit in self.hardware.units:
            read_ports = generated_ports if unit.folder is None else users_ports
            with naming_sources(self.hardware):
                ports = read_ports(self.files_by_unit[unit.module], unit.module)
                wired.append(wire_unit(unit, ports, self.hardware))
        return wired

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


def files_of(unit: Unit, hardware: Hardware) -> dict[str, str]:
    """The unit's Verilog on this hardware. The tools read a user's once, to show that this is all of it."""
    files = rtl.render_unit(unit, hardware)
    if unit.folder is not None:
        with naming_sources(hardware):
            users_ports(files, unit.module)
    return files


@contextmanager
def naming_sources(hardware: Hardware) -> Iterator[None]:
    """Tools see copies of the units' Verilog; their messages should name the user's own files."""
    try:
        yield
    except PointFailure as error:
        originals = {copy: name for unit in hardware.units for copy, name in _originals(unit).items()}
        copies = rf"(?<![\w/])(?:\./)?((?:{NAMED_FILES}|unit_)[^\s:'\"`]*\w)"
        message = with_real_paths(str(error), hardware.core)
        error.args = (re.sub(copies, lambda found: originals.get(found[1], found[0]), message),)
        raise


def _originals(unit: Unit) -> dict[str, str]:
    """How to name the file that each of the unit's copies came from."""

    def shown(name: str) -> str:
        origin = unit.files.origin(name)
        return f"{origin} (rendered)" if name.endswith(TEMPLATE) else origin

    top = shown(unit.verilog[0]) if len(unit.verilog) == 1 else unit.files.origin("unit.toml")
    copies = {copy_of(name, unit): shown(name) for name in unit.files.texts}
    return {**copies, f"{unit.module}.v": top, f"{unit.module}.sv": top}
