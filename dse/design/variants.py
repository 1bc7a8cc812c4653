"""Enumerates the points of a kernel that its rules and a user's settings allow."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, product

from dse.catalog.cores import DEFAULT_CORE
from dse.catalog.extension_ports import NO_PORT, OWN_PORT
from dse.catalog.kernels import BASE_ISE, CORE_VARIABLES, Kernel
from dse.catalog.knobs import Knob, Rule, Value, Values, spell, spell_all
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware, proposed_units
from dse.design.job import Job
from dse.design.point import Point
from dse.design.port_limits import refusal, what_it_lacks
from dse.design.settings import SET_KNOBS, Settings
from dse.errors import InputError

MAX_POINTS = 200_000  # of one algorithm, where all of them are listed
MAX_COMBINATIONS = 500_000  # of knob values that are tried against a kernel's rules
FAST_MULTIPLIER = {"core.m": "fast"}


class TooManyPoints(InputError):
    pass


class InOrder(tuple[Value, ...]):
    """A setting whose values are tried in this order, and not in the knob's own."""


def points(
    kernel: Kernel, platform: Platform, settings: Settings, job: Job, most_tries: int | None = None
) -> Iterator[Point]:
    """Kernel knobs that are not set take all their values, and hardware knobs their default."""
    found = count(1)
    for hardware in hardware_choices(platform, with_multiplier([kernel], platform, settings)):
        if not kernel.runs_on(hardware.variables):
            continue
        for values in _kernel_choices(kernel, settings, hardware.variables, most_tries or MAX_COMBINATIONS):
            own = {name: values[name] for name, knob in kernel.knobs.items() if values[name] != knob.default}
            if _port_excludes(kernel, hardware, values):
                continue
            units = {unit for unit, when in kernel.unit_conditions if when(values)}
            for unit_changes in _unit_knob_choices(hardware, settings, units):
                if next(found) > MAX_POINTS:
                    raise too_large(kernel, f"{MAX_POINTS:,} points")
                yield Point(kernel.name, {**own, **hardware.knobs, **unit_changes}, job)


def with_multiplier(kernels: Iterable[Kernel], platform: Platform, settings: Settings) -> Settings:
    """Where a kernel needs a multiplier and the settings name none, each core gets its first one."""
    if not any(kernel.needs_multiplier for kernel in kernels):
        return settings
    knobs = (platform.cores[str(name)].knobs.get("m") for name in settings.get("core", [DEFAULT_CORE]))
    firsts = [next((value for value in knob.values if value != "none"), "none") for knob in knobs if knob]
    return {"core.m": list(dict.fromkeys(firsts)), **settings} if firsts else settings


def one_point(kernel: Kernel, platform: Platform, settings: Settings, job: Job) -> Point:
    """The point with these knob values, and the others as near to their defaults as the rules allow."""
    wanted = single_values(settings)
    defaults = {name: knob.default for name, knob in kernel.knobs.items()}
    unit_knobs = platform.unit_knobs(name.partition(".")[0] for name in wanted)
    defaults |= {name: knob.default for name, knob in unit_knobs.items()}
    dormant: Point | None = None  # has the values, though only because a knob rests at its default
    for point in points(kernel, platform, settings, job):
        values = defaults | dict(point.changes)
        if all(values[name] == value for name, value in wanted.items() if name in defaults):
            if point.shown_knobs(kernel, platform).keys() >= wanted.keys() & kernel.knobs.keys():
                return point
            dormant = dormant or point
    if dormant is None:
        raise no_point_error(kernel, platform, settings)
    return dormant


def one_hardware(platform: Platform, settings: Settings) -> Hardware:
    wanted = single_values(settings)
    for hardware in hardware_choices(platform, settings):
        for unit_changes in _unit_knob_choices(hardware, settings, set()):
            return Hardware.of(platform, {**hardware.knobs, **unit_changes})
        raise InputError("; ".join(_idle_unit_knobs(wanted, platform)))
    if reason := refusal_of_forced_units(platform, settings):
        raise InputError(f"{reason}; choose other units or another core")
    raise InputError(f"no core has {spell_all(wanted)}; `dse list cores` shows their knobs")


