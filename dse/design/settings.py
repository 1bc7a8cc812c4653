"""Choices of knob values, from `--set` or a file, checked against the knobs that exist."""

from collections.abc import Iterable, Mapping, Sequence

from dse import names
from dse.catalog.cores import DEFAULT_CORE
from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Knob, Value, Values, spell
from dse.catalog.platform import Platform
from dse.catalog.reading import TomlTable
from dse.design.hardware import split_units, unit_words
from dse.errors import InputError

Settings = Mapping[str, Sequence[Value]]  # each knob, and the values that it may take

# Knobs whose value is a set of names, written with `+` between them.
SET_KNOBS = ("units", "proposals")


def hardware_knobs(platform: Platform, named: Iterable[str] = ()) -> list[Knob]:
    """The knobs of every core and unit by their full names, and those of the proposals in `named`.

    A name that cores share appears once for each.
    """
    cores = sorted(platform.cores, key=lambda name: name != DEFAULT_CORE)
    owners = [("core", platform.cores[name].knobs) for name in cores]
    units = dict.fromkeys([*platform.units, *(name.partition(".")[0].lower() for name in named)])
    owners += [(unit, platform.knobs_of(unit)) for unit in units]
    return [
        Knob("core", "The core", tuple(cores)),
        *(Knob(f"{owner}.{k.name}", k.help, k.values) for owner, knobs in owners for k in knobs.values()),
    ]


def is_core_knob(name: str) -> bool:
    return name.partition(".")[0] == "core"


def bare_core(knobs: Values) -> Values:
    """Those of the knobs that describe the core without its units."""
    return {name: value for name, value in sorted(knobs.items()) if is_core_knob(name)}


def parse_flags(flags: Iterable[str]) -> dict[str, list[Value]]:
    """`KNOB=V[,V]` flags. A comma offers alternatives, except in the knobs whose value is a set."""
    settings: dict[str, list[Value]] = {}
    for flag in flags:
        name, _, text = (part.strip() for part in flag.partition("="))
        if not name or not text.strip(", "):
            raise InputError(f"--set {flag}: write KNOB=VALUE, or KNOB=VALUE,VALUE")
        name = names.find(name, [*SET_KNOBS, *settings]) or name
        if name in SET_KNOBS:
            settings[name] = ["+".join([*map(str, settings.get(name, [])), text])]
        else:
            settings.setdefault(name, []).extend(value.strip() for value in text.split(",") if value.strip())
    return settings


def read_settings(table: TomlTable, kernels: Sequence[Kernel], platform: Platform) -> dict[str, list[Value]]:
    flat = table.flattened()
    settings: dict[str, list[Value]] = {}
    for name in flat:
        values = [spell(value) for value in flat.items(name, object)]
        checked = check_settings({name: values}, kernels, platform, flat.place(name))
        if checked.keys() & settings.keys():
            raise flat.error(name, f"{name} is given twice; keep one")
        settings |= checked
    return settings


def check_settings(
    settings: Settings, kernels: Sequence[Kernel], platform: Platform, place: str = "--set"
) -> dict[str, list[Value]]:
    """The settings in their known spellings. Each value must exist in at least one kernel, core or unit."""
    knobs = [knob for kernel in kernels for knob in kernel.knobs.values()] + hardware_knobs(
        platform, settings
    )
    known = list(dict.fromkeys([*(knob.name for knob in knobs), *SET_KNOBS]))
    checked: dict[str, list[Value]] = {}
    for spelling, values in settings.items():
        name = names.choose(spelling, known, "knob", place)
        if name in checked:
            raise InputError(f"{place}: {name} is given twice; keep one")
        if not values:
            raise InputError(f"{place}: {name} has no values; give at least one")
        if name in SET_KNOBS:
            found = [_name_set(name, str(value), platform, place) for value in values]
        else:
            found = [_value([knob for knob in knobs if knob.name == name], value, place) for value in values]
        checked[name] = list(dict.fromkeys(found))
    return checked


def _value(knobs: list[Knob], spelling: Value, place: str) -> Value:
    for knob in knobs:
        if (value := knob.find(spelling)) is not None:
            return value
    known = [spell(value) for knob in knobs for value in knob.values]
    raise names.unknown(spelling, known, f"value of {knobs[0].name}", place)


def _name_set(knob: str, text: str, platform: Platform, place: str) -> Value:
    words = split_units(text)
    if knob == "units":
        known = unit_words(platform)
        words = [names.choose(word, known, "unit, group or extension", place) for word in words]
    return "+".join(sorted(set(words)))
