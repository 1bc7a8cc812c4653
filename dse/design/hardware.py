"""A core plus a subset of units."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from dse import names
from dse.catalog.cores import DEFAULT_CORE, Core, common_knobs
from dse.catalog.extensions import complete_extensions, extension_members
from dse.catalog.instructions import XLENS, Instruction
from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.catalog.units import Unit
from dse.errors import InputError

T = TypeVar("T")
Group = tuple[str, str]  # a unit, and one of its instruction groups

RATIFIED_PREFIX = "r"  # starts the name of a proposal that consists of ratified instructions

# Shorthands of the scalar cryptography specification, for reading -march strings.
EXTENSION_BUNDLES = {
    "zkn": ("zbkb", "zbkc", "zbkx", "zkne", "zknd", "zknh"),
    "zks": ("zbkb", "zbkc", "zbkx", "zksed", "zksh"),
}


@dataclass(frozen=True)
class Hardware:
    platform: Platform = field(repr=False)
    knobs: Values  # hardware knobs by their full names; those left out are at their default
    groups: frozenset[Group] = frozenset()

    def __post_init__(self) -> None:
        # Whatever reads or writes instructions for this hardware then has the encodings of its core's port.
        object.__setattr__(self, "platform", self.platform.as_encoded_for(self.core))

    @classmethod
    def of(cls, platform: Platform, knobs: Values) -> "Hardware":
        """The hardware that the knobs ask for, before any code adds to it."""
        bare = cls(platform, knobs)
        return bare.with_groups(parse_units(str(knobs.get("units", "")), platform, bare.xlen))

    def with_groups(self, groups: Iterable[Group]) -> "Hardware":
        wider = replace(self, groups=self.groups | set(groups))
        rows = (row for row in wider.decoded if not self.runs_itself(row))
        return replace(self, groups=frozenset((row.unit, row.group) for row in rows))

    def without_units(self) -> "Hardware":
        return replace(self, groups=frozenset())

    @property
    def core(self) -> Core:
        name = str(self.knobs.get("core", DEFAULT_CORE))
        if name not in self.platform.cores:
            raise InputError(f"the folder of the core {name} is gone; put it back, or name it with --include")
        return self.platform.cores[name]

    @cached_property
    def core_values(self) -> dict[str, Value]:
        return {name: self.knobs.get(f"core.{name}", knob.default) for name, knob in self.core.knobs.items()}

    @property
    def own_core_values(self) -> dict[str, Value]:
        """Without the knobs that every core has, which do not change its Verilog."""
        return {name: value for name, value in self.core_values.items() if name not in common_knobs()}

    @cached_property
    def own_extensions(self) -> set[str]:
        """Those that the core has without any unit."""
        return {name for name, when in self.core.extensions.items() if when(self.core_values)}

    def runs_itself(self, row: Instruction) -> bool:
        return row.is_known_to_the_assembler and not self.own_extensions.isdisjoint(row.extensions)

    @property
    def variable_times(self) -> dict[str, set[str]]:
        """Each of the core's instructions whose time depends on operands, and those operands."""
        found: dict[str, set[str]] = {}
        for entry in self.core.variable_times:
            for name in entry.instructions if entry.when is None or entry.when(self.core_values) else ():
                found.setdefault(name, set()).update(entry.operands)
        return found

    @property
    def xlen(self) -> int:
        return int(self.core_values.get("xlen", 32))

    @property
    def variables(self) -> dict[str, Value]:
        """What kernels' conditions and templates see of the core."""
        values = self.core_values
        return {
            "core": self.core.name,
            "xlen": self.xlen,
            "m": values.get("m", "none"),
            "c": values.get("c", False),
        }

    @property
    def units(self) -> list[Unit]:
        return [self.platform.units[name] for name in sorted({unit for unit, _ in self.groups})]

    def groups_of(self, unit: Unit) -> list[str]:
        return [group for group in unit.groups_at(self.xlen) if (unit.name, group) in self.groups]

    @property
    def groups_by_unit(self) -> dict[str, list[str]]:
        return {unit.name: self.groups_of(unit) for unit in self.units}

    def values_of(self, unit: Unit) -> dict[str, Value]:
        return {
            name: self.knobs.get(f"{unit.name}.{name}", knob.default) for name, knob in unit.knobs.items()
        }

    @cached_property
    def decoded(self) -> list[Instruction]:
        """The rows of the decoder: no special case beside its general form."""
        rows = [row for row in self.platform.instructions(self.xlen) if (row.unit, row.group) in self.groups]
        present = {row.name for row in rows}
        return [row for row in rows if row.within not in present]

    @cached_property
    def instructions(self) -> list[Instruction]:
        """Every instruction beyond the core's that runs on this hardware."""
        decoded = {row.name for row in self.decoded}
        return [row for row in self.platform.instructions(self.xlen) if {row.name, row.within} & decoded]

    @property
    def runnable(self) -> list[Instruction]:
        """The units' instructions, and those of the core's own extensions."""
        own = filter(self.runs_itself, self.platform.instructions(self.xlen))
        return list(dict.fromkeys([*self.instructions, *own]))

    @property
    def added_instructions(self) -> list[dict[str, str]]:
        """As records and picks list them."""
        return [{"name": row.name, "status": row.standing} for row in self.instructions]

    @property
    def base_isa(self) -> str:
        multiply = "" if self.variables["m"] == "none" else "m"
        compressed = "c" if self.variables["c"] else ""
        return f"rv{self.xlen}i{multiply}{compressed}"

    @property
    def extensions(self) -> list[str]:
        """The ratified extensions that are complete, with the encodings of the standard."""
        rows = [row for row in self.runnable if not row.is_reencoded]
        return complete_extensions(rows, self.platform.instructions(self.xlen), self.xlen)

    @property
    def offered_extensions(self) -> list[str]:
        """The extensions whose every instruction runs here, under whatever encoding."""
        return complete_extensions(self.runnable, self.platform.instructions(self.xlen), self.xlen)

    @property
    def isa(self) -> str:
        return "_".join([self.base_isa, *self.extensions])


