"""A core: its knobs, its Verilog, and what it implements."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dse import names, paths
from dse.catalog.comparisons import check_condition, check_template
from dse.catalog.expressions import Expression
from dse.catalog.extension_ports import OWN_PORT, PORTS, ExtensionPort
from dse.catalog.extensions import BUILT_IN_EXTENSIONS
from dse.catalog.files import Files
from dse.catalog.knobs import Knob, Value, read_knobs, spell
from dse.catalog.reading import TomlTable, read_toml
from dse.catalog.units import folder_name, rtl_files, verilog_file
from dse.catalog.variable_time import VariableTime, read_variable_times
from dse.catalog.wrapping import Text, Wrapping, read_wrapping

DEFAULT_CORE = "pipe5"
MANIFEST = "core.toml"
START_ADDRESS = 0x8000_0000  # of every program, and of the RAM
END_OF_RAM = 0x8100_0000
UNCACHED_ADDRESS = 0x1000_0000
# What software must know of a core. Each is a knob of the core, or is fixed under [implements].
TRAITS: dict[str, tuple[Value, ...]] = {
    "xlen": (32, 64),
    "m": ("none", "fast", "medium", "small"),
    "c": (False, True),
    "misaligned": ("trap", "split"),
}


@dataclass(frozen=True)
class Caches:
    flush: str  # assembly that empties them
    uncached: int  # an address whose loads and stores pass them by
    arrays: tuple[str, ...]  # their memories in the Verilog, which no area includes
    arrays_place: str


@dataclass(frozen=True)
class Core:
    """It has either `verilog`, a template of the module `core`, or a `wrapping` from which that is made."""

    name: str
    description: str
    verilog: str | None
    wrapping: Wrapping | None
    files: Files
    knobs: dict[str, Knob]
    port: ExtensionPort
    extensions: Mapping[str, Expression]  # those that it runs itself, and for which knob values
    variable_times: tuple[VariableTime, ...]
    reset_address: int
    start_up: Text
    caches: Caches | None
    # Cycles from an instruction's last memory access to its retirement, by which the harness pairs them.
    load_store_lead: int
    unit_access_lead: int
    contract: str  # a hash of what the manifest says, beside its description and knobs
    folder: str | None = None  # where a user's core came from


def read_core(folder: Path, *, built_in: bool) -> Core:
    table = read_toml(folder / MANIFEST)
    files, trace, implements = rtl_files(folder, table), table.table("trace"), table.table("implements")
    knobs = _read_knobs(table.table("knobs"), implements)
    is_wrapped = "verilog" not in table
    core = Core(
        name=folder_name(folder),
        description=table.get("description", str, ""),
        verilog=None if is_wrapped else verilog_file(table, files),
        wrapping=read_wrapping(table, trace, files) if is_wrapped else None,
        files=files,
        knobs=knobs,
        port=_read_port(table) if is_wrapped else OWN_PORT,
        extensions=_read_extensions(implements, knobs),
        variable_times=read_variable_times(table, knobs),
        reset_address=_read_reset_address(table) if is_wrapped else START_ADDRESS,
        start_up=Text(table.get("start_up", str, ""), table.place("start_up")),
        caches=_read_caches(table.table("caches")) if is_wrapped and "caches" in table else None,
        load_store_lead=0 if is_wrapped else trace.get("load_store_lead", int, 0),
        unit_access_lead=0 if is_wrapped else trace.get("unit_access_lead", int, 0),
        contract=names.digest({k: v for k, v in table.data.items() if k not in ("description", "knobs")}),
        folder=None if built_in else str(folder),
    )
    for part in (implements, trace, table):
        part.close()
    if is_wrapped and 64 in knobs.get("xlen", Knob("xlen", "", ())).values:
        raise table.error("xlen", "a core with `top` must have 32 bits; docs/own-core.md has the other way")
    _check_comparisons(core)
    return core


def _check_comparisons(core: Core) -> None:
    """A misspelt value would hide a leak, or give the figures of one configuration under another's name."""
    values = {name: knob.values for name, knob in core.knobs.items()} | TRAITS
    for condition in filter(None, (*core.extensions.values(), *(time.when for time in core.variable_times))):
        check_condition(condition.text, condition.place, values)
    for text in (core.start_up, *(core.wrapping.texts if core.wrapping else ())):
        check_template(text.template, text.place, values)


def _read_knobs(table: TomlTable, implements: TomlTable) -> dict[str, Knob]:
    """A fixed trait becomes a knob with one value. Every core has the knobs of the memories and the port."""
    knobs = read_knobs(table)
    for name, allowed in TRAITS.items():
        if (fixed := implements.optional(name, object)) is not None:
            if name in knobs:
                raise implements.error(name, f"{name} is a knob too; keep one of the two")
            knobs[name] = Knob(name, "Fixed in this core", (fixed if isinstance(fixed, Value) else "",))
        if name in knobs and not _keeps_to(knobs[name], allowed):
            source = table if fixed is None else implements
            raise source.error(name, f"{name} takes only {', '.join(map(spell, allowed))}; choose from those")
    for name, knob in knobs.items():
        common = common_knobs().get(name)
        if name == "port" or (common and not _keeps_to(knob, common.values)):
            raise table.error(name, f"{name} has a meaning for every core; give your knob another name")
    return knobs | {name: knob for name, knob in common_knobs().items() if name not in knobs}


def _keeps_to(knob: Knob, allowed: tuple[Value, ...]) -> bool:
    return set(map(repr, knob.values)) <= set(map(repr, allowed))  # to Python, True is 1


@cache
def common_knobs() -> dict[str, Knob]:
    return read_knobs(read_toml(paths.data_folder("templates") / "rtl/cores/knobs.toml").table("knobs"))


def _read_port(table: TomlTable) -> ExtensionPort:
    return PORTS[names.choose(table.get("port", str), PORTS, "port", table.place("port"))]


def _read_extensions(implements: TomlTable, knobs: dict[str, Knob]) -> dict[str, Expression]:
    table = implements.table("extensions")
    return {
        names.choose(name, sorted(BUILT_IN_EXTENSIONS), "extension", table.place(name)): Expression.parse(
            table.get(name, object), table.place(name), knobs
        )
        for name in table
    }


def _address(table: TomlTable, key: str, default: int) -> int:
    address = table.bounded(key, 0, (1 << 32) - 4, default)
    if address % 4:
        raise table.error(key, f"{key} must be a multiple of 4")
    return address


def _read_reset_address(table: TomlTable) -> int:
    """The test bench's jump has two instructions, and must lie where no program does."""
    address = _address(table, "reset_address", START_ADDRESS)
    if address != START_ADDRESS and (_is_in_the_ram(address) or _is_in_the_ram(address + 4)):
        remedy = f"have the core start at {START_ADDRESS:#x}, or outside the RAM"
        raise table.error("reset_address", f"programs lie at {address:#x}, so no jump fits there; {remedy}")
    return address


def _is_in_the_ram(address: int) -> bool:
    return START_ADDRESS <= address < END_OF_RAM


def _read_caches(table: TomlTable) -> Caches:
    caches = Caches(
        table.get("flush", str),
        _address(table, "uncached", UNCACHED_ADDRESS),
        tuple(table.items("arrays", str)),
        table.place("arrays"),
    )
    if _is_in_the_ram(caches.uncached):
        raise table.error("uncached", f"{caches.uncached:#x} lies in the RAM; give an address outside it")
    if not all(name.replace("*", "_").isidentifier() for name in caches.arrays):
        raise table.error("arrays", "write each array's Verilog name, in which * stands for any letters")
    table.close()
    return caches
