"""Everything that kernels run on: the cores, the units with their one instruction table, shared templates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from dse import names, paths
from dse.catalog.cores import MANIFEST, Core, read_core
from dse.catalog.files import Files
from dse.catalog.instructions import Instruction, check_table
from dse.catalog.knobs import Knob
from dse.catalog.reencoding import reencode
from dse.catalog.units import Unit, read_unit
from dse.errors import InputError

SHARED_FOLDERS = ("asm", "c", "rtl", "rtl/harness", "rtl/wrapper", "rtl/adapters")
PROPOSAL_NAME = re.compile(r"x[0-9a-f]{8}")
PROPOSAL_KNOBS = {
    "latency": Knob("latency", "Cycles per instruction; two allow a faster clock", (1, 2), for_clock=True)
}


@dataclass(frozen=True)
class Platform:
    cores: dict[str, Core]
    units: dict[str, Unit]
    shared: Files
    # For a port with a single opcode: that opcode, and the platform with the declared encodings.
    reencoded: "tuple[int, Platform] | None" = field(default=None, repr=False)

    @property
    def as_declared(self) -> "Platform":
        return self.reencoded[1] if self.reencoded else self

    def as_encoded_for(self, core: Core) -> "Platform":
        """The same platform, with the instruction table that holds on this core."""
        if (opcode := core.port.only_opcode) is None:
            return self.as_declared
        if self.reencoded and self.reencoded[0] == opcode:
            return self
        declared = self.as_declared
        if opcode not in declared._by_opcode:
            declared._by_opcode[opcode] = declared._for_opcode(opcode)
        return declared._by_opcode[opcode]

    def with_cores(self, cores: Iterable[Core]) -> "Platform":
        merged = dict(self.cores)
        for core in cores:
            taken = names.find(core.name, [*merged, *self.units])
            if taken and (taken not in merged or merged[taken].files != core.files):
                raise InputError(f"{core.folder}: the name {taken} is taken; rename the folder")
            merged.setdefault(taken or core.name, core)
        return replace(self.as_declared, cores=merged)

    def with_units(self, units: Iterable[Unit]) -> "Platform":
        merged = dict(self.as_declared.units)
        for unit in units:
            if merged.setdefault(unit.name, unit).files != unit.files or unit.name == "core":
                raise InputError(f"{unit.folder}: the name {unit.name} is taken; rename the folder")
        if len(merged) > len(self.units):
            check_table(instruction for unit in merged.values() for instruction in unit.instructions)
        return replace(self.as_declared, units=merged)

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

    @cached_property
    def _by_opcode(self) -> dict[int, "Platform"]:
        return {}

    def _for_opcode(self, opcode: int) -> "Platform":
        """Only 32-bit cores have such a port."""
        rows = reencode(self.instructions(32), opcode)
        units = {
            name: replace(
                unit,
                instructions=(
                    *(replace(row, xlens=(32,)) for row in rows if row.unit == name),
                    *(replace(row, xlens=(64,)) for row in unit.instructions_at(64)),
                ),
            )
            for name, unit in self.units.items()
        }
        return replace(self, units=units, reencoded=(opcode, self))


@cache
def built_in_platform() -> Platform:
    templates = paths.data_folder("templates")
    shared = Files()
    for folder in SHARED_FOLDERS:
        shared |= Files.read(templates / folder, f"{folder}/")
    cores = [
        read_core(path.parent, built_in=True) for path in sorted(templates.glob(f"rtl/cores/*/{MANIFEST}"))
    ]
    units = [
        read_unit(path.parent, built_in=True) for path in sorted(templates.glob("rtl/units/*/unit.toml"))
    ]
    return Platform({core.name: core for core in cores}, {}, shared).with_units(units)
