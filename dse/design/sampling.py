"""Chooses the points that a search may consider: all of a small space, and a sample of a large one."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from dse.catalog.cores import DEFAULT_CORE
from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.design import variants
from dse.design.job import Job
from dse.design.point import Point
from dse.design.settings import Settings
from dse.design.variants import InOrder, TooManyPoints

MOST_LISTED = 20_000  # a space with more points is sampled
DRAWS = 1_000
MOST_CENTRES = 32  # points whose neighbours join a sample
TRIES_OF_A_DRAW = 2_000  # knob values; a draw that the rules still refuse then is given up


@dataclass(frozen=True)
class Variants:
    """The points of one kernel under some settings."""

    kernel: Kernel
    platform: Platform
    settings: Settings
    job: Job

    def __iter__(self) -> Iterator[Point]:
        return variants.points(self.kernel, self.platform, self.settings, self.job)

    def listed(self, most: int = 0) -> list[Point] | None:
        """All points, or None if they are more than `most` and too many to list for a search."""
        limit = max(most, MOST_LISTED)
        with suppress(TooManyPoints):
            points = list(islice(self, limit + 1))
            return points if len(points) <= limit else None
        return None

    def sample(self, known: Iterable[Point], centres: Sequence[Point], seed: int) -> list[Point]:
        """The first point, the `known` ones, the neighbours of `centres`, and random ones.

        A search that centres each sample on its best points so far can walk to points that no draw would hit.
        """
        rng = random.Random(seed)
        wishes: list[Values] = [{}]
        for centre in centres[:MOST_CENTRES]:
            wishes += self._one_knob_from({"core": DEFAULT_CORE, **centre.changes})
        wishes += [{name: rng.choice(values) for name, values in self._allowed.items()} for _ in range(DRAWS)]
        drawn = [point for wish in wishes if (point := self.nearest(wish))]
        if not drawn:
            raise variants.too_large(self.kernel, f"{TRIES_OF_A_DRAW:,} knob values to try for one point")
        return list(dict.fromkeys([*drawn, *known]))

    def holds(self, point: Point) -> bool:
        return self.nearest({"core": DEFAULT_CORE, **point.changes}) == point

    def nearest(self, wish: Values) -> Point | None:
        """A point with these knob values, as far as the rules allow them."""
        ordered = {
            name: InOrder(sorted(values, key=lambda value: value != wish[name]))
            for name, values in self._allowed.items()
            if name in wish
        }
        settings = {**self.settings, **ordered}
        with suppress(TooManyPoints):
            return next(
                variants.points(self.kernel, self.platform, settings, self.job, TRIES_OF_A_DRAW), None
            )
        return None

    def _one_knob_from(self, changes: Values) -> Iterator[Values]:
        for name, values in self._allowed.items():
            yield from ({**changes, name: value} for value in values if value != changes.get(name))

    @cached_property
    def _allowed(self) -> dict[str, Sequence[Value]]:
        """Each knob that can vary, and its values."""
        own = {
            name: variants.allowed_values(name, knob, self.settings, knob.explored_values)
            for name, knob in self.kernel.knobs.items()
        }
        return {name: values for name, values in {**self.settings, **own}.items() if len(values) > 1}
