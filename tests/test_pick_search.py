"""The search against brute force, on made-up variants whose bounds are loose on purpose."""

import math
import random
from itertools import product
from types import SimpleNamespace

import pytest

from dse.design.job import Job
from dse.measure.image_run import FailedRun, ImageRun, JobRun
from dse.measure.record import Record
from dse.measure.timing import Clock
from dse.picking import search
from dse.picking.candidates import Variant
from dse.picking.choice import AREA, Choice, Measurements
from dse.picking.clocks import Clocks
from dse.picking.features import Feature, by_unit, in_order
from dse.picking.replays import ModuleActivity, ToggleReplays
from dse.picking.search import Checks, ChoiceSearch
from dse.picking.subsets import Subsets
from dse.picking.tasks import UnitCost
from dse.picking.workload import CYCLES, DEADLINE, TIME, Limit, WorkloadJob
from dse.render.signals import Loans

GROUPS = [Feature(unit, group) for unit in "abc" for group in "xy"]
FORMS = [Feature("a", "latency", value) for value in (1, 2)]
THIRD_SOURCES = {Feature("a", "y"), Feature("c", "x")}
SIZES = ("code_bytes", "static_bytes")


class MadeUpHardware(Subsets):
    """A unit costs the sum of its features. The port adds to that, and is noisy."""

    multiplexer_ge = 3

    def __init__(self, rng):
        self.general_forms = {Feature("b", "x"): frozenset([Feature("c", "y")])}
        self.unit_costs, self.areas = {}, {}
        self._area = {feature: rng.randint(25, 100) for feature in (*GROUPS, *FORMS)}
        self._area[Feature("c", "y")] += self._area[Feature("b", "x")] + 30
        self._depth = {feature: rng.randint(1, 9) for feature in (*GROUPS, *FORMS)}
        self._depth[Feature("c", "y")] += self._depth[Feature("b", "x")]
        self.bare_costs = {"area_ge": 0, "ise_area_ge": 0, "core_depth": 9, "ise_depth": 0}

    def core_growth(self, loans):
        return 7 + 40 * loans.third_source + 9 * loans.multiplier

    def synthesize_units(self, subsets):
        for unit in (unit for features in subsets for unit in self.units(features)):
            area, depth = sum(map(self._area.get, unit)), max(map(self._depth.get, unit))
            loans = Loans(third_source=bool(unit & THIRD_SOURCES), multiplier=Feature("a", "x") in unit)
            self.unit_costs[unit] = UnitCost(area, depth, has_result=True, loans=loans)

    def exact(self, features):
        summed, units = self.summed(features), len(self.units(features))
        noise = random.Random(str(in_order(features))).randint(0, 15) if features else 0
        self.areas[features] = None
        return {
            "area_ge": summed["area_ge"] + 5 * units + noise,
            "ise_depth": summed["ise_depth"] + units // 2,
        }


class MadeUpCode:
    def __init__(self):
        self.of = {}

    def prepare(self, variants, figure):
        pass

    def contents(self, variant, figure):
        return {variant.algorithm: variant.cycles} if figure == "cycles" else self.of[variant, figure]

    def figure(self, variants, figure):
        rows = [self.of[variant, figure] for variant in variants]
        padding = sum(variant.cycles for variant in variants) % 7
        return padding + sum(max(row.get(name, 0) for row in rows) for name in set().union(*rows))


class MadeUpClocks(Clocks):
    """The slowest feature sets the period, and each unit adds a little. `scatter` moves it at random."""

    def __init__(self, hardware, rng, scatter=0):
        super().__init__(hardware, other_cycles=rng.choice([0, 40, 400]))
        self._period = {feature: rng.choice([4, 4, 4.2, 5, 7]) for feature in (*GROUPS, *FORMS)}
        self._period[Feature("c", "y")] = max(
            self._period[Feature("c", "y")], self._period[Feature("b", "x")]
        )
        self.scatter = scatter

    def measure(self, subsets):
        for built in map(self._subsets.built, subsets):
            period = max(map(self._period.get, built), default=4) + len(by_unit(built)) / 16
            period *= 1 + self.scatter * (random.Random(str(in_order(built))).random() - 0.5)
            self.timed[built] = Clock(period, period / 4, self.scatter, [], [])

    def suspect(self, features):
        units = by_unit(self._subsets.built(features)).values()
        return max(units, key=lambda unit: max(map(self._period.get, unit)), default=frozenset())


class MadeUpReplays(ToggleReplays):
    """Each unit switches with each variant, the more so the more features it has; so does the core."""

    def __init__(self, hardware):
        self._built = hardware.built

    def activities(self, variants, features):
        return [self._activity(variant, self._built(features)) for variant in variants]

    def recorded(self, variant):
        return self._activity(variant, self._built(variant.needs))

    def other_work(self, features):
        return self._activity(None, self._built(features))

    def _activity(self, variant, built):
        def rate(feature):
            return random.Random(f"{variant and variant.records[0].id} {feature}").randint(0, 8)

        units = {name: ModuleActivity(unit, sum(map(rate, unit))) for name, unit in by_unit(built).items()}
        return {**units, "core": ModuleActivity(built, 5 * rate(None) + len(built))}


