"""The fastest variants, one for each algorithm, whose pieces fit the limits on code. Hardware is ignored."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from dse.pick.candidates import Variant
from dse.pick.footprints import Contents

Domain = tuple[Variant, ...]  # the variants still open to one algorithm, the fastest first
TOLERANCE = 1e-14  # a weighted sum depends on the order of its terms


class Load(NamedTuple):
    """An amount of one figure."""

    own: float
    shared: Contents  # the pieces that another algorithm may bring too

    @property
    def total(self) -> float:
        return self.own + sum(self.shared.values())

    def joined(self, other: "Load") -> "Load":
        more = {name: size for name, size in other.shared.items() if size > self.shared.get(name, 0)}
        return Load(self.own + other.own, {**self.shared, **more} if more else self.shared)

    def is_never_above(self, other: "Load") -> bool:
        """Whether it adds no more than the other, whatever else is in the image."""
        if self.own > other.own:
            return False
        excess = sum(max(0, size - other.shared.get(name, 0)) for name, size in self.shared.items())
        return self.own + excess <= other.own


class Packer:
    def __init__(
        self,
        domains: Sequence[Domain],
        limits: Mapping[str, float],
        pieces: Callable[[Variant, str], Contents],
    ) -> None:
        self._limits = [most * (1 + TOLERANCE) for most in limits.values()]
        self._loads: dict[Variant, list[Load]] = {variant: [] for domain in domains for variant in domain}
        for figure in limits:
            users = Counter(name for d in domains for name in {n for v in d for n in pieces(v, figure)})
            for variant, loads in self._loads.items():
                shared = {name: size for name, size in pieces(variant, figure).items() if users[name] > 1}
                own = sum(size for name, size in pieces(variant, figure).items() if users[name] == 1)
                loads.append(Load(own, shared))
        self._is_never_above = cache(
            lambda a, b: all(map(Load.is_never_above, self._loads[a], self._loads[b]))
        )
        self._front, self._search = cache(self._non_dominated), cache(self._branch_and_bound)

    def fastest(self, domains: Sequence[Domain]) -> tuple[Variant, ...] | None:
        if not all(domains):
            return None
        if not self._limits:
            return tuple(domain[0] for domain in domains)
        return self._search(tuple(map(self._front, domains)))

    def _non_dominated(self, domain: Domain) -> Domain:
        kept: list[Variant] = []
        for variant in domain:
            if not any(self._is_never_above(faster, variant) for faster in reversed(kept)):
                kept.append(variant)
        return tuple(kept)

    def _branch_and_bound(self, domains: tuple[Domain, ...]) -> tuple[Variant, ...] | None:
        order = sorted(domains, key=lambda domain: domain[0].cycles - domain[-1].cycles)
        # For each depth: the least cycles of the algorithms that follow, and the room that they leave.
        least_cycles, rooms = [0.0], [self._limits]
        for domain in order[:0:-1]:
            least = [
                min(load.own for load in loads)
                for loads in zip(*map(self._loads.__getitem__, domain), strict=True)
            ]
            least_cycles.insert(0, least_cycles[0] + domain[0].cycles)
            rooms.insert(0, [room - amount for room, amount in zip(rooms[0], least, strict=True)])
        best: tuple[Variant, ...] = ()
        best_cycles = float("inf")

        def extend(chosen: tuple[Variant, ...], cycles: float, loads: Sequence[Load]) -> None:
            nonlocal best, best_cycles
            depth = len(chosen)
            if depth == len(order):
                best, best_cycles = chosen, cycles
                return
            for variant in order[depth]:
                if cycles + variant.cycles + least_cycles[depth] >= best_cycles:
                    break
                joined = list(map(Load.joined, loads, self._loads[variant]))
                if all(load.total <= room for load, room in zip(joined, rooms[depth], strict=True)):
                    extend((*chosen, variant), cycles + variant.cycles, joined)

        extend((), 0, [Load(0, {})] * len(self._limits))
        return tuple(best[order.index(domain)] for domain in domains) if best else None
