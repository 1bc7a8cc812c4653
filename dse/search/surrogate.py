"""Predicts the logarithm of each objective for points that have not been measured.

Predictions only choose what to measure next; no figure ever comes from them. A linear trend over knob values
is shared by all algorithms, and a Gaussian process for each family learns what the trend leaves.
"""

from collections.abc import Sequence

import numpy as np

from dse.measure.objectives import Matrix
from dse.search.arena import ABSENT, Arena

RIDGE = 2.0
MAX_TRAINING_POINTS = 256  # keeps the time per point level as a search grows
NOISE = 1e-3
PRIOR_WEIGHT = 3


def logarithm(values: Matrix) -> Matrix:
    return np.log1p(values)


class Surrogate:
    def __init__(self, arenas: Sequence[Arena]) -> None:
        self._arenas = arenas
        traits = {arena: [_traits(arena, row) for row in arena.params] for arena in arenas}
        columns = sorted({trait for rows in traits.values() for row in rows for trait in row})
        self._features = {
            arena: np.array([[row.get(trait, 0.0) for trait in columns] for row in rows])
            for arena, rows in traits.items()
        }
        self._moments: dict[Arena, tuple[int, Matrix, Matrix]] = {}

    def predict(self, arena: Arena) -> tuple[Matrix, Matrix]:
        """The mean and standard deviation for each point and objective. The arena needs a solved point."""
        weights = self._trend()
        members = [other for other in self._arenas if other.family == arena.family and other is not arena]
        inputs, residuals, own = [], [], []
        for member in (arena, *members):
            solved = member.solved
            if len(solved):
                features = self._features[member][solved]
                left = logarithm(member.values[solved]) - features @ weights
                inputs.append(features)
                residuals.append(left - left.mean(axis=0))
                own += [member is arena] * len(solved)
                if member is arena:
                    level = left.mean(axis=0)
        x, y = np.vstack(inputs)[:MAX_TRAINING_POINTS], np.vstack(residuals)[:MAX_TRAINING_POINTS]
        is_own = np.array(own[:MAX_TRAINING_POINTS])
        candidates = self._features[arena]
        similarity = _similarity(x, x) * np.where(is_own[:, None] == is_own, 1, 0.8)
        inverse = np.linalg.inv(similarity + NOISE * np.eye(len(x)))
        cross = _similarity(candidates, x) * np.where(is_own, 1, 0.8)
        mean = candidates @ weights + level + cross @ (inverse @ y)
        unexplained = np.clip(1 - ((cross @ inverse) * cross).sum(axis=1), 1e-6, 1)
        prior = (candidates @ weights).var(axis=0) + 1e-6
        scale = ((y**2).sum(axis=0) + PRIOR_WEIGHT * prior) / (len(y) + PRIOR_WEIGHT)
        return mean, np.sqrt(unexplained[:, None] * scale)

    def _trend(self) -> Matrix:
        """Ridge regression on differences within each algorithm."""
        for arena in self._arenas:
            solved = arena.solved
            if len(solved) and self._moments.get(arena, (0,))[0] != len(solved):
                x, y = self._features[arena][solved], logarithm(arena.values[solved])
                x = x - x.mean(axis=0)
                self._moments[arena] = (len(solved), x.T @ x, x.T @ (y - y.mean(axis=0)))
        gram = np.sum([moments[1] for moments in self._moments.values()], axis=0)
        target = np.sum([moments[2] for moments in self._moments.values()], axis=0)
        return np.asarray(np.linalg.solve(gram + RIDGE * np.eye(len(gram)), target))


def _traits(arena: Arena, params: dict[str, str]) -> dict[str, float]:
    """Numbers by their rank among the knob's values; words, and each part of `a+b`, by their presence."""
    traits = {}
    for name, level in params.items():
        if level.isdecimal():
            numbers = sorted(int(other) for other in arena.levels[name] if other.isdecimal())
            traits[name] = 1.5 * numbers.index(int(level)) / max(1, len(numbers) - 1)
        elif level != ABSENT:
            traits |= {f"{name}={part}": 1.0 for part in level.split("+")}
    return traits


def _similarity(a: Matrix, b: Matrix) -> Matrix:
    distance = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T
    return np.asarray(np.exp(-np.maximum(distance, 0) / 8))
