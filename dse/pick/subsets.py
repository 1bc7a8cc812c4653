"""What a subset of units costs on one core.

The exact figures need a synthesis of the subset's own port, which takes seconds. So there are two bounds
from below. The floor uses only the units that the variants' records have synthesized already. The sum
synthesizes each unit of the subset with its very groups, and leaves out only the port's decoder.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import product

from dse.catalog.knobs import Value
from dse.design.figures import Combination, combined_by
from dse.design.hardware import Hardware, unit_choices
from dse.measure.area import Area
from dse.pick.features import CoreKey, Feature, Features, as_features, as_groups, as_settings, by_unit
from dse.pick.tasks import SynthesizeCore, SynthesizeSubset, SynthesizeUnit, UnitCost
from dse.workers.picks import fingerprints_of, hardware_of
from dse.workers.workspace import Workspace

EXCESS_DEPTH = "excess_depth"  # by how many gate levels the units are deeper than the core
DEPTH_FIGURES = ("ise_depth", EXCESS_DEPTH)
HARDWARE_FIGURES = (*combined_by(Combination.HARDWARE), EXCESS_DEPTH)

# The least that the result multiplexer costs for each bit of each unit. In generic gates it takes 1.5 GE;
# a user's library may have dense AND-OR cells.
GENERIC_MULTIPLEXER_GE, LIBRARY_MULTIPLEXER_GE = 1.4, 0.5

Costs = Mapping[str, float]  # each of the HARDWARE_FIGURES


class Subsets:
    def __init__(self, workspace: Workspace, core: CoreKey) -> None:
        self.workspace, self.core = workspace, core
        self.bare = Hardware(workspace.catalog.platform, dict(core))
        self._technology = workspace.options.technology
        self._general_forms = _general_forms(self.bare)
        self._unit_costs: dict[Features, UnitCost] = {}
        self._recorded_units: dict[str, set[Features]] = {}
        self._areas: dict[Features, Area] = {}
        self._core_growth: float | None = None
        self.floor, self.summed = cache(self._floor), cache(self._summed)
        self.bare_costs = self.exact(frozenset())

    def hardware(self, features: Features) -> Hardware:
        units, known = {feature.unit for feature in features}, self.bare.platform.units
        settings = as_settings(features)
        knobs: dict[str, Value] = dict(sorted(self.core))
        for unit in sorted(units & known.keys()):
            for name, knob in known[unit].knobs.items():
                if (value := settings.get(f"{unit}.{name}", knob.default)) != knob.default:
                    knobs[f"{unit}.{name}"] = value
        if proposals := units - known.keys():
            knobs["proposals"] = "+".join(sorted(proposals))
        return hardware_of(self.workspace, knobs, as_groups(features))

    def identity(self, hardware: Hardware) -> list[object]:
        """Everything that the hardware's figures depend on."""
        fingerprints = fingerprints_of(self.workspace, hardware)
        return [dict(hardware.knobs), sorted(hardware.groups), fingerprints, self._technology.name]

    def built(self, features: Features) -> Features:
        """Leaves out the groups that only have special cases of instructions that are there anyway."""
        return features - {special for special, general in self._general_forms.items() if general <= features}

    def whole_extensions(self, features: Features) -> list[Features]:
        """Returns each least way to complete the features to ratified extensions.

        There is none if one of the features belongs to no such extension.
        """
        platform, xlen = self.bare.platform, self.bare.xlen
        rows = platform.instructions(xlen)
        options = {
            frozenset(name for row in rows if (row.unit, row.group) == group for name in row.extensions)
            for group in as_groups(features)
        }
        members = unit_choices(platform, xlen)
        wholes = {
            features | as_features(group for name in extensions for group in members[name])
            for extensions in product(*options)
        }
        least = (whole for whole in wholes if not any(other < whole for other in wholes))
        return sorted(least, key=lambda whole: sorted(map(str, whole)))

    def note_units(self, needs: Iterable[Features]) -> None:
        """Notes the units of measured variants. Their records have synthesized them, so floors come free."""
        units = {
            features: name
            for each in needs
            for name, features in by_unit(each).items()
            if not self._lacks_settings(name, features)
        }
        for features, name in units.items():
            self._recorded_units.setdefault(name, set()).add(features)
        self._synthesize_units(units)
        self.floor.cache_clear()

    def synthesized(self) -> list[Features]:
        return list(self._areas)

    def synthesize(self, subsets: Iterable[Features]) -> None:
        """Has the workers synthesize these subsets side by side."""
        new = [features for features in dict.fromkeys(subsets) if features not in self._areas]
        tasks = [SynthesizeSubset(self.identity(h), h, self._technology) for h in map(self.hardware, new)]
        self._areas.update(zip(new, self.workspace.remembered(tasks, "synthesizing subsets"), strict=True))

    def area(self, features: Features) -> Area:
        self.synthesize([features])
        return self._areas[features]

    def exact(self, features: Features) -> Costs:
        area = self.area(features)
        return _costs(area.area_ge, area.ise_area_ge, area.ise_depth, area.core_depth)

    def _floor(self, features: Features) -> Costs:
        """A lower bound for these features and every superset of them."""
        return self._added_up(features, self._largest_recorded_part)

    def _summed(self, features: Features) -> Costs:
        self._synthesize_units(by_unit(self.built(features)).values())
        return self._added_up(features, self._unit_costs.__getitem__)

    def _added_up(self, features: Features, unit_cost: Callable[[Features], UnitCost]) -> Costs:
        units = [unit_cost(unit) for unit in by_unit(self.built(features)).values()]
        area = sum(unit.area_ge for unit in units)
        if as_groups(features):
            area += self._growth_of_core(features)
        if (results := sum(unit.has_result for unit in units)) > 1:
            per_bit = GENERIC_MULTIPLEXER_GE if self._technology.is_generic else LIBRARY_MULTIPLEXER_GE
            area += per_bit * self.bare.xlen * results
        depth, bare = max((unit.depth for unit in units), default=0), self.bare_costs
        return _costs(bare["area_ge"] + area, area, depth, bare["core_depth"])

    def _largest_recorded_part(self, unit: Features) -> UnitCost:
        if len(as_settings(unit)) < sum(feature.is_setting for feature in unit):
            return UnitCost(math.inf, 0, has_result=False)  # no unit has two values of one knob
        recorded = self._recorded_units.get(next(iter(unit)).unit, ())
        parts = [self._unit_costs[part] for part in recorded if part <= unit]
        return UnitCost(
            max((part.area_ge for part in parts), default=0),
            max((part.depth for part in parts), default=0),
            any(part.has_result for part in parts),
        )

    def _lacks_settings(self, name: str, unit: Features) -> bool:
        known = self.bare.platform.units.get(name)
        return bool(known and known.knobs) and not as_settings(unit)

    def _synthesize_units(self, units: Iterable[Features]) -> None:
        new = [unit for unit in dict.fromkeys(units) if unit not in self._unit_costs]
        tasks = [SynthesizeUnit(self.identity(h), h, self._technology) for h in map(self.hardware, new)]
        self._unit_costs.update(zip(new, self.workspace.remembered(tasks, "synthesizing units"), strict=True))

    def _growth_of_core(self, features: Features) -> float:
        """The area that the core gains with a unit port. It is the same whichever units are behind it."""
        if self._core_growth is None:
            task = SynthesizeCore(self.identity(self.bare), self.hardware(features), self._technology)
            (area,) = self.workspace.remembered([task], "synthesizing the core")
            self._core_growth = area - self.bare_costs["area_ge"]
        return self._core_growth


def _costs(area: float, ise_area: float, ise_depth: float, core_depth: float) -> Costs:
    return {
        "area_ge": area,
        "ise_area_ge": ise_area,
        "core_depth": core_depth,
        "ise_depth": ise_depth,
        EXCESS_DEPTH: ise_depth - core_depth,
    }


def _general_forms(hardware: Hardware) -> dict[Feature, Features]:
    """Maps each group that only has special cases of other groups' instructions to those other groups."""
    rows = hardware.platform.instructions(hardware.xlen)
    group_of = {row.name: Feature(row.unit, row.group) for row in rows}
    generals: dict[Feature, set[Feature | None]] = {}
    for row in rows:
        generals.setdefault(group_of[row.name], set()).add(group_of.get(row.within or ""))
    return {
        special: frozenset(filter(None, groups))
        for special, groups in generals.items()
        if None not in groups and special not in groups
    }
