"""The hardware's side of the integer program: which features a choice has, and a bound on what they cost."""

from collections import defaultdict
from dataclasses import asdict

from dse.picking.candidates import Variant, needs_of
from dse.picking.features import Feature, Features, as_settings, by_unit, in_order
from dse.picking.integer_program import IntegerProgram, Linear, all_of, total
from dse.picking.subsets import Subsets
from dse.picking.variant_flags import VariantFlags
from dse.render.signals import NO_LOANS, Loans

TYPICAL_UNIT_GE, TYPICAL_DEPTH = 1000, 50


class HardwareModel:
    """A unit counts as large and as deep as each part of it that has been synthesized.

    So the bound is `Subsets.summed` once a choice's very units are synthesized, and lower before.
    """

    def __init__(self, program: IntegerProgram, flags: VariantFlags, subsets: Subsets) -> None:
        self._program, self._flags, self._subsets = program, flags, subsets
        self._present = {each: self._present_flag(each) for each in in_order(needs_of(flags.variants))}
        self._built = {feature: self._built_flag(feature) for feature in self._present}
        self._forbid_two_values_of_a_knob()
        self.has_units = program.largest(
            [flag for each, flag in self._present.items() if not each.is_setting]
        )

        units = sorted({feature.unit for feature in self._present})
        self._areas = {unit: program.amount(TYPICAL_UNIT_GE) for unit in units}
        self._has_result = {unit: program.amount(1) for unit in units}
        self._depth = program.amount(TYPICAL_DEPTH)
        self._borrows = {loan: program.amount(1) for loan in asdict(NO_LOANS)}
        self._core_growth = program.amount(TYPICAL_UNIT_GE)
        self._learned: set[Features] = set()
        self._learned_loans: list[Loans] = []
        subsets.synthesize_units(variant.needs for variant in flags.variants if not variant.untried)
        self.learn_units()
        self._bound_areas_in_steps()
        self._area = total(
            [
                *self._areas.values(),
                self._core_growth,
                self._multiplexer_inputs() * subsets.multiplexer_ge,
            ]
        )

    def figure(self, name: str) -> Linear:
        bare = self._subsets.bare_costs
        return {
            "ise_area_ge": self._area,
            "area_ge": self._area + bare["area_ge"],
            "core_depth": Linear(constant=bare["core_depth"]),
            "ise_depth": self._depth,
        }[name]

    def is_built(self, features: Features) -> Linear:
        """Is 1 where the hardware has at least these features, and 0 or less elsewhere."""
        return all_of([self._built[feature] for feature in in_order(features)])

    def can_have(self, features: Features) -> bool:
        return features <= self._present.keys()

    def has_part(self, features: Features) -> Linear:
        """Like `is_built`. A unit without settings among the features was measured in its default form."""
        plain = (name for name, unit in by_unit(features).items() if not as_settings(unit))
        settings = [self._present[setting] for name in plain for setting in self._settings_of(name)]
        return self.is_built(features) - total(settings)

    def forbid(self, features: Features, *, and_supersets: bool) -> None:
        if self.can_have(features):
            has_all = all_of([self._present[feature] for feature in in_order(features)])
            others = [flag for feature, flag in self._present.items() if feature not in features]
            self._program.at_most(has_all if and_supersets else has_all - total(others), 0)

    def learn_units(self) -> bool:
        """Takes in the units that were synthesized since the last call, and says if there were any."""
        costs, at_most = self._subsets.unit_costs, self._program.at_most
        new = [unit for unit in costs if unit not in self._learned and self.can_have(unit)]
        self._learned.update(new)
        for unit in new:
            name, applies = _name_of(unit), self.has_part(unit)
            at_most(applies * costs[unit].area_ge - self._areas[name], 0)
            at_most(applies * costs[unit].depth - self._depth, 0)
            if costs[unit].has_result:
                at_most(applies - self._has_result[name], 0)
            for borrows in self._flags_of(costs[unit].loans):
                at_most(applies - borrows, 0)
        if new:
            self._learn_loans()
        return bool(new)

    def _learn_loans(self) -> None:
        """Bounds the core's growth for each mix of what the known units borrow.

        Synthesis is noisy, and a core that lends more may come out smaller. So a row takes the least growth
        of the cores that lend at least as much.
        """
        alone = [NO_LOANS, *(self._subsets.unit_costs[unit].loans for unit in self._learned)]
        mixes = sorted({*alone, Loans.of(alone)}, key=str)
        if mixes == self._learned_loans:
            return
        self._learned_loans = mixes
        for loans in mixes:
            growth = min(self._subsets.core_growth(mix) for mix in mixes if Loans.of([mix, loans]) == mix)
            applies = all_of(self._flags_of(loans) or [self.has_units])
            self._program.at_most(applies * growth - self._core_growth, 0)

    def _flags_of(self, loans: Loans) -> list[Linear]:
        return [self._borrows[loan] for loan, is_borrowed in asdict(loans).items() if is_borrowed]

    def _present_flag(self, feature: Feature) -> Linear:
        flag = self._program.flag(feature)
        uses = self._flags.uses(variant for variant in self._flags.variants if feature in variant.needs)
        for use in uses:
            self._program.at_most(use - flag, 0)
        self._program.at_most(flag - total(uses), 0)
        return flag

    def _built_flag(self, feature: Feature) -> Linear:
        """A group of special cases is not built where all groups with the general instructions are."""
        general = self._subsets.general_forms.get(feature)
        if general is None or not general <= self._present.keys():
            return self._present[feature]
        built = self._program.amount(1)
        for each in in_order(general):
            self._program.at_most(self._present[feature] - self._present[each] - built, 0)
        return built

    def _forbid_two_values_of_a_knob(self) -> None:
        values = defaultdict(list)
        for feature, flag in self._present.items():
            if feature.is_setting:
                values[feature.knob].append(flag)
        for flags in values.values():
            self._program.at_most(total(flags), 1)

    def _bound_areas_in_steps(self) -> None:
        """These rows rule out no choice. They keep the solver from paying for a fraction of a unit."""
        costs = self._subsets.unit_costs
        sizes: dict[str, dict[Variant, float]] = defaultdict(dict)
        for variant in self._flags.variants:
            for unit in self._subsets.units(variant.needs):
                is_always_built = all(self._built[feature] is self._present[feature] for feature in unit)
                has_its_form = as_settings(unit) or not self._settings_of(_name_of(unit))
                if unit in costs and is_always_built and has_its_form:
                    sizes[_name_of(unit)][variant] = costs[unit].area_ge
        for name, size_of in sizes.items():
            self._program.at_most(self._flags.sum_of_largest([size_of]) - self._areas[name], 0)

    def _multiplexer_inputs(self) -> Linear:
        """Counts the units with a result. One such unit alone needs no multiplexer, and counts as none."""
        results, has_several = total(self._has_result.values()), self._program.flag("several results")
        self._program.at_most(results - has_several * len(self._has_result), 1)
        return self._program.largest([results + has_several - 1])

    def _settings_of(self, unit: str) -> list[Feature]:
        return [feature for feature in self._present if feature.unit == unit and feature.is_setting]


def _name_of(unit: Features) -> str:
    return next(iter(unit)).unit
