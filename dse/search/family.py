"""A Gaussian process for each objective, over the points of all members of one family.

Each trait has a variance: the squared effect to expect of it. The variances decide which points count as
alike, so an objective ignores the knobs that have not moved it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dse.measure.objectives import Matrix
from dse.search.arena import Arena
from dse.search.traits import describe

MAX_TRAINING_POINTS = 160  # keeps the time per point level as a search grows
INTERACTION = 0.3  # near 0 the effects of knobs add up; far above 1, every combination is a case of its own
OFFSET_VARIANCE = 100.0  # a member may be any factor slower or larger than another
JITTER = 1e-3  # measurements repeat exactly, but the inverse needs it


class Family:
    """Arrays go by objective first. `trend` is the effect of each trait that needs no explaining here."""

    def __init__(self, members: Sequence[Arena]) -> None:
        self.members = members
        self.traits, self._features = describe(members)
        self.same_knob = same_knob([trait.knob for trait in self.traits])
        self._spread = 2 * np.mean([rows.var(axis=0) for rows in self._features.values()], axis=0)
        shape = (members[0].logarithms.shape[1], len(self.traits))
        self.squares = np.zeros(shape)  # each trait's squared effect, times its evidence
        self.evidence = np.zeros(shape)  # the degrees of freedom that the points give each trait
        self.gram, self.target = np.zeros((*shape, shape[1])), np.zeros(shape)  # of the trend's least squares
        self.fitted_at = 0  # how many points were measured at the last fit

    @property
    def measured(self) -> int:
        return sum(len(member.order) for member in self.members)

    def gather(self, rng: np.random.Generator) -> None:
        """Chooses the points to learn from. Where there are too many, those on a front come first."""
        self.fitted_at = self.measured
        solved = [member.solved for member in self.members]
        pairs = list(zip(self.members, solved, strict=True))
        self._tried = {item for member, rows in pairs for row in rows for item in member.params[row].items()}
        logs = [member.logarithms[rows] for member, rows in pairs]
        self._levels = np.array([rows.sum(axis=0) / max(1, len(rows)) for rows in logs])
        owners = np.repeat(np.arange(len(pairs)), [len(rows) for rows in solved])
        chosen = np.arange(len(owners))
        if len(chosen) > MAX_TRAINING_POINTS:
            on_front = np.concatenate([np.isin(rows, member.front()) for member, rows in pairs])
            chosen = np.argsort(rng.random(len(chosen)) / (1 + 3 * on_front))[:MAX_TRAINING_POINTS]
        self._owners = owners[chosen]
        self._x = np.vstack([self._features[member][rows] for member, rows in pairs])[chosen]
        self._y = (np.vstack(logs) - self._levels[owners])[chosen].T

    def fit(self, expected: Matrix, trend: Matrix) -> None:
        """One of MacKay's steps towards the likeliest variances, drawn towards the `expected` ones."""
        of_knob = (self.squares @ self.same_knob + expected) / (self.evidence @ self.same_knob + 1)
        variances = (self.squares + of_knob) / (self.evidence + 1)
        self._scale = (variances @ self._spread + 1e-9)[:, None] / INTERACTION
        self._relevance = variances / self._scale / 2
        x = self._x
        similarity = self._similarity(x)
        offsets = OFFSET_VARIANCE * (self._owners[:, None] == self._owners)
        self._inverse = np.linalg.inv(similarity + offsets + JITTER * np.eye(len(x)))

        def along_derivatives(matrices: Matrix) -> Matrix:
            """The inner product with the similarity's derivative by each trait's log relevance."""
            weighted = matrices * similarity
            products = ((weighted @ x) * x).sum(axis=1) - weighted.sum(axis=2) @ x**2
            return np.asarray(np.maximum(2 * self._relevance * products, 0))

        weights = self._weights(trend)
        self.squares = along_derivatives(weights * weights.mT) * variances / self._scale
        self.evidence = along_derivatives(self._inverse)
        projection = x.T @ self._inverse / self._scale[:, None]
        self.gram, self.target = projection @ x, (projection @ self._y[..., None])[..., 0]

    def predict(self, member: Arena, points: NDArray[np.intp], trend: Matrix) -> tuple[Matrix, Matrix]:
        """The mean and standard deviation, by point and then objective."""
        place, features = self.members.index(member), self._features[member][points]
        # With no point of its own a member's level is unknown, but that shifts all its points alike.
        offsets = OFFSET_VARIANCE * (self._owners == place)
        cross = self._similarity(features) + offsets
        mean = trend @ features.T + (cross @ self._weights(trend))[..., 0]
        unexplained = 1 + offsets.max() - np.einsum("opt,opt->op", cross @ self._inverse, cross)
        return mean.T + self._levels[place], np.sqrt(np.maximum(unexplained, 1e-6) * self._scale).T

    def is_novel(self, member: Arena) -> NDArray[np.bool_]:
        """Marks the points that have a knob value which the model has not seen in any member."""
        novel = np.zeros(len(member.points), dtype=np.bool_)
        for (knob, levels), codes in zip(member.levels.items(), member.codes.T, strict=True):
            novel |= np.array([(knob, level) not in self._tried for level in levels])[codes]
        return novel

    def _weights(self, trend: Matrix) -> Matrix:
        return np.asarray(self._inverse @ (self._y - trend @ self._x.T)[..., None])

    def _similarity(self, features: Matrix) -> Matrix:
        """To each training point: exp(-sum of relevance * difference ** 2)."""
        exponent = (2 * features * self._relevance[:, None]) @ self._x.T
        exponent -= (self._relevance @ features.T**2)[:, :, None]
        exponent -= (self._relevance @ self._x.T**2)[:, None]
        return np.asarray(np.exp(exponent, out=exponent))


def same_knob(knobs: Sequence[str]) -> Matrix:
    """A matrix that adds up a figure over the traits of each trait's knob."""
    column = np.array(knobs, dtype=np.str_)
    return np.asarray(column[:, None] == column, dtype=np.float64)
