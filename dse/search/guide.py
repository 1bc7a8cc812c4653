"""The default strategy: measure the point that promises the most hypervolume for its cost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray

from dse.measure.objectives import Matrix
from dse.search.arena import Arena
from dse.search.surrogate import Surrogate, logarithm

PROBES = 512  # random places in objective space; the share that a point newly dominates is its gain
MAX_CANDIDATES = 600
REFERENCE = 1.1
FIRST_POINTS = 3


class Guide:
    def __init__(self, arenas: Sequence[Arena], seed: int) -> None:
        self._surrogate = Surrogate(arenas)
        self._rng = np.random.default_rng(seed)
        self._best: dict[Arena, tuple[tuple[int, int], int, float]] = {}

    def best(self, arena: Arena) -> tuple[int, float]:
        """The arena's most promising open point, and the share of the hypervolume that it should add."""
        state = (len(arena.order), int(arena.open.sum()))
        if arena not in self._best or self._best[arena][0] != state:
            self._best[arena] = (state, *self._choose(arena))
        return self._best[arena][1:]

    def _choose(self, arena: Arena) -> tuple[int, float]:
        candidates = np.flatnonzero(arena.open)
        started = len(arena.points) - len(candidates)
        if len(arena.solved) == 0 or started < FIRST_POINTS:
            return self._extreme(arena, candidates), 10 / (1 + started) ** 2
        if len(candidates) > MAX_CANDIDATES:
            candidates = self._rng.choice(candidates, MAX_CANDIDATES, replace=False)
        mean, deviation = self._surrogate.predict(arena)
        mean[arena.solved] = logarithm(arena.values[arena.solved])
        # Points that are being measured count as if they had come out as predicted.
        taken = np.setdiff1d(np.flatnonzero(~arena.open), np.setdiff1d(arena.order, arena.solved))
        gains = self._expected_gains(mean[candidates], deviation[candidates], mean[taken])
        return int(candidates[np.argmax(gains)]), float(gains.max())

    def _extreme(self, arena: Arena, candidates: NDArray[np.intp]) -> int:
        """A paper's point or the default first, then the point least like any so far."""
        taken = arena.codes[~arena.open]
        if not len(taken):
            return min(arena.hints, default=0)
        distance = (arena.codes[candidates, None] != taken).sum(axis=2).min(axis=1)
        return int(candidates[np.argmax(distance + self._rng.random(len(candidates)))])

    def _expected_gains(self, mean: Matrix, deviation: Matrix, known: Matrix) -> Matrix:
        low = np.minimum((mean - deviation).min(axis=0), known.min(axis=0))
        span = np.maximum(np.vstack([mean, known]).max(axis=0) - low, 1e-9)
        probes = low + span * REFERENCE * self._rng.random((PROBES, len(low)))
        covered = (known[:, None] <= probes).all(axis=2).any(axis=0)
        # The logistic curve stands in for the normal distribution's.
        margin = (probes[~covered] - mean[:, None]) / deviation[:, None]
        chance = (0.5 + 0.5 * np.tanh(0.85 * margin)).prod(axis=2)
        return np.asarray(chance.sum(axis=1) / max(1, covered.sum()))


class GuidedSampler(optuna.samplers.BaseSampler):
    """Gives an Optuna study the guide's choices for one arena."""

    def __init__(self, guide: Guide, arena: Arena) -> None:
        self._guide, self._arena = guide, arena

    def infer_relative_search_space(self, study: optuna.Study, trial: Any) -> dict[str, Any]:
        return {}

    def sample_relative(
        self, study: optuna.Study, trial: Any, search_space: dict[str, Any]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: optuna.Study, trial: Any, param_name: str, param_distribution: Any
    ) -> str:
        return self._arena.params[self._guide.best(self._arena)[0]][param_name]