def single_values(settings: Settings) -> dict[str, Value]:
    for name, values in settings.items():
        if len(values) > 1:
            choices = ", ".join(map(spell, values))
            raise InputError(f"{name} has several values ({choices}); choose one, or use `dse explore`")
    return {name: values[0] for name, values in settings.items()}


def hardware_choices(platform: Platform, settings: Settings) -> Iterator[Hardware]:
    """Each allowed core with its knobs and forced units, if its port can carry those."""
    return (hardware for hardware in _asked_hardware(platform, settings) if not refusal(hardware))


def refusal_of_forced_units(platform: Platform, settings: Settings) -> str | None:
    return next(filter(None, map(refusal, _asked_hardware(platform, settings))), None)


def _port_excludes(kernel: Kernel, hardware: Hardware, values: Values) -> str | None:
    """Why this core cannot run the variant, as far as that shows before it is built."""
    core = hardware.core
    if core.port == OWN_PORT:
        return None
    asks_for_more = any(values[name] != BASE_ISE for name in kernel.ise_knobs)
    if asks_for_more and core.port == NO_PORT and not hardware.own_extensions:
        return f"{core.name} has no extension port, so it can have no units"
    units = [hardware.platform.units.get(name) for name, when in kernel.unit_conditions if when(values)]
    lacking = what_it_lacks(core.port, filter(None, units), ())
    return f"{core.port.title} of {core.name} {lacking[0]}" if lacking else None


def _asked_hardware(platform: Platform, settings: Settings) -> Iterator[Hardware]:
    for core_name in settings.get("core", [DEFAULT_CORE]):
        knobs = {f"core.{name}": knob for name, knob in platform.cores[str(core_name)].knobs.items()}
        if _lacks_a_setting(knobs, platform, settings):
            continue
        sets = {name: Knob(name, "", ("", *settings.get(name, ()))) for name in SET_KNOBS}
        for changes in _changes(knobs | sets, settings):
            yield Hardware.of(
                platform, changes if core_name == DEFAULT_CORE else {"core": core_name, **changes}
            )


def _unit_knob_choices(hardware: Hardware, settings: Settings, used: set[str]) -> Iterator[dict[str, Value]]:
    """Each choice of the knobs of the units that are `used`, forced or proposed."""
    platform = hardware.platform
    units = [name for name in platform.units if name in used]
    units += [*(unit.name for unit in hardware.units), *proposed_units(hardware.knobs)]
    if not hardware.core.port.lends:
        own = [f"{unit.name}.multiplier" for unit in platform.units.values() if unit.may_own_a_multiplier]
        settings = {**settings, **{name: ["own"] for name in own if "own" in settings.get(name, ["own"])}}
    choices = _changes(platform.unit_knobs(units), settings)
    return (changes for changes in choices if all(_applies(name, changes, platform) for name in changes))


def _applies(unit_knob: str, changes: Values, platform: Platform) -> bool:
    unit, _, name = unit_knob.partition(".")
    knobs = platform.knobs_of(unit)
    return knobs[name].applies(
        {own: changes.get(f"{unit}.{own}", knob.default) for own, knob in knobs.items()}
    )


def clock_settings(platform: Platform, units: Iterable[str]) -> Settings:
    """Opens those knobs of the units that trade cycles for a faster clock."""
    return {name: knob.values for name, knob in platform.unit_knobs(units).items() if knob.for_clock}


def no_point_error(kernel: Kernel, platform: Platform, settings: Settings) -> InputError:
    asked = " ".join(f"{name}={','.join(map(spell, values))}" for name, values in settings.items())
    reasons = "; ".join(_reasons(kernel, platform, settings)) or "its rules exclude that combination"
    return InputError(
        f"{kernel.name} has no point with {asked}: {reasons}. See `dse list knobs {kernel.name}`"
    )


def too_large(kernel: Kernel, limit: str) -> TooManyPoints:
    return TooManyPoints(
        f"{kernel.name} has more than the limit of {limit}; fix some knobs with --set or in a space. "
        f"`dse list knobs {kernel.name}` shows them"
    )


