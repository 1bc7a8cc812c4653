"""Answers, for any limits, which of a workload's measured choices is the best."""

import math
from dataclasses import replace
from functools import cache, partial
from itertools import product

from dse.design import variants
from dse.design.hardware import Hardware
from dse.pick.candidates import Variant, measured_variants
from dse.pick.choice import AREA, CYCLES, Choice
from dse.pick.features import CoreKey, Feature, Features, as_features, core_key
from dse.pick.footprints import LINKED_FIGURES, Footprints
from dse.pick.packing import Domain
from dse.pick.replays import Replays
from dse.pick.search import STEP, ChoiceSearch
from dse.pick.subsets import Subsets
from dse.pick.workload import DEADLINE, STANDARD_ONLY, Limit, Limits, Workload
from dse.workers.workspace import Workspace


class Solver:
    def __init__(self, workspace: Workspace, workload: Workload) -> None:
        self.workload, platform = workload, workspace.catalog.platform
        self.variants = [
            list(measured_variants(algorithm, workspace.known(algorithm.kernel.name), platform))
            for algorithm in workload.algorithms
        ]
        self._footprints = Footprints(workspace)
        self._cores = [
            (core_key(hardware.knobs), forced)
            for hardware in variants.hardware_choices(platform, workload.hardware)
            for forced in _forced_features(hardware, workload)
        ]
        self._subsets = cache(lambda core: Subsets(workspace, core))
        self._replays = cache(lambda core, figure: Replays(self._subsets(core), figure))
        self._domains = cache(self._fitted_variants)

    def best(self, limits: Limits) -> Choice | None:
        """The fewest cycles; of equally fast choices, the smallest area."""
        choice = self.fastest(limits)
        while choice:
            smaller = self.fastest({**limits, CYCLES: choice.cycles, AREA: choice.amount(AREA) - STEP})
            if smaller is None:
                break
            choice = smaller
        return choice

    def fastest(self, limits: Limits) -> Choice | None:
        best = None
        for core, forced in self._cores:
            domains = self._domains(core, forced, Limit(STANDARD_ONLY) in limits)
            admitted = [tuple(variant for variant in d if _admits(variant, limits)) for d in domains]
            if all(admitted):
                if any(Limit(name) in limits for name in LINKED_FIGURES):
                    self._footprints.link([variant] for domain in admitted for variant in domain)
                subsets, replays = self._subsets(core), partial(self._replays, core)
                found = ChoiceSearch(subsets, self._footprints, replays, admitted, limits).run()
                if found and (best is None or found.cycles < best.cycles):
                    best, limits = found, {**limits, CYCLES: found.cycles}
        return best

    def least_core_depth(self) -> float:
        """Among the cores on which every job is measured."""
        cores = (core for core, forced in self._cores if all(self._domains(core, forced, False)))
        return min(self._subsets(core).bare_costs["core_depth"] for core in cores)

    def _fitted_variants(self, core: CoreKey, forced: Features, standard: bool) -> list[Domain]:
        """The variants of this core, each with all the hardware that it would bring along."""
        domains = [[variant for variant in row if variant.core == core] for row in self.variants]
        if not all(domains):
            return [()]
        subsets = self._subsets(core)
        completions = cache(subsets.whole_extensions) if standard else lambda needs: [needs]
        fitted = [
            sorted(
                (replace(v, needs=needs) for v in domain for needs in completions(v.needs | forced)),
                key=lambda variant: variant.rank,
            )
            for domain in domains
        ]
        subsets.note_units({variant.needs for domain in fitted for variant in domain})
        return list(map(tuple, fitted))


def _forced_features(hardware: Hardware, workload: Workload) -> list[Features]:
    """Forced units belong to the core: their knobs rest at the default, unless the workload lists values."""
    listed = {
        name: values for algorithm in workload.algorithms for name, values in algorithm.settings.items()
    }
    settings = [
        [Feature(unit.name, name, value) for value in listed.get(f"{unit.name}.{name}", [knob.default])]
        for unit in hardware.units
        for name, knob in unit.knobs.items()
    ]
    return [as_features(hardware.groups).union(chosen) for chosen in product(*settings)]


def _admits(variant: Variant, limits: Limits) -> bool:
    """Whether each of its records keeps the limits on its own."""
    for job, record in variant.runs:
        if job.has_secret and job.needs_constant_time(limits) and not record.constant_time:
            return False
        if record.figure("cycles") > limits.get(Limit(DEADLINE, job.index), math.inf):
            return False
        if any(record.figure(name) > limits.get(Limit(name), math.inf) for name in LINKED_FIGURES):
            return False
    return True