def made_up_run(variants):
    """Some inputs take longer than the timed one, and the first two algorithms do not always get along."""
    if (variants[0].cycles + variants[1].cycles) % 11 == 0:
        return FailedRun("they clash", None)
    figures = {
        "instructions": 0,
        "inputs": 2,
        "constant_time": True,
        "context_bytes": 0,
        "stack_and_heap_bytes": 0,
    }
    cycles = [variant.records[0].cycles for variant in variants]
    return ImageRun(tuple(JobRun(cycles=each, worst_cycles=each + each % 9, **figures) for each in cycles))


def made_up_workload(rng, algorithms):
    hardware, code, domains = MadeUpHardware(rng), MadeUpCode(), []
    for index in range(algorithms):
        variants = []
        for number in range(rng.randint(1, 6)):
            record = Record(f"{index}.{number}", str(index), {}, {}, cycles=rng.randint(1, 60), toggles=50)
            needs = set(rng.sample(GROUPS, rng.randint(0, 2)))
            if any(feature.unit == "a" for feature in needs):
                needs.add(rng.choice(FORMS))
            job = WorkloadJob(index, Job((), 0), weight=1 + index % 4, may_leak=False)
            variants.append(Variant(((job, record),), frozenset(needs)))
            for figure in SIZES:
                tables = {name: rng.choice([10, 20]) for name in rng.sample("pqr", rng.randint(0, 2))}
                code.of[variants[-1], figure] = {f"own {index}": rng.randint(1, 30), **tables}
        domains.append(tuple(sorted(variants, key=lambda variant: variant.cycles)))
    runs = SimpleNamespace(outcome=made_up_run)
    return Measurements(
        hardware, code, runs, MadeUpClocks(hardware, rng), MadeUpReplays(hardware), None
    ), domains


def fits(choice, limits):
    works = len(choice.features & set(FORMS)) < 2 and isinstance(made_up_run(choice.variants), ImageRun)
    return works and all(choice.amount(limit) <= most for limit, most in limits.items())


RANGES = {
    AREA: (80, 450),
    Limit("ise_depth"): (6, 14),
    Limit("toggles"): (200, 500),
    Limit("code_bytes"): (70, 130),
    Limit("static_bytes"): (70, 130),
    Limit(DEADLINE, 0): (25, 65),
}
CLOCK_RANGES = {Limit("period_ns"): (5, 8), TIME: (1, 4)}


@pytest.mark.parametrize(
    "objective",
    [
        CYCLES,
        TIME,
        AREA,
        *map(Limit, ["period_ns", "ise_depth", "code_bytes", "toggles"]),
        Limit(DEADLINE, 0),
    ],
    ids=str,
)
def test_the_search_finds_what_brute_force_finds(objective, monkeypatch):
    monkeypatch.setattr(search, "PATIENCE", math.inf)
    monkeypatch.setattr(search, "TIMING_PATIENCE", math.inf)
    monkeypatch.setattr(search, "LAYOUT_NOISE", 0)
    outcomes = set()
    for seed in range({CYCLES: 100, TIME: 40}.get(objective, 20)):
        rng = random.Random(seed)
        measurements, domains = made_up_workload(rng, algorithms=4)
        ranges = RANGES | (CLOCK_RANGES if seed % 3 == 0 else {})
        limits = {limit: rng.randint(*span) for limit, span in ranges.items() if rng.random() < 0.5}
        found = ChoiceSearch(measurements, domains, objective, limits, Checks.RUN).run()

        choices = [Choice(variants, measurements) for variants in product(*domains)]
        least, unlimited = (
            min((choice.amount(objective) for choice in choices if fits(choice, kept)), default=None)
            for kept in (limits, {})
        )
        assert (found and found.amount(objective)) == least, seed
        assert found is None or fits(found, limits)
        outcomes.add("nothing fits" if found is None else least > unlimited)
    assert outcomes == {"nothing fits", True, False}


def test_the_least_time_is_found_to_within_the_scatter_from_a_few_timings():
    timed = subsets = 0
    for seed in range(15):
        measurements, domains = made_up_workload(random.Random(seed), algorithms=4)
        measurements.clocks.scatter = 0.05
        searching = ChoiceSearch(measurements, domains, TIME, {}, Checks.RUN)
        found = searching.run()
        timed += len(measurements.clocks.timed)
        choices = [Choice(variants, measurements) for variants in product(*domains)]
        if times := [choice.amount(TIME) for choice in choices if fits(choice, {})]:
            assert searching.is_exact
            assert found.amount(TIME) <= min(times) * 1.05, seed
        subsets += len(measurements.clocks.timed)
    assert timed < subsets / 3


def test_countless_near_misses_end_the_search_with_a_choice_that_fits():
    measurements, domains = made_up_workload(random.Random(1), algorithms=30)
    code, linked = measurements.footprints, []

    def far_above_the_bound(variants, figure):
        linked.append(variants)
        return MadeUpCode.figure(code, variants, figure) + 40

    code.figure = far_above_the_bound
    limits = {Limit("code_bytes"): 450}
    searching = ChoiceSearch(measurements, domains, CYCLES, limits, Checks.BUILD)
    assert searching.run().figure("code_bytes") <= 450
    assert not searching.is_exact
    assert search.PATIENCE < len(linked) < search.PATIENCE + 10
