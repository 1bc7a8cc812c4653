"""Answers, for any limits, which of a workload's measured choices is the best."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product

from dse.design.hardware import Hardware
from dse.design.variants import hardware_choices
from dse.picking.candidates import Domain, Variant, measured_variants
from dse.picking.choice import AREA, COPIES, Choice, Measurements
from dse.picking.clocks import Clocks
from dse.picking.features import CoreKey, Feature, Features, as_features, core_key
from dse.picking.footprints import LINKED_FIGURES, Footprints
from dse.picking.image_runs import ImageRuns
from dse.picking.replays import EnergyReplays, ToggleReplays
from dse.picking.search import Checks, ChoiceSearch, just_below
from dse.picking.subsets import Subsets
from dse.picking.workload import CYCLES, DEADLINE, OBJECTIVES, STANDARD_ONLY, Limit, Limits, Workload, without
from dse.workers.workspace import Workspace

ONE_COPY_ALLOWANCE = 0.005  # the share of the objective that it may cost to have a shared kernel only once


@dataclass(frozen=True)
class Answer:
    choice: Choice  # the one to recommend
    fastest: Choice  # the best in the objective, which may have a kernel twice
    is_exact: bool  # the search passed over no measured choice that might have been better


class Solver:
    def __init__(self, workspace: Workspace, workload: Workload, untried: Iterable[Variant] = ()) -> None:
        """`untried` are estimates of variants that are not measured. Their images cannot be run."""
        self.workload, platform = workload, workspace.catalog.platform
        untried = list(untried)
        self.variants = [
            [
                *measured_variants(algorithm, workspace.known(algorithm.kernel.name), platform),
                *(variant for variant in untried if variant.algorithm == algorithm.kernel.name),
            ]
            for algorithm in workload.algorithms
        ]
        self.failure: str | None = None  # why an image whose jobs are right alone has failed
        self._is_exact = True
        self._cores = [
            (core_key(hardware.knobs), forced)
            for hardware in hardware_choices(platform, workload.hardware)
            for forced in _forced_features(hardware, workload)
        ]
        self._measurements = cache(partial(_measurements, workspace, workload, Footprints(workspace)))
        self._domains = cache(self._fitted_variants)

    def answer(self, limits: Limits) -> Answer | None:
        """Finds the least of the objective, and among equally good choices the smallest area.

        A choice that is hardly worse wins if it has one copy of a shared kernel where the fastest has two.
        """
        self._is_exact, objective = True, self.workload.objective
        if (fastest := self.least(objective, limits)) is None:
            return None
        is_exact, choice = self._is_exact, fastest
        if fastest.measurements.footprints.has_a_kernel_twice(fastest.variants):
            near = within(limits, objective, fastest.amount(objective) * (1 + ONE_COPY_ALLOWANCE))
            if fewer := self.least(COPIES, near, below=fastest.amount(COPIES), checks=self.rough_checks):
                choice = self.least(objective, {**near, COPIES: fewer.amount(COPIES)}) or fastest
            limits = {**limits, COPIES: choice.amount(COPIES)}
        as_good = {**limits, CYCLES: choice.cycles, objective: choice.amount(objective)}
        smaller = self.least(AREA, as_good, below=choice.amount(AREA))
        return Answer(smaller or choice, fastest, is_exact)

    @property
    def rough_checks(self) -> Checks:
        """The least that keeps a limit on the objective. Records tell cycles, but neither time nor energy."""
        return Checks.BUILD if self.workload.objective == CYCLES else Checks.RUN

    def best(self, limits: Limits) -> Choice | None:
        answer = self.answer(limits)
        return answer.choice if answer else None

    def least(
        self, objective: Limit, limits: Limits, *, below: float | None = None, checks: Checks = Checks.RUN
    ) -> Choice | None:
        """Returns the choice within the limits that has the least of the objective, if that is `below`."""
        best = None
        for core, forced in self._cores:
            domains = self._domains(core, forced, Limit(STANDARD_ONLY) in limits)
            admitted = [tuple(variant for variant in domain if admits(variant, limits)) for domain in domains]
            if not all(admitted):
                continue
            own_limit = {} if below is None else {objective: just_below(objective, below)}
            search = ChoiceSearch(
                self._measurements(core), admitted, objective, without(limits, objective) | own_limit, checks
            )
            if found := search.run():
                best, below = found, _amount(found, objective, checks)
            self._is_exact &= search.is_exact
            self.failure = search.failure or self.failure
        # The objective's own limit comes last, since an image can do better than its records let one expect.
        return best if best and below is not None and below <= limits.get(objective, math.inf) else None

    def keeps(self, choice: Choice, limits: Limits) -> bool:
        """Checks a choice in full that was found with fewer checks."""
        domains = [(variant,) for variant in choice.variants]
        return ChoiceSearch(choice.measurements, domains, CYCLES, limits, Checks.RUN).run() is not None

    def least_core_depth(self) -> float:
        """The depth of the shallowest core on which every job is measured."""
        cores = (core for core, forced in self._cores if all(self._domains(core, forced, False)))
        return min(self._measurements(core).subsets.bare_costs["core_depth"] for core in cores)

    def _fitted_variants(self, core: CoreKey, forced: Features, is_standard_only: bool) -> Sequence[Domain]:
        """Returns each algorithm's variants on this core, each with all the hardware that it brings."""
        rows = [[variant for variant in row if variant.core == core] for row in self.variants]
        if not all(rows):
            return [()]
        whole_extensions = cache(self._measurements(core).subsets.whole_extensions)

        def fitted(variant: Variant) -> list[Variant]:
            needs = variant.needs | forced
            completions = whole_extensions(needs) if is_standard_only else [needs]
            return [
                variant if each == variant.needs else replace(variant, needs=each) for each in completions
            ]

        return [
            tuple(sorted((each for v in row for each in fitted(v)), key=lambda v: v.rank)) for row in rows
        ]


