"""Finds the fastest choice within limits on one core, by branch and bound.

A node is a set of variants for each algorithm. Its fastest combination, hardware aside, bounds its cycles.
Nodes are opened in that order, so the first combination that really fits is the best, and only contenders are
synthesized and linked. Where the hardware does not fit, every other answer must do without one of its
features; where the image does not fit, without one of its variants. Where idle units switch too much, what
they showed raises the bounds of every node that has them.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, count

from dse.pick.candidates import Variant, needs_of
from dse.pick.choice import AREA, CYCLES, SUMMED_AREA, Choice
from dse.pick.features import Features, by_unit
from dse.pick.footprints import Contents, Footprints
from dse.pick.packing import Domain, Packer
from dse.pick.replays import REPLAYED_FIGURES, Replays
from dse.pick.subsets import DEPTH_FIGURES, HARDWARE_FIGURES, Costs, Subsets
from dse.pick.workload import DEMANDS, Limit, Limits

STEP = 0.005  # less than any two areas or sizes differ by
ROUNDING = 0.5  # replayed figures are whole numbers

Node = tuple[Features, Sequence[Domain]]  # the features that its answers have, and their variants


class ChoiceSearch:
    def __init__(
        self,
        subsets: Subsets,
        footprints: Footprints,
        replays: Callable[[str], Replays],
        domains: Sequence[Domain],
        limits: Limits,
    ) -> None:
        self._subsets, self._footprints, self._replays, self._all = subsets, footprints, replays, domains
        figures = {limit.name: most for limit, most in limits.items() if limit.job is None}
        self._max_cycles = figures.pop(CYCLES.name, math.inf)
        self._max_sum = figures.pop(SUMMED_AREA.name, math.inf)
        self._on_replay = {name: figures.pop(name) for name in REPLAYED_FIGURES if name in figures}
        self._on_hardware = {name: most for name, most in figures.items() if name in HARDWARE_FIGURES}
        self._on_code = {n: most for n, most in figures.items() if n not in (*HARDWARE_FIGURES, *DEMANDS)}
        self._packer = Packer(domains, self._on_code, footprints.contents)
        self._activities = cache(lambda variant, name: [replays(name).recorded(variant)])
        self._may_fit = cache(lambda features: self._is_bound_within(subsets.floor(features)))

    def run(self) -> Choice | None:
        heap: list[tuple[float, int, Node, Choice]] = []
        serial = count()
        nodes: Iterator[Node] = iter([(frozenset(), self._all)])
        while True:
            for required, domains in nodes:
                left = [tuple(v for v in domain if self._may_fit(required | v.needs)) for domain in domains]
                if (choice := self._relaxed(required, left)) and choice.cycles <= self._max_cycles:
                    heapq.heappush(heap, (choice.cycles, next(serial), (required, left), choice))
            if not heap:
                return None
            *_, node, choice = heapq.heappop(heap)
            if self._is_ruled_out(node[0], choice):
                nodes = iter([node])
                continue
            features = self._fitting_hardware(choice.features)
            if features is None:
                nodes = self._without_a_feature(node, choice.features)
            elif any(choice.figure(name) > most for name, most in self._on_code.items()):
                nodes = _without_a_variant(node, choice.variants)
            elif self._switches_too_much(replace(choice, features=features)):
                nodes = self._with_less_switching(node, choice)
            else:
                return replace(choice, features=features)

    def _relaxed(self, required: Features, domains: Sequence[Domain]) -> Choice | None:
        def contents(variant: Variant, figure: str) -> Contents:
            if figure not in self._on_replay:
                return self._footprints.contents(variant, figure)
            return {variant.algorithm: self._least_replayed(variant, figure, required)}

        packer = self._packer
        if self._on_replay and all(domains):
            replayed = {name: most + ROUNDING for name, most in self._on_replay.items()}
            packer = Packer(domains, self._on_code | replayed, contents)
        chosen = packer.fastest(domains)
        if chosen is None:
            return None
        return Choice(chosen, needs_of(chosen), self._subsets, self._footprints, self._replays)

    def _is_ruled_out(self, required: Features, choice: Choice) -> bool:
        """By the bounds on toggles, which every replay raises."""
        return any(
            sum(self._least_replayed(v, name, required) for v in choice.variants) > most + 2 * ROUNDING
            for name, most in self._on_replay.items()
        )

    def _least_replayed(self, variant: Variant, name: str, required: Features) -> float:
        return self._replays(name).floor(self._activities(variant, name), required | variant.needs)

    def _switches_too_much(self, choice: Choice) -> bool:
        """A replay takes seconds, so the bounds come first."""
        if self._is_ruled_out(choice.features, choice):
            return True
        return any(choice.figure(name) > most for name, most in self._on_replay.items())

    def _with_less_switching(self, node: Node, choice: Choice) -> Iterator[Node]:
        """Without one of its features; or with all of them, where the bounds then rule this choice out."""
        required, domains = node
        if not self._is_ruled_out(choice.features, choice):
            for name in self._on_replay:
                activities = self._replays(name).activities(choice.variants, choice.features)
                for variant, activity in zip(choice.variants, activities, strict=True):
                    self._activities(variant, name).append(activity)
        if choice.features <= required and not self._is_ruled_out(required, choice):
            return _without_a_variant(node, choice.variants)
        return chain(self._without_a_feature(node, choice.features), [(required | choice.features, domains)])

    def _fitting_hardware(self, features: Features) -> Features | None:
        """The features, if they fit. Synthesis is noisy, so a measured superset may fit where they do not."""
        subsets = self._subsets
        if not (self._may_fit(features) and self._is_bound_within(subsets.summed(features))):
            return None
        if not self._on_hardware or self._is_within(subsets.exact(features)):
            return features
        everything = [variant for domain in self._all for variant in domain]
        measured = {*subsets.synthesized(), *(variant.needs for variant in everything)}
        supersets = [
            wider
            for wider in sorted(measured, key=lambda each: sorted(map(str, each)))
            if wider > features and wider == needs_of([v for v in everything if v.needs <= wider])
            if self._may_fit(wider) and self._is_within(subsets.exact(wider))
        ]
        return min(supersets, key=lambda wider: subsets.exact(wider)[AREA.name], default=None)

    def _without_a_feature(self, node: Node, features: Features) -> Iterator[Node]:
        """The dearest features come first, so that the later nodes, which have them, are soon too dear."""
        (required, domains), subsets = node, self._subsets
        depths = {name: most for name, most in self._on_hardware.items() if name in DEPTH_FIGURES}

        def is_too_deep(subset: Features) -> bool:
            return any(subsets.exact(subset)[name] > most for name, most in depths.items())

        # No sum tells how deep the port is. Where only that fails, synthesis finds the few units to blame.
        by_depth = (
            self._may_fit(features)
            and self._is_bound_within(subsets.summed(features))
            and is_too_deep(features)
        )
        figure = "ise_depth" if by_depth else AREA.name
        units = by_unit(features)
        for unit in sorted(units, key=lambda unit: (-subsets.floor(units[unit])[figure], unit)):
            for feature in sorted(units[unit] - required, key=str):
                yield required, [tuple(v for v in domain if feature not in v.needs) for domain in domains]
                required |= {feature}
                if not self._may_fit(required):
                    return
            if by_depth and is_too_deep(required & features):
                return

    def _is_bound_within(self, costs: Costs) -> bool:
        area = costs[AREA.name]
        return area < math.inf and area <= self._max_sum and self._is_within(costs, margin=2 * STEP)

    def _is_within(self, costs: Costs, margin: float = 0) -> bool:
        return all(costs[name] <= most + margin for name, most in self._on_hardware.items())


def just_below(limit: Limit, amount: float) -> float:
    """Weights may put two sums of cycles arbitrarily close."""
    return math.nextafter(amount, -math.inf) if limit == CYCLES else amount - max(STEP, amount * 1e-12)


def _without_a_variant(node: Node, chosen: Sequence[Variant]) -> Iterator[Node]:
    required, domains = node
    for index, variant in enumerate(chosen):
        others = tuple(other for other in domains[index] if other is not variant)
        yield required, [*((kept,) for kept in chosen[:index]), others, *domains[index + 1 :]]
