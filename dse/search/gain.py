"""Estimates the hypervolume that unmeasured points would add to a front.

Probes are scattered at random over objective space, and a front's hypervolume is the share of them that it
dominates. A point's expected gain is then the sum of its chances to dominate each probe that is still free.
"""

import numpy as np

from dse.measure.objectives import Matrix
from dse.search.family import TINY

REFERENCE = 1.1  # where the volume ends, with 0 for an objective's best value and 1 for its worst
PROBES = 2048
STEPS = 64  # probes lie on a grid, so that a point's chances need computing once for each step
LOGISTIC_SLOPE = 0.85  # with it, (1 + tanh(slope * z)) / 2 is within 0.01 of the normal distribution function


class Gains:
    """`known` holds the measured points, and `mean` and `deviation` the predictions for the candidates.

    Each has a row for a point and a column for an objective, and all figures are logarithms.
    """

    def __init__(self, known: Matrix, mean: Matrix, deviation: Matrix, rng: np.random.Generator) -> None:
        best = np.vstack([known, mean - deviation]).min(axis=0)
        worst = np.vstack([known, mean + deviation / 2]).max(axis=0)
        grid = best + (worst - best) * REFERENCE * (np.arange(STEPS)[:, None] + 0.5) / STEPS
        objectives = np.flatnonzero(worst > best)
        probes = rng.integers(STEPS, size=(len(best), PROBES))

        dominates = np.ones((len(known), PROBES), dtype=np.bool_)
        for objective in objectives:
            dominates &= known[:, objective, None] <= grid[probes[objective], objective]
        probes = probes[:, ~dominates.any(axis=0)]

        # For each free probe and each candidate, the chance that the candidate dominates the probe.
        self._chances = np.ones((probes.shape[1], len(mean)), dtype=np.float32)
        for objective in objectives:
            margins = (grid[:, objective, None] - mean[:, objective]) / (deviation[:, objective] + TINY)
            chance_below = 0.5 + 0.5 * np.tanh(LOGISTIC_SLOPE * margins.astype(np.float32))
            self._chances *= chance_below[probes[objective]]
        self._free = np.ones(probes.shape[1], dtype=np.float32)
        dominated, within_reach = PROBES - probes.shape[1], float(self._chances.max(axis=1).sum())
        self._final_volume = 1 + dominated + within_reach  # the 1 keeps it above zero

    def shares(self) -> Matrix:
        """What each point should add, as a share of the complete front's volume."""
        return np.asarray(self._free @ self._chances / self._final_volume, dtype=np.float64)

    def promise(self, point: int) -> None:
        """Notes that a point will be measured, so that the probes it should take are no gain for others."""
        self._free *= 1 - self._chances[:, point]
