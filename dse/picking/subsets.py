"""What a subset of units costs on one core.

The exact figures need a synthesis of the subset's own port, which takes seconds. The sum of its units is a
lower bound that leaves out only the port's decoder, and many subsets have the same units.
"""

from collections.abc import Iterable, Mapping
from itertools import product

from dse.catalog.knobs import Value
from dse.design.hardware import Hardware, unit_choices
from dse.measure.area import Area
from dse.picking.features import CoreKey, Feature, Features, as_features, as_groups, as_settings, by_unit
from dse.picking.tasks import SynthesizeCore, SynthesizeSubset, SynthesizeUnit, UnitCost
from dse.render.signals import Loans
from dse.workers.picks import fingerprints_of, hardware_of
from dse.workers.workspace import Workspace

ISE_DEPTH = "ise_depth"
HARDWARE_FIGURES = ("area_ge", "ise_area_ge", ISE_DEPTH, "core_depth")  # those that synthesis gives

# The least that the result multiplexer costs for each bit of each unit. In generic gates it takes 1.5 GE;
# a user's library may have dense AND-OR cells.
GENERIC_MULTIPLEXER_GE, LIBRARY_MULTIPLEXER_GE = 1.4, 0.5

Costs = Mapping[str, float]  # each of the HARDWARE_FIGURES


class Subsets:
    def __init__(self, workspace: Workspace, core: CoreKey) -> None:
        self.workspace, self.core = workspace, core
        self.bare = Hardware(workspace.catalog.platform, dict(core))
        self._technology = workspace.options.technology
        self.general_forms = _general_forms(self.bare)
        self.unit_costs: dict[Features, UnitCost] = {}  # of the units that are synthesized so far
        self.areas: dict[Features, Area] = {}  # likewise, of whole subsets
        self._core_growth: dict[Loans, float] = {}
        per_bit = GENERIC_MULTIPLEXER_GE if self._technology.is_generic else LIBRARY_MULTIPLEXER_GE
        self.multiplexer_ge = per_bit * self.bare.xlen  # for each unit with a result, once there are two
        self.bare_costs = self.exact(frozenset())

    def hardware(self, features: Features) -> Hardware:
        units, known = {feature.unit for feature in features}, self.bare.platform.units
        settings = as_settings(features)
        knobs: dict[str, Value] = dict(sorted(self.core))
        for name, knob in self.bare.platform.unit_knobs(sorted(units)).items():
            if (value := settings.get(name, knob.default)) != knob.default:
                knobs[name] = value
        if proposals := units - known.keys():
            knobs["proposals"] = "+".join(sorted(proposals))
        return hardware_of(self.workspace, knobs, as_groups(features))

    def identity(self, hardware: Hardware) -> list[object]:
        """Everything that the hardware's figures depend on."""
        fingerprints = fingerprints_of(self.workspace, hardware)
        return [dict(hardware.knobs), sorted(hardware.groups), fingerprints, self._technology.name]

    def built(self, features: Features) -> Features:
        """Leaves out the groups that only have special cases of instructions that are there anyway."""
        return features - {special for special, general in self.general_forms.items() if general <= features}

    def whole_extensions(self, features: Features) -> list[Features]:
        """Returns each least way to complete the features to ratified extensions.

        There is none if one of the features belongs to no such extension.
        """
        platform, xlen = self.bare.platform, self.bare.xlen
        rows = [row for row in platform.instructions(xlen) if not row.is_reencoded]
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

    def units(self, features: Features) -> list[Features]:
        """Returns the features of each unit that is built."""
        return [unit for unit in by_unit(self.built(features)).values() if as_groups(unit)]

    def synthesize_units(self, subsets: Iterable[Features]) -> None:
        """Has the workers synthesize each unit of these subsets on its own."""
        units = dict.fromkeys(unit for features in subsets for unit in self.units(features))
        new = [unit for unit in units if unit not in self.unit_costs]
        tasks = [SynthesizeUnit(self.identity(h), h, self._technology) for h in map(self.hardware, new)]
        self.unit_costs.update(zip(new, self.workspace.remembered(tasks, "synthesizing units"), strict=True))

    def synthesize(self, subsets: Iterable[Features]) -> None:
        """Has the workers synthesize these subsets with their ports."""
        new = [features for features in dict.fromkeys(subsets) if features not in self.areas]
        tasks = [SynthesizeSubset(self.identity(h), h, self._technology) for h in map(self.hardware, new)]
        self.areas.update(zip(new, self.workspace.remembered(tasks, "synthesizing subsets"), strict=True))

    def exact(self, features: Features) -> Costs:
        self.synthesize([features])
        area = self.areas[features]
        return _costs(area.area_ge, area.ise_area_ge, area.ise_depth, area.core_depth)

    def summed(self, features: Features) -> Costs:
        self.synthesize_units([features])
        units = [self.unit_costs[unit] for unit in self.units(features)]
        if not units:
            return self.bare_costs
        area = sum(unit.area_ge for unit in units) + self.core_growth(Loans.of(u.loans for u in units))
        if (results := sum(unit.has_result for unit in units)) > 1:
            area += self.multiplexer_ge * results
        depth, bare = max(unit.depth for unit in units), self.bare_costs
        return _costs(bare["area_ge"] + area, area, depth, bare["core_depth"])

    def core_growth(self, loans: Loans) -> float:
        """The area that the core gains with a unit port. Of the units, only what they borrow matters."""
        if loans not in self._core_growth:
            task = SynthesizeCore([self.identity(self.bare), str(loans)], self.bare, loans, self._technology)
            (area,) = self.workspace.remembered([task], "synthesizing the core")
            self._core_growth[loans] = area - self.bare_costs["area_ge"]
        return self._core_growth[loans]


def _costs(area: float, ise_area: float, ise_depth: float, core_depth: float) -> Costs:
    return {"area_ge": area, "ise_area_ge": ise_area, "core_depth": core_depth, ISE_DEPTH: ise_depth}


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
