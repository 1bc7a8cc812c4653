"""Predicts the logarithm of each objective for points that have not been measured.

Predictions only choose what to measure next; no figure ever comes from them. A knob means the same in every
kernel, so the families share a linear trend, and what they learn of each trait's relevance.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dse.measure.objectives import Matrix
from dse.search.arena import Arena
from dse.search.family import Family, same_knob

REFIT_GROWTH = 1.04  # a family is fitted again once its points have grown by this factor
STEPS, STEPS_AFTER_A_LEAP = 2, 6
FIRST_EFFECT = 0.3  # to expect of a trait before anything is known
SURPRISE = 0.25  # as a share of an objective's range
SETTLED_POINTS = 6
PRIOR_WEIGHT = 2.0  # in families


class Surrogate:
    def __init__(self, arenas: Sequence[Arena], rng: np.random.Generator) -> None:
        self._rng = rng
        self.families = {
            name: Family([arena for arena in arenas if arena.family == name])
            for name in dict.fromkeys(arena.family for arena in arenas)
        }
        counts = Counter(trait for family in self.families.values() for trait in family.traits)
        places = {trait: place for place, trait in enumerate(counts)}
        self._columns = {
            family: np.array([places[trait] for trait in family.traits], dtype=np.intp)
            for family in self.families.values()
        }
        self._shared = np.flatnonzero([count > 1 for count in counts.values()])
        self._same_knob = same_knob([trait.knob for trait in counts])
        shape = (arenas[0].logarithms.shape[1], len(counts))
        self._trend = np.zeros(shape)
        # Sums over the families.
        self._effects, self._evidence = np.zeros(shape), np.zeros(shape)
        self._gram, self._target = np.zeros((*shape, shape[1])), np.zeros(shape)

    def predict(self, arena: Arena, points: NDArray[np.intp]) -> tuple[Matrix, Matrix]:
        """The mean and standard deviation by point and objective. The family needs a solved point."""
        family = self.families[arena.family]
        if family.measured > family.fitted_at * REFIT_GROWTH:
            self._refit(family)
        mean, deviation = family.predict(arena, points, self._trend[:, self._columns[family]])
        known, novel = arena.logarithms[arena.solved], family.is_novel(arena)[points]
        # A new value may change the code in kind, as full unrolling does when it dissolves a table.
        deviation[novel] = np.hypot(deviation[novel], SURPRISE * np.ptp(np.vstack([known, mean]), axis=0))
        if len(known) >= SETTLED_POINTS:
            # What other kernels taught must not make a steady objective look wild.
            best, worst = known.min(axis=0), known.max(axis=0)
            mean[~novel] = np.clip(mean[~novel], 2 * best - worst, 2 * worst - best)
            deviation[~novel] = np.minimum(deviation[~novel], SURPRISE * (worst - best))
        return mean, deviation

    def _refit(self, family: Family) -> None:
        columns, shared = self._columns[family], self._shared
        of_trait, of_knob = self._expected_variances()
        steps = STEPS_AFTER_A_LEAP if family.measured > 2 * family.fitted_at else STEPS
        self._count(family, -1)
        family.gather(self._rng)
        for _ in range(steps):
            family.fit(of_trait[:, columns], self._trend[:, columns])
        self._count(family, +1)
        ridge = np.eye(len(shared)) / of_knob[:, shared, None]
        gram = self._gram[:, shared[:, None], shared] + ridge
        self._trend[:, shared] = np.linalg.solve(gram, self._target[:, shared, None])[..., 0]

    def _expected_variances(self) -> tuple[Matrix, Matrix]:
        """Of each trait, and of its knob. A rare trait is taken to be like its knob, a rare knob like all."""
        effects, evidence = self._effects, self._evidence
        overall = (effects.sum(axis=1) + FIRST_EFFECT / 100) / (evidence.sum(axis=1) + 1 / 100)
        of_knob = (effects @ self._same_knob + PRIOR_WEIGHT * overall[:, None]) / (
            evidence @ self._same_knob + PRIOR_WEIGHT
        )
        of_trait = (effects + PRIOR_WEIGHT * of_knob) / (evidence + PRIOR_WEIGHT)
        return of_trait**2 + 1e-9, of_knob**2 + 1e-9

    def _count(self, family: Family, sign: int) -> None:
        """Adds a family to the sums, or takes it out. Effects are not squared, or one outlier would rule."""
        columns, vote = self._columns[family], sign * np.minimum(family.evidence, 1)
        self._effects[:, columns] += vote * np.sqrt(family.squares / (family.evidence + 1e-9))
        self._evidence[:, columns] += vote
        self._gram[:, columns[:, None], columns] += sign * family.gram
        self._target[:, columns] += sign * family.target
