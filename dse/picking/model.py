"""The choice of variants on one core, as an integer program.

There is a flag for each variant, and each algorithm sets one of its own. Every figure is a linear expression
in the flags. It is built from what has been measured of the variants one by one, so it is only a lower bound
or an estimate of what they give together. The search checks each answer with the real tools.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from dse.picking.candidates import Domain, Variant
from dse.picking.choice import AREA, SUMMED_AREA, TIMES, Measurements, in_decimal
from dse.picking.clock_model import ClockModel
from dse.picking.hardware_model import HardwareModel
from dse.picking.integer_program import IntegerProgram, Linear, all_of, total
from dse.picking.replays import REPLAYED_FIGURES, Activity
from dse.picking.subsets import HARDWARE_FIGURES
from dse.picking.variant_flags import VariantFlags
from dse.picking.workload import CLOCK_FIGURES, CYCLES, Limit

REPLAY_NOISE = 0.01  # through synthesis, a module with more features can switch this much less


class ChoiceModel:
    def __init__(self, domains: Sequence[Domain], measurements: Measurements) -> None:
        self._domains, self._measurements = domains, measurements
        self._program = program = IntegerProgram()
        self._chosen = VariantFlags(program, domains)
        self.hardware = HardwareModel(program, self._chosen, measurements.subsets)
        self.clock = ClockModel(program, self.hardware, measurements.clocks)
        self._expressions: dict[Limit, Linear] = {}
        self._module_amounts: dict[tuple[str, str | None, str], Linear] = {}  # by figure, algorithm, module

    def best(self, objective: Limit) -> tuple[tuple[Variant, ...], float] | None:
        """Returns the variants with the least of the objective, and how much the model takes that to be."""
        expression = self._expression(objective)
        values = self._program.minimize(expression, ties=self._rank_among_equally_fast())
        if values is None:
            return None
        return tuple(variant for variant in self._chosen.variants if values[variant]), in_decimal(
            expression.at(values)
        )

    def add_limit(self, limit: Limit, most: float, margin: float = 0) -> None:
        """A choice must stay `margin` below the limit. Hardware without units needs no margin."""
        is_on_hardware = limit.name in HARDWARE_FIGURES
        allowance = self.hardware.has_units * margin if is_on_hardware else margin
        self._program.at_most(self._expression(limit) + allowance, most)

    def forbid_together(self, variants: Iterable[Variant]) -> None:
        self._program.at_most(all_of([self._chosen[variant] for variant in variants]), 0)

    def learn_activity(self, figure: str, variant: Variant | None, activity: Activity) -> None:
        """Notes that each module switches at least so much where it has those features.

        That holds for the variant's jobs, or without one for the workload's other work.
        """
        algorithm, chosen = (variant.algorithm, [self._chosen[variant]]) if variant else (None, [])
        for name, module in activity.items():
            if (amount := self._module_amounts.get((figure, algorithm, name))) is not None:
                applies = all_of([*chosen, self.hardware.is_built(module.features)])
                self._program.at_most(applies * (module.amount * (1 - REPLAY_NOISE)) - amount, 0)

    def _expression(self, limit: Limit) -> Linear:
        if limit not in self._expressions:
            self._expressions[limit] = self._new_expression(limit)
        return self._expressions[limit]

    def _new_expression(self, limit: Limit) -> Linear:
        if limit.job is not None:
            runs = (
                (variant, record)
                for variant in self._chosen.variants
                for job, record in variant.runs
                if job.index == limit.job
            )
            return self._chosen.sum_of({variant: record.figure("cycles") for variant, record in runs})
        if limit == SUMMED_AREA:
            return self.hardware.figure(AREA.name)
        if limit.name in HARDWARE_FIGURES:
            return self.hardware.figure(limit.name)
        if limit.name in CLOCK_FIGURES:
            return self.clock.figure(limit.name)
        if limit in TIMES:
            most_cycles = sum(max(variant.cycles for variant in domain) for domain in self._domains)
            return self.clock.time(self._expression(CYCLES), most_cycles)
        if limit.name in REPLAYED_FIGURES:
            return self._replayed_figure(limit.name)
        return self._figure_of_contents(limit.name)

    def _figure_of_contents(self, figure: str) -> Linear:
        footprints, variants = self._measurements.footprints, self._chosen.variants
        footprints.prepare(variants, figure)
        sizes: dict[str, dict[Variant, float]] = defaultdict(dict)
        for variant in variants:
            for name, size in footprints.contents(variant, figure).items():
                sizes[name][variant] = size
        return self._chosen.sum_of_largest(sizes.values())

    def _replayed_figure(self, figure: str) -> Linear:
        """Adds up an amount for each algorithm and module. The records give the first bounds on those."""
        replays = self._measurements.replays(figure)
        recorded = {variant: replays.recorded(variant) for variant in self._chosen.variants}
        modules = sorted({name for activity in recorded.values() for name in activity})
        amounts = []
        for domain in self._domains:
            typical = max(variant.weighted(figure) for variant in domain)
            for name in modules:
                amount = self._module_amounts[figure, domain[0].algorithm, name] = self._program.amount(
                    typical
                )
                own = {
                    variant: recorded[variant][name].amount for variant in domain if name in recorded[variant]
                }
                self._program.at_most(self._chosen.sum_of(own) * (1 - REPLAY_NOISE) - amount, 0)
                amounts.append(amount)
        if on_the_bare_core := replays.other_work(frozenset()):
            typical = sum(module.amount for module in on_the_bare_core.values())
            for name in modules:
                amounts.append(self._program.amount(typical))
                self._module_amounts[figure, None, name] = amounts[-1]
            self.learn_activity(figure, None, on_the_bare_core)
        return total(amounts)

    def _rank_among_equally_fast(self) -> Linear:
        equals = (group for domain in self._domains for _, group in groupby(domain, key=lambda v: v.cycles))
        return self._chosen.sum_of({variant: rank for group in equals for rank, variant in enumerate(group)})