def core_knobs(knobs: Mapping[str, T]) -> dict[str, T]:
    """Just `core` and each `core.NAME`."""
    return {name: value for name, value in knobs.items() if name.partition(".")[0] == "core"}


def proposal_names(knobs: Values) -> list[str]:
    return split_units(str(knobs.get("proposals", "")))


def proposed_units(knobs: Values) -> list[str]:
    """The proposals that are units. The others stand for instructions of the built-in ones."""
    return [name for name in proposal_names(knobs) if not name.startswith(RATIFIED_PREFIX)]


def parse_units(text: str, platform: Platform, xlen: int) -> set[Group]:
    """The groups that a value of the knob `units` stands for."""
    choices = unit_choices(platform, xlen)
    groups: set[Group] = set()
    for word in split_units(text):
        if not names.find(word, choices) and (unit := names.find(word.split(":")[0], platform.units)):
            widths = platform.units[unit].xlens
            if xlen not in widths:
                raise InputError(f"the unit {unit} needs XLEN {widths[0]}; add --set core.xlen={widths[0]}")
        groups |= choices[names.choose(word, choices, "unit, group or extension")]
    return groups


def split_units(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,+]+", text) if word and word.lower() != "none"]


def unit_choices(platform: Platform, xlen: int) -> dict[str, set[Group]]:
    """Each word that `units` accepts: units, `UNIT:GROUP`, and extensions."""
    choices: dict[str, set[Group]] = {}
    table = platform.instructions(xlen)
    members = extension_members(table, xlen)
    for row in table:
        # A user's unit may complete an extension, such as Zbc, of which built-in units have the rest.
        completed = [name for name, encodings in members.items() if (row.mask, row.match) in encodings]
        bundles = [name for name, parts in EXTENSION_BUNDLES.items() if set(parts) & set(row.extensions)]
        for word in (row.unit, f"{row.unit}:{row.group}", *row.extensions, *completed, *bundles):
            choices.setdefault(word, set()).add((row.unit, row.group))
    return choices


def unit_words(platform: Platform) -> list[str]:
    """The words that `units` accepts at some XLEN."""
    return [word for xlen in XLENS for word in unit_choices(platform, xlen)]


def groups_from_json(groups: Mapping[str, Iterable[str]]) -> set[Group]:
    return {(unit, group) for unit, members in groups.items() for group in members}