def _lacks_a_setting(knobs: dict[str, Knob], platform: Platform, settings: Settings) -> bool:
    """A core without some knob still suits a setting that allows that knob's default."""
    defaults = {f"core.{name}": knob.default for name, knob in platform.cores[DEFAULT_CORE].knobs.items()}
    absent = [name for name in settings if name.startswith("core.") and name not in knobs]
    return any(defaults.get(name) not in settings[name] for name in absent)


def allowed_values(name: str, knob: Knob, settings: Settings, otherwise: Sequence[Value]) -> list[Value]:
    wanted = settings.get(name, otherwise)
    if isinstance(wanted, InOrder):
        return [value for value in wanted if value in knob.values]
    return [value for value in dict.fromkeys(knob.values) if value in wanted]


def _changes(knobs: dict[str, Knob], settings: Settings) -> Iterator[dict[str, Value]]:
    for values in product(
        *(allowed_values(name, knob, settings, [knob.default]) for name, knob in knobs.items())
    ):
        yield {name: value for name, value in zip(knobs, values, strict=True) if value != knobs[name].default}


def _kernel_choices(
    kernel: Kernel, settings: Settings, variables: Values, most_tries: int
) -> Iterator[Values]:
    """Backtracks through the knobs in order, checking each rule as soon as its knobs have values."""
    knobs = list(kernel.knobs.values())
    depth_of = dict.fromkeys(CORE_VARIABLES, 0) | {knob.name: depth for depth, knob in enumerate(knobs)}
    rules_at: list[list[Rule]] = [[] for _ in knobs]
    for rule in kernel.rules:
        rules_at[max((depth_of[name] for name in rule.require.needs), default=0)].append(rule)

    tried = count(1)

    def extend(values: Values, depth: int) -> Iterator[Values]:
        if depth == len(knobs):
            yield values
            return
        knob = knobs[depth]
        allowed = allowed_values(knob.name, knob, settings, knob.explored_values)
        for value in allowed if knob.applies(values) else [knob.default]:
            if next(tried) > most_tries:
                raise too_large(kernel, f"{most_tries:,} combinations of knob values to try")
            longer = {**values, knob.name: value}
            if all(rule.require(longer) for rule in rules_at[depth]):
                yield from extend(longer, depth + 1)

    return extend(variables, 0)


def _reasons(kernel: Kernel, platform: Platform, settings: Settings) -> list[str]:
    """Why the settings, with every other knob at its default, are not a point."""
    hardware = next(hardware_choices(platform, with_multiplier([kernel], platform, settings)), None)
    if hardware is None:
        return [refusal_of_forced_units(platform, settings) or "that core lacks such a knob value"]
    if not kernel.runs_on(hardware.variables):
        return ["it needs a multiplier, as with core.m=fast"]
    given = {name: values[0] for name, values in settings.items()}
    values = hardware.variables | {name: given.get(name, knob.default) for name, knob in kernel.knobs.items()}
    reasons = [rule.reason for rule in kernel.rules if not rule.require(values)]
    reasons += _idle_unit_knobs(given, platform)
    if excluded := _port_excludes(kernel, hardware, values):
        reasons.append(excluded)
    for name, value in given.items():
        knob, owner = kernel.knobs.get(name), name.partition(".")[0]
        if knob and value not in knob.values:
            reasons.append(f"its {name} is one of {', '.join(map(spell, knob.values))}")
        elif knob and knob.when and not knob.applies(values):
            reasons.append(f"{name} applies only when {knob.when.text}")
        elif owner in platform.units and not reasons:
            reasons.append(f"{name} needs a variant that uses {owner}, or units={owner}")
        elif platform.knobs_of(owner) and not reasons:
            reasons.append(f"{name} needs proposals={owner}")
    return reasons


def _idle_unit_knobs(given: Values, platform: Platform) -> list[str]:
    knobs = platform.unit_knobs(name.partition(".")[0] for name in given)
    return [
        f"{name} applies only when {knob.when.text}"
        for name, knob in knobs.items()
        if knob.when and given.get(name, knob.default) != knob.default and not _applies(name, given, platform)
    ]
