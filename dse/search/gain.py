"""Estimates the hypervolume that unmeasured points would add to a front, by probing objective space."""

import numpy as np

from dse.measure.objectives import Matrix

REFERENCE = 1.1  # where the volume ends, with 0 for an objective's best value and 1 for its worst
PROBES = 2048
STEPS = 64  # probes lie on a grid, so that a point's chances need computing once for each step
CAUTION = 1.3  # a fitted model is surer than it should be


class Gains:
    """All figures are logarithms, by point and then objective."""

    def __init__(self, known: Matrix, mean: Matrix, deviation: Matrix, rng: np.random.Generator) -> None:
        deviation = CAUTION * deviation
        best = np.vstack([known, mean - deviation]).min(axis=0)
        worst = np.vstack([known, mean + deviation / 2]).max(axis=0)
        grid = best + (worst - best) * REFERENCE * (np.arange(STEPS)[:, None] + 0.5) / STEPS
        objectives = np.flatnonzero(worst > best)
        probes = rng.integers(STEPS, size=(len(best), PROBES))

        dominates = np.ones((len(known), PROBES), dtype=np.bool_)
        for objective in objectives:
            dominates &= known[:, objective, None] <= grid[probes[objective], objective]
        probes = probes[:, ~dominates.any(axis=0)]

        self._chances = np.ones((probes.shape[1], len(mean)), dtype=np.float32)  # that a point takes a probe
        for objective in objectives:
            margins = (grid[:, objective, None] - mean[:, objective]) / (deviation[:, objective] + 1e-9)
            # The logistic curve stands in for the normal distribution's.
            self._chances *= (0.5 + 0.5 * np.tanh(0.85 * margins.astype(np.float32)))[probes[objective]]
        self._free = np.ones(probes.shape[1], dtype=np.float32)
        self._final_volume = 1 + PROBES - probes.shape[1] + float(self._chances.max(axis=1).sum())

    def shares(self) -> Matrix:
        """What each point should add, as a share of the complete front's volume."""
        return np.asarray(self._free @ self._chances / self._final_volume, dtype=np.float64)

    def promise(self, point: int) -> None:
        """This point will be measured: what it is likely to take is no gain for the others."""
        self._free *= 1 - self._chances[:, point]
