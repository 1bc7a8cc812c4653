"""The points that compete for one front, and what is known of them so far."""

from bisect import insort
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dse.catalog.knobs import spell
from dse.design.point import Point
from dse.measure.objectives import Matrix, non_dominated

ABSENT = "-"  # the level of a knob that does not apply
RECENT_SHARE = 0.25  # of the measured points, the latest that show whether the front still moves
FEWEST_RECENT = 4  # one or two points off the front say nothing
CHEAP_CYCLES = 150_000  # a point with a job this long costs about two of a short one, known answers included


def logarithm(figures: ArrayLike) -> Matrix:
    """The scale on which fronts are searched: ratios count, and a size may be 0."""
    return np.log1p(np.asarray(figures, dtype=np.float64))


class Arena:
    """The points of one algorithm with one memory timing, which are named by their index in `points`.

    `knobs` holds the knobs that apply to each point. A knob's values are its levels here, as text.
    """

    def __init__(
        self,
        algorithm: str,
        family: str,
        points: Sequence[Point],
        knobs: Sequence[Mapping[str, object]],
        objective_count: int,
    ) -> None:
        self.algorithm, self.family, self.points = algorithm, family, points
        names = list(dict.fromkeys(name for row in knobs for name in row))
        self.params = [{name: spell(row.get(name, ABSENT)) for name in names} for row in knobs]
        self.levels = {name: list(dict.fromkeys(row[name] for row in self.params)) for name in names}
        # A row for each point and a column for each objective. A row is NaN until it is measured and right.
        self.logarithms: Matrix = np.full((len(points), objective_count), np.nan)
        self.open = np.ones(len(points), dtype=np.bool_)  # neither measured nor being measured
        self.order: list[int] = []  # the measured points, oldest first
        self.cost = 1.0  # the time that a point takes, as a multiple of a short kernel's
        self.cycles: list[int] = []  # that its points took, in rising order
        self.hints = np.zeros(len(points), dtype=np.bool_)  # worth trying early
        self.is_base = np.zeros(len(points), dtype=np.bool_)  # asks for no unit
        self.is_sample = False  # of a space that is too large to list

    @cached_property
    def codes(self) -> NDArray[np.int64]:
        """For each point and knob, the index of its level."""
        rows = [[self.levels[name].index(level) for name, level in row.items()] for row in self.params]
        return np.array(rows, dtype=np.int64).reshape(len(self.points), len(self.levels))

    @property
    def solved(self) -> NDArray[np.intp]:
        """The points that have figures."""
        return np.flatnonzero(~np.isnan(self.logarithms[:, 0]))

    @property
    def failed(self) -> NDArray[np.intp]:
        """The points that came out wrong, or not at all."""
        order = np.array(self.order, dtype=np.intp)
        return np.asarray(order[np.isnan(self.logarithms[order, 0])])

    def copy(self) -> "Arena":
        """Shares what no search changes."""
        return deepcopy(self, {id(part): part for part in (self.points, self.params, self.levels)})

    def observe(self, index: int, values: Sequence[float] | None, cycles: int | None = None) -> None:
        """Notes a measured point. `values` are its objectives, or None if it is wrong or failed."""
        self.open[index] = False
        self.order.append(index)
        if values is not None:
            self.logarithms[index] = logarithm(values)
        if cycles is not None:
            insort(self.cycles, cycles)
            median_cycles = self.cycles[len(self.cycles) // 2]
            self.cost = 1 + median_cycles / CHEAP_CYCLES

    def nearest(self, params: Mapping[str, str], rng: np.random.Generator, *, only_open: bool) -> int:
        """The point that differs from `params` in the fewest knobs; a sampler knows nothing of the rules."""
        wanted = [self.levels[name].index(params[name]) for name in self.levels]
        tie_breakers = rng.random(len(self.points)) / 2
        distance = (self.codes != wanted).sum(axis=1) + tie_breakers
        return int(np.argmin(np.where(self.open, distance, np.inf) if only_open else distance))

    def front(self) -> list[int]:
        solved = self.solved
        return [int(index) for index in solved[non_dominated(self.logarithms[solved])]]

    def is_moving(self) -> bool:
        """Whether points are left, and one of the latest quarter of those measured is on the front."""
        recent = self.order[-max(FEWEST_RECENT, round(len(self.order) * RECENT_SHARE)) :]
        if not self.open.any():
            return False
        return not len(self.solved) or not set(recent).isdisjoint(self.front())


def open_points(arenas: Sequence[Arena]) -> int:
    return sum(int(arena.open.sum()) for arena in arenas)
