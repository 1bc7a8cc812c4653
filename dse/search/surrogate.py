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
from dse.search.family import TINY, FamilyModel, same_knob

REFIT_GROWTH = 1.04  # a family is fitted again once its points have grown by this factor
FITTING_STEPS = 2  # are enough, because each fit starts from the last one
FITTING_STEPS_AFTER_DOUBLING = 6  # where the points have more than doubled, the last fit is a poor start
FIRST_EFFECT = 0.3  # the effect to expect of a trait before anything is known
FIRST_EFFECT_WEIGHT = 0.01  # that guess yields to the first evidence
PRIOR_WEIGHT = 2.0  # what is known of a trait's knob counts as much as this many families' word on the trait
SURPRISE = 0.25  # the deviation to expect of an untried knob value, as a share of the objective's range
OTHER_CODE = 0.7  # the deviation to expect of code of an untried kind, in the objectives that have corners
SETTLED_POINTS = 6  # from this many on, an arena's own range bounds the predictions for it


class Surrogate:
    """The models of all families, and what they share."""

    def __init__(self, arenas: Sequence[Arena], rng: np.random.Generator) -> None:
        self._rng = rng
        self.families = {
            name: FamilyModel([arena for arena in arenas if arena.family == name])
            for name in dict.fromkeys(arena.family for arena in arenas)
        }
        counts = Counter(trait for family in self.families.values() for trait in family.traits)
        places = {trait: place for place, trait in enumerate(counts)}
        # Where each family's traits stand among the traits of all.
        self._columns = {
            family: np.array([places[trait] for trait in family.traits], dtype=np.intp)
            for family in self.families.values()
        }
        # Only a trait that several families have gets a trend.
        self._shared = np.flatnonzero([count > 1 for count in counts.values()])
        self._same_knob = same_knob([trait.knob for trait in counts])
        shape = (arenas[0].logarithms.shape[1], len(counts))
        self._trend = np.zeros(shape)
        # These four are sums over the families.
        self._effects, self._evidence = np.zeros(shape), np.zeros(shape)
        self._gram, self._target = np.zeros((*shape, shape[1])), np.zeros(shape)

    def predict(self, arena: Arena, points: NDArray[np.intp]) -> tuple[Matrix, Matrix]:
        """The mean and the standard deviation, each with a row for a point and a column for an objective.

        Some point of the arena's family must have figures.
        """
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
        unseen = family.is_novel_in_its_language(arena, points)
        deviation[unseen, :2] = np.hypot(deviation[unseen, :2], OTHER_CODE)
        return mean, deviation

    def _refit(self, family: FamilyModel) -> None:
        """Fits one family's model again, and then the trend, by ridge regression over all families."""
        columns, shared = self._columns[family], self._shared
        of_trait, of_knob = self._expected_variances()
        has_doubled = family.measured > 2 * family.fitted_at
        steps = FITTING_STEPS_AFTER_DOUBLING if has_doubled else FITTING_STEPS
        self._count(family, -1)
        family.choose_training_points(self._rng)
        for _ in range(steps):
            family.fit(of_trait[:, columns], self._trend[:, columns])
        self._count(family, +1)
        ridge = np.eye(len(shared)) / of_knob[:, shared, None]
        gram = self._gram[:, shared[:, None], shared] + ridge
        self._trend[:, shared] = np.linalg.solve(gram, self._target[:, shared, None])[..., 0]

    def _expected_variances(self) -> tuple[Matrix, Matrix]:
        """The variance that the families together suggest for each trait, and for each trait's knob.

        A trait with little evidence is taken to be like its knob, and such a knob to be like all knobs.
        """
        effects, evidence = self._effects, self._evidence
        overall = (effects.sum(axis=1) + FIRST_EFFECT * FIRST_EFFECT_WEIGHT) / (
            evidence.sum(axis=1) + FIRST_EFFECT_WEIGHT
        )
        of_knob = (effects @ self._same_knob + PRIOR_WEIGHT * overall[:, None]) / (
            evidence @ self._same_knob + PRIOR_WEIGHT
        )
        of_trait = (effects + PRIOR_WEIGHT * of_knob) / (evidence + PRIOR_WEIGHT)
        return of_trait**2 + TINY, of_knob**2 + TINY

    def _count(self, family: FamilyModel, sign: int) -> None:
        """Adds a family to the sums, or with a negative `sign` takes it out.

        A family has at most one vote on a trait. The effects are not squared, or one outlier would rule.
        """
        columns, vote = self._columns[family], sign * np.minimum(family.evidence, 1)
        self._effects[:, columns] += vote * np.sqrt(family.squared_effects / (family.evidence + TINY))
        self._evidence[:, columns] += vote
        self._gram[:, columns[:, None], columns] += sign * family.gram
        self._target[:, columns] += sign * family.target
