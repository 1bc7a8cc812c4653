"""Estimates how far unmeasured points would move the corners of a front.

People read the corners: the fastest point without units, the fastest of all, and the least code. Hypervolume
hardly rewards them, since a point that is best in one objective is often poor in the others.
"""

import numpy as np
from numpy.typing import NDArray

from dse.measure.objectives import Matrix
from dse.search.arena import Arena
from dse.search.family import TINY
from dse.search.gain import LOGISTIC_SLOPE

UNSEEN = 1.0  # a corner without any measured point counts as this far off, as a logarithm


def corners_of(arena: Arena) -> list[tuple[int, NDArray[np.bool_]]]:
    """Each corner's objective and its rivals. Only the first two objectives have any."""
    every = np.ones(len(arena.points), dtype=np.bool_)
    overall = [(objective, every) for objective in range(min(2, arena.logarithms.shape[1]))]
    return [(0, arena.is_base), *overall] if arena.is_base.any() and not arena.is_base.all() else overall


class Corners:
    """`mean` and `deviation` are the predictions for `points`, as `Gains` takes them."""

    def __init__(self, arena: Arena, points: NDArray[np.intp], mean: Matrix, deviation: Matrix) -> None:
        corners = [(objective, rivals) for objective, rivals in corners_of(arena) if rivals[points].any()]
        objectives = [objective for objective, _ in corners]
        # These have a row for a point and a column for a corner.
        self._mean, self._deviation = mean[:, objectives], deviation[:, objectives] + TINY
        self._competes = np.column_stack([rivals[points] for _, rivals in corners])
        self._best = np.where(self._competes, self._mean, np.inf).min(axis=0) + UNSEEN
        for place, (objective, rivals) in enumerate(corners):
            if len(solved := arena.solved[rivals[arena.solved]]):
                self._best[place] = arena.logarithms[solved, objective].min()

    def improvements(self) -> Matrix:
        """For each point, the logarithm of the factor by which it should improve all corners."""
        # The expected improvement, for the logistic distribution that stands in for the normal one.
        scale = self._deviation / (2 * LOGISTIC_SLOPE)
        expected = scale * np.logaddexp(0, (self._best - self._mean) / scale)
        return np.asarray((expected * self._competes).sum(axis=1))

    def promise(self, point: int) -> None:
        """Notes that a point will be measured, and should do as predicted."""
        self._best = np.where(self._competes[point], np.minimum(self._best, self._mean[point]), self._best)
