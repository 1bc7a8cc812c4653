"""Everything that kernels run on: the cores, the units with their one instruction table, shared templates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from dse import paths
from dse.catalog.cores import Core, read_core
from dse.catalog.files import Files
from dse.catalog.instructions import Instruction, check_table
from dse.catalog.knobs import Knob
from dse.catalog.units import Unit, read_unit
from dse.errors import InputError

SHARED_FOLDERS = ("asm", "c", "rtl", "rtl/harness")
PROPOSAL_NAME = re.compile(r"x[0-9a-f]{8}")
PROPOSAL_KNOBS = {
    "latency": Knob("latency", "Cycles per instruction; two allow a faster clock", (1, 2), for_clock=True)
}


@dataclass(frozen=True)
class Platform:
    cores: dict[str, Core]
    units: dict[str, Unit]
    shared: Files

    def with_units(self, units: Iterable[Unit]) -> "Platform":
        merged = dict(self.units)
        for unit in units:
            if merged.setdefault(unit.name, unit).files != unit.files or unit.name == "core":
                raise InputError(f"{unit.folder}: the name {unit.name} is taken; rename the folder")
        if len(merged) > len(self.units):
            check_table(instruction for unit in merged.values() for instruction in unit.instructions)
        return replace(self, units=merged)

    @property
    def stateful_units(self) -> list[str]:
        return [unit.name for unit in self.units.values() if unit.stateful]

    def unit_knobs(self, units: Iterable[str]) -> dict[str, Knob]:
        """By their full names. A proposal has knobs even before its unit joins the platform."""
        return {f"{unit}.{name}": knob for unit in units for name, knob in self.knobs_of(unit).items()}

    def knobs_of(self, unit: str) -> dict[str, Knob]:
        if unit in self.units:
            return self.units[unit].knobs
        return PROPOSAL_KNOBS if PROPOSAL_NAME.fullmatch(unit) else {}

    def instructions(self, xlen: int) -> list[Instruction]:
        return [instruction for unit in self.units.values() for instruction in unit.instructions_at(xlen)]

    def decode(self, words: Iterable[int], xlen: int) -> dict[int, Instruction]:
        """Each word that is a unit's instruction; of a special case and its general form, the former."""
        by_opcode: dict[int, list[Instruction]] = {}
        for instruction in sorted(self.instructions(xlen), key=lambda row: -row.mask.bit_count()):
            by_opcode.setdefault(instruction.match & 0x7F, []).append(instruction)
        decoded = {}
        for word in set(words):
            if found := next((row for row in by_opcode.get(word & 0x7F, ()) if row.matches(word)), None):
                decoded[word] = found
        return decoded


@cache
def built_in_platform() -> Platform:
    templates = paths.data_folder("templates")
    shared = Files()
    for folder in SHARED_FOLDERS:
        shared |= Files.read(templates / folder, f"{folder}/")
    cores = [read_core(path.parent) for path in sorted(templates.glob("rtl/cores/*/core.toml"))]
    units = [
        read_unit(path.parent, built_in=True) for path in sorted(templates.glob("rtl/units/*/unit.toml"))
    ]
    return Platform({core.name: core for core in cores}, {}, shared).with_units(units)
