"""What code needs of the hardware. The hardware of a choice is a core and the features of all its code."""

from collections.abc import Iterable
from typing import NamedTuple

from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.design.hardware import Group, core_knobs, groups_from_json
from dse.measure.record import Record


class Feature(NamedTuple):
    """One instruction group of a unit. With a value, it is the setting of one of the unit's knobs instead."""

    unit: str
    name: str
    value: Value | None = None

    @property
    def is_setting(self) -> bool:
        return self.value is not None

    @property
    def knob(self) -> str:
        """The full name of a setting's knob, such as `clmul.latency`."""
        return f"{self.unit}.{self.name}"


Features = frozenset[Feature]
CoreKey = frozenset[tuple[str, Value]]  # the knobs of a core that are not at their default


def core_key(knobs: Values) -> CoreKey:
    return frozenset(core_knobs(knobs).items())


def features_of(record: Record, platform: Platform) -> Features:
    """The groups that a record's code uses, and the values that their units' knobs had."""
    settings = [
        Feature(unit, name, record.changes.get(f"{unit}.{name}", knob.default))
        for unit in record.units
        for name, knob in platform.knobs_of(unit).items()
    ]
    return as_features(groups_from_json(record.groups)).union(settings)


def as_features(groups: Iterable[Group]) -> Features:
    return frozenset(Feature(*group) for group in groups)


def as_groups(features: Features) -> frozenset[Group]:
    return frozenset((feature.unit, feature.name) for feature in features if not feature.is_setting)


def as_settings(features: Features) -> dict[str, Value]:
    return {feature.knob: feature.value for feature in features if feature.value is not None}


def by_unit(features: Features) -> dict[str, Features]:
    members: dict[str, list[Feature]] = {}
    for feature in in_order(features):
        members.setdefault(feature.unit, []).append(feature)
    return {unit: frozenset(row) for unit, row in members.items()}


def in_order(features: Iterable[Feature]) -> list[Feature]:
    """Sorts features the same way in every process, which the order of a set does not."""
    return sorted(features, key=str)