def admits(variant: Variant, limits: Limits) -> bool:
    """Whether each of the variant's records keeps the limits on its own."""
    for job, record in variant.runs:
        if record.constant_time is False and job.needs_constant_time(limits):
            return False
        if record.figure("cycles") > limits.get(Limit(DEADLINE, job.index), math.inf):
            return False
        if any(record.figure(name) > limits.get(Limit(name), math.inf) for name in LINKED_FIGURES):
            return False
    return True


def within(limits: Limits, limit: Limit, most: float) -> dict[Limit, float]:
    """Adds a limit, unless there is a tighter one."""
    return {**limits, limit: min(most, limits.get(limit, math.inf))}


def _amount(choice: Choice, objective: Limit, checks: Checks) -> float:
    is_unchecked = objective in OBJECTIVES and checks < Checks.RUN
    return choice.estimate(objective) if is_unchecked else choice.amount(objective)


def _measurements(
    workspace: Workspace, workload: Workload, footprints: Footprints, core: CoreKey
) -> Measurements:
    subsets = Subsets(workspace, core)
    clocks = Clocks(subsets, workload.other_cycles, workload.clock_mhz)
    replays = ToggleReplays(subsets), EnergyReplays(subsets, clocks)
    return Measurements(subsets, footprints, ImageRuns(subsets), clocks, *replays)


def _forced_features(hardware: Hardware, workload: Workload) -> list[Features]:
    """Forced units belong to the core: their knobs rest at the default, unless the workload lists values."""
    listed = {name: row for algorithm in workload.algorithms for name, row in algorithm.settings.items()}
    settings = [
        [Feature(unit.name, name, value) for value in listed.get(f"{unit.name}.{name}", [knob.default])]
        for unit in hardware.units
        for name, knob in unit.knobs.items()
    ]
    return [as_features(hardware.groups).union(chosen) for chosen in product(*settings)]
