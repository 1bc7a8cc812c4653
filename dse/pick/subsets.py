"""What a subset of units costs on one core, known at three prices: a floor, a sum and a synthesis."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import product

from dse.catalog.knobs import Value
from dse.design.hardware import Hardware, unit_choices
from dse.measure.area import measure_area, synthesize_unit
from dse.measure.design import Design
from dse.pick.candidates import CoreKey, Feature, Features, as_features, as_groups, by_unit, in_order
from dse.pick.memo import Memo
from dse.render.rtl import CORE_MODULE
from dse.workers.picks import fingerprints_of, hardware_of
from dse.workers.workspace import Workspace

EXCESS_DEPTH = "excess_depth"  # by how much the units are deeper than the core
DEPTH_FIGURES = ("ise_depth", EXCESS_DEPTH)
HARDWARE_FIGURES = ("area_ge", "ise_area_ge", "core_depth", *DEPTH_FIGURES)

# The least that the result multiplexer costs for each bit of each unit. In generic gates it takes 1.5 GE;
# a user's library may have dense AND-OR cells.
GENERIC_MULTIPLEXER_GE, LIBRARY_MULTIPLEXER_GE = 1.4, 0.5

Costs = Mapping[str, float]


class Subsets:
    def __init__(self, workspace: Workspace, core: CoreKey, memo: Memo) -> None:
        self.workspace, self.core, self._memo = workspace, core, memo
        self.bare = Hardware(workspace.catalog.platform, dict(core))
        self._technology = workspace.options.technology
        self._general_forms = _general_forms(self.bare)
        self._pieces: dict[str, set[Features]] = {}
        self.bare_costs = self._measured("subset", self.bare, self._synthesize)
        # Each of these is asked for the same features many times.
        self.floor, self.summed, self.exact = cache(self._floor), cache(self._summed), cache(self._exact)
        self._unit_floor, self._unit_cost = cache(self._largest_piece), cache(self._synthesize_unit)
        self._port_area: float | None = None

    def hardware(self, features: Features) -> Hardware:
        units, known = {feature.unit for feature in features}, self.bare.platform.units
        chosen = {f"{f.unit}.{f.name}": f.value for f in features if f.value is not None}
        knobs: dict[str, Value] = dict(sorted(self.core))
        for unit in sorted(units & known.keys()):
            for name, knob in known[unit].knobs.items():
                key = f"{unit}.{name}"
                if (value := chosen.get(key, knob.default)) != knob.default:
                    knobs[key] = value
        if proposals := units - known.keys():
            knobs["proposals"] = "+".join(sorted(proposals))
        return hardware_of(self.workspace, knobs, as_groups(features))

    def built(self, features: Features) -> Features:
        """Less the special cases of instructions that are there in their general form."""
        return features - {special for special, general in self._general_forms.items() if general <= features}

    def identity(self, hardware: Hardware) -> list[object]:
        """All that the hardware's figures depend on."""
        return [
            dict(hardware.knobs),
            sorted(hardware.groups),
            fingerprints_of(self.workspace, hardware),
            self.workspace.library,
        ]

    def add_pieces(self, needs: Iterable[Features]) -> None:
        """Notes the units of measured variants. They have been synthesized, so floors come free."""
        for features in needs:
            for unit, piece in by_unit(features).items():
                known = self.bare.platform.units.get(unit)
                if not (known and known.knobs) or any(feature.value is not None for feature in piece):
                    self._pieces.setdefault(unit, set()).add(piece)
        self.floor.cache_clear()
        self._unit_floor.cache_clear()

    def synthesized(self) -> list[Features]:
        """The subsets whose exact figures picks have put into the store."""
        rows = [entry["features"] for entry in self._memo.known.values() if "features" in entry]
        return [frozenset(Feature(*feature) for feature in row) for row in rows]

    def whole_extensions(self, features: Features) -> list[Features]:
        """Each least way to complete the features to ratified extensions; none if one is not ratified."""
        platform, xlen = self.bare.platform, self.bare.xlen
        options = [
            {
                extension
                for row in platform.instructions(xlen)
                if (row.unit, row.group) == group
                for extension in row.extensions
            }
            for group in as_groups(features)
        ]
        members = unit_choices(platform, xlen)
        covers = {frozenset(cover) for cover in product(*set(map(frozenset, options)))}
        wholes = {features | as_features(g for name in cover for g in members[name]) for cover in covers}
        return sorted((whole for whole in wholes if not any(other < whole for other in wholes)), key=in_order)

    def _floor(self, features: Features) -> Costs:
        """A lower bound for these features and every superset, with no synthesis."""
        return self._added(features, self._unit_floor)

    def _summed(self, features: Features) -> Costs:
        """A closer bound, from the very units."""
        return self._added(features, self._unit_cost)

    def _exact(self, features: Features) -> Costs:
        def measure(hardware: Hardware) -> dict[str, object]:
            return {**self._synthesize(hardware), "features": list(features)}

        return self._measured("subset", self.hardware(features), measure)

    def _added(self, features: Features, unit_cost: Callable[[Features], Costs]) -> Costs:
        pieces = by_unit(self.built(features))
        costs = list(map(unit_cost, pieces.values()))
        area = sum(cost["area"] for cost in costs)
        if costs:
            results = sum(cost["has_result"] for cost in costs)
            per_bit = GENERIC_MULTIPLEXER_GE if self._technology.is_generic else LIBRARY_MULTIPLEXER_GE
            area += self._core_growth(features) + per_bit * self.bare.xlen * results * (results > 1)
        depth, bare = max((cost["depth"] for cost in costs), default=0), self.bare_costs
        return _costs(bare["area_ge"] + area, area, depth, bare["core_depth"])

    def _largest_piece(self, features: Features) -> Costs:
        if _is_contradictory(features):
            return {"area": math.inf, "depth": math.inf, "has_result": 0}
        pieces = self._pieces.get(next(iter(features)).unit, ())
        costs = [self._unit_cost(piece) for piece in pieces if piece <= features]
        return {
            name: max((cost[name] for cost in costs), default=0) for name in ("area", "depth", "has_result")
        }

    def _synthesize_unit(self, features: Features) -> Costs:
        def measure(hardware: Hardware) -> dict[str, object]:
            unit = synthesize_unit(hardware.units[0], hardware, self._technology)
            has_result = any("rd" in row.registers for row in hardware.decoded)
            return {
                "area": self._technology.gate_equivalents(unit.area),
                "depth": unit.depth,
                "has_result": has_result,
            }

        return self._measured("unit", self.hardware(features), measure)

    def _core_growth(self, features: Features) -> float:
        """What the core gains with its port, whichever units are behind it."""

        def measure(_: Hardware) -> dict[str, object]:
            core = self._technology.synthesize(Design(self.hardware(features)).core_files, CORE_MODULE)
            return {"area": self._technology.gate_equivalents(core.area)}

        if not as_groups(features):
            return 0
        if self._port_area is None:
            self._port_area = self._measured("port", self.bare, measure)["area"] - self.bare_costs["area_ge"]
        return self._port_area

    def _synthesize(self, hardware: Hardware) -> dict[str, object]:
        area = measure_area(Design(hardware), self._technology)
        costs = _costs(area.area_ge, area.ise_area_ge, area.ise_depth, area.core_depth)
        return {**costs, "library_area": area.library_area}

    def _measured(self, what: str, hardware: Hardware, measure: Callable[[Hardware], object]) -> Costs:
        return dict(self._memo.get([what, *self.identity(hardware)], lambda: measure(hardware)))


def _costs(area: float, ise_area: float, ise_depth: float, core_depth: float) -> dict[str, float]:
    return {
        "area_ge": area,
        "ise_area_ge": ise_area,
        "core_depth": core_depth,
        "ise_depth": ise_depth,
        EXCESS_DEPTH: ise_depth - core_depth,
    }


def _is_contradictory(features: Features) -> bool:
    """Whether one unit's features set a knob in two ways."""
    knobs = [feature.name for feature in features if feature.value is not None]
    return len(set(knobs)) < len(knobs)


def _general_forms(hardware: Hardware) -> dict[Feature, Features]:
    """Each group that is not built beside certain others, since it only has special cases of them."""
    rows = hardware.platform.instructions(hardware.xlen)
    group_of = {row.name: Feature(row.unit, row.group) for row in rows}
    forms: dict[Feature, set[Feature | None]] = {}
    for row in rows:
        forms.setdefault(group_of[row.name], set()).add(group_of.get(row.within or ""))
    return {
        special: frozenset(filter(None, general))
        for special, general in forms.items()
        if None not in general and special not in general
    }
