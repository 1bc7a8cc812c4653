"""A Gaussian process for each objective, over the points of all kernels in one family.

A point is a vector x of traits (traits.py). For each objective, the logarithm y of its figure is modelled as

    y = the arena's mean + trend . x + f(x),    where    cov(f(x), f(x')) = amplitude * k(x, x'),
    k(x, x') = similarity(x, x') + OFFSET_VARIANCE * [x and x' are in one arena],
    similarity(x, x') = exp(-sum over traits t of relevance[t] * (x[t] - x'[t]) ** 2).

The trend is shared by all families, and surrogate.py fits it. Each trait has a variance, the square of the
effect to expect of it, to which its relevance is proportional. So the model learns to ignore the knobs that
have not moved an objective. `FamilyModel.fit` says how the variances are learnt.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dse.measure.objectives import Matrix
from dse.search.arena import Arena
from dse.search.traits import describe

MAX_TRAINING_POINTS = 160  # keeps the time per point level as a search grows
FRONT_PREFERENCE = 4  # the weight of a point on a front, against 1, in the draw of training points
INTERACTION = 0.3  # near 0 the effects of knobs add up; far above 1, every combination is a case of its own
OFFSET_VARIANCE = 100.0  # one kernel may be any factor slower or larger than another
JITTER = 1e-3  # measurements repeat exactly, but a matrix with two equal rows has no inverse
LEAST_UNEXPLAINED = 1e-6  # rounding can make a predicted variance negative
TINY = 1e-9  # keeps a divisor above zero


class FamilyModel:
    """The first axis of every array is the objective, unless a method says otherwise."""

    def __init__(self, members: Sequence[Arena]) -> None:
        self.members = members
        self.traits, self._features = describe(members)
        self._same_knob = same_knob([trait.knob for trait in self.traits])
        # For each trait, the mean squared difference between two points of one arena.
        self._spread = 2 * np.mean([rows.var(axis=0) for rows in self._features.values()], axis=0)
        shape = (members[0].logarithms.shape[1], len(self.traits))
        # `fit` explains these two.
        self.squared_effects, self.evidence = np.zeros(shape), np.zeros(shape)
        # This family's part of the trend's normal equations: gram @ trend = target.
        self.gram, self.target = np.zeros((*shape, shape[1])), np.zeros(shape)
        self.fitted_at = 0  # how many points had been measured at the last fit

    @property
    def measured(self) -> int:
        return sum(len(member.order) for member in self.members)

    def choose_training_points(self, rng: np.random.Generator) -> None:
        """Takes every point that has figures, or draws some at random if there are too many."""
        self.fitted_at = self.measured
        solved = [(member, member.solved) for member in self.members]
        tried = [member.params[row] for member, rows in solved for row in rows]
        self._tried = {item for params in tried for item in params.items()}
        self._tried_by_language = {item for params in tried for item in _in_its_language(params)}
        logarithms = [member.logarithms[rows] for member, rows in solved]
        self._means = np.array([rows.sum(axis=0) / max(1, len(rows)) for rows in logarithms])
        owners = np.repeat(np.arange(len(solved)), [len(rows) for _, rows in solved])
        chosen = np.arange(len(owners))
        if len(chosen) > MAX_TRAINING_POINTS:
            on_front = np.concatenate([np.isin(rows, member.front()) for member, rows in solved])
            lots = rng.random(len(chosen)) / np.where(on_front, FRONT_PREFERENCE, 1)
            chosen = np.argsort(lots)[:MAX_TRAINING_POINTS]
        self._owners = owners[chosen]
        self._x = np.vstack([self._features[member][rows] for member, rows in solved])[chosen]
        self._y = (np.vstack(logarithms) - self._means[owners])[chosen].T

    def fit(self, expected_variances: Matrix, trend: Matrix) -> None:
        """Takes one step towards the variances under which the training points are likeliest.

        Let K be the matrix of k over the training points, a = K^-1 (y - trend . x), and D[t] the derivative
        of K by the logarithm of trait t's relevance. The likelihood is greatest where, for every t,

            a' D[t] a / amplitude = trace(K^-1 D[t])

        (Rasmussen and Williams, Gaussian Processes for Machine Learning, 2006, equation 5.9). The right side
        is the trait's `evidence`: the number of parameters that the points determine for it. The left side,
        times the trait's variance, is its `squared_effects`. Each step sets

            variance[t] = squared_effects[t] / evidence[t],

        which is MacKay's re-estimation rule (Bayesian Interpolation, Neural Computation 4(3), 1992), with one
        variance for each trait. `_variances` adds a prior to that quotient.
        """
        variances = self._variances(expected_variances)
        self._amplitude = (variances @ self._spread + TINY)[:, None] / INTERACTION
        self._relevance = variances / self._amplitude / 2
        x = self._x
        similarity = self._similarity(x)
        offsets = OFFSET_VARIANCE * (self._owners[:, None] == self._owners)
        self._inverse = np.linalg.inv(similarity + offsets + JITTER * np.eye(len(x)))

        a = self._weights(trend)
        self.squared_effects = self._traces(a * a.mT, similarity) * variances / self._amplitude
        self.evidence = self._traces(self._inverse, similarity)
        projection = x.T @ self._inverse / self._amplitude[:, None]
        self.gram, self.target = projection @ x, (projection @ self._y[..., None])[..., 0]

    def predict(self, member: Arena, points: NDArray[np.intp], trend: Matrix) -> tuple[Matrix, Matrix]:
        """The mean and the standard deviation, each with a row for a point and a column for an objective.

        These are equations 2.25 and 2.26 of Rasmussen and Williams.
        """
        place, features = self.members.index(member), self._features[member][points]
        # The mean of an arena without points is unknown, but that shifts all its points alike.
        offsets = OFFSET_VARIANCE * (self._owners == place)
        covariances = self._similarity(features) + offsets
        mean = trend @ features.T + (covariances @ self._weights(trend))[..., 0]
        explained = np.einsum("opt,opt->op", covariances @ self._inverse, covariances)
        unexplained = np.maximum(1 + offsets.max() - explained, LEAST_UNEXPLAINED)
        return mean.T + self._means[place], np.sqrt(unexplained * self._amplitude).T

    def is_novel(self, member: Arena) -> NDArray[np.bool_]:
        """Marks the points that have a knob value which the model has not seen in any member."""
        novel = np.zeros(len(member.points), dtype=np.bool_)
        for (knob, levels), codes in zip(member.levels.items(), member.codes.T, strict=True):
            novel |= np.array([(knob, level) not in self._tried for level in levels])[codes]
        return novel

    def is_novel_in_its_language(self, member: Arena, points: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Marks the points that have a knob value which the model has not seen in code of their language."""
        return np.array(
            [not _in_its_language(member.params[row]) <= self._tried_by_language for row in points]
        )

    def _variances(self, expected: Matrix) -> Matrix:
        """Draws each trait's estimate towards that of its whole knob, and the knob's towards `expected`.

        Each of the two priors counts as much as one unit of evidence.
        """
        effects, evidence = self.squared_effects, self.evidence
        of_knob = (effects @ self._same_knob + expected) / (evidence @ self._same_knob + 1)
        return np.asarray((effects + of_knob) / (evidence + 1))

    def _weights(self, trend: Matrix) -> Matrix:
        """The column a = K^-1 (y - trend . x)."""
        return np.asarray(self._inverse @ (self._y - trend @ self._x.T)[..., None])

    def _traces(self, matrix: Matrix, similarity: Matrix) -> Matrix:
        """For each trait t, trace(matrix D[t]), or 0 if that is negative. The matrix must be symmetric.

        D[t][i, j] is -relevance[t] * (x[i, t] - x[j, t]) ** 2 * similarity[i, j]. With the square multiplied
        out, no D[t] needs to be built.
        """
        x, weighted = self._x, matrix * similarity
        products = ((weighted @ x) * x).sum(axis=1) - weighted.sum(axis=2) @ x**2
        return np.asarray(np.maximum(2 * self._relevance * products, 0))

    def _similarity(self, features: Matrix) -> Matrix:
        """The similarity of each of these points to each training point, with the square multiplied out."""
        exponent = (2 * features * self._relevance[:, None]) @ self._x.T
        exponent -= (self._relevance @ features.T**2)[:, :, None]
        exponent -= (self._relevance @ self._x.T**2)[:, None]
        return np.asarray(np.exp(exponent, out=exponent))


def _in_its_language(params: Mapping[str, str]) -> set[tuple[str | None, str, str]]:
    """Instructions do the same in any language, but a method in C may be quite unlike that in assembly."""
    return {(params.get("lang"), knob, level) for knob, level in params.items() if knob != "ise"}


def same_knob(knobs: Sequence[str]) -> Matrix:
    """The matrix that replaces a number for each trait by its sum over all traits of the same knob."""
    column = np.array(knobs, dtype=np.str_)
    return np.asarray(column[:, None] == column, dtype=np.float64)
