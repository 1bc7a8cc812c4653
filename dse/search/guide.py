"""The default strategy: measure the point that promises the most for its cost, in hypervolume and corners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import optuna
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from dse.measure.objectives import Matrix
from dse.search.arena import Arena
from dse.search.corners import Corners
from dse.search.gain import Gains
from dse.search.surrogate import REFIT_GROWTH, Surrogate

OPENING_POINTS = 2  # a family needs this many points with figures before its model has a say
MAX_CANDIDATES = 768  # of more open points than this, a random sample is rated
MAX_COMPARED = 64  # an opening point is compared with at most this many earlier ones
CORNER_WEIGHT = 0.5  # a corner that moves by 10% is worth 5% of the hypervolume
HINT_BONUS = 1.5  # multiplies the gain of a paper's point
CURIOSITY = 1e-6  # a gain that every point has, far below any real one
PASSED_OVER = 0.4  # multiplies the deviations of the points that scouting did not find worth a look
URGENT = 1e9  # a gain far above any real one
FAILURE_AVERSION = 3  # the power to which a point's chance of success is raised
REVIEW_GROWTH = 1.3  # every shortlist is made again once the whole search has grown by this factor


class Prospect(NamedTuple):
    """An open point, and what it should add, as a share of its front's hypervolume."""

    point: int
    gain: float


@dataclass
class Shortlist:
    """The next points of one arena."""

    prospects: list[Prospect]  # best first
    made_at: int  # how many points its family had measured


class Guide:
    """Chooses the next arena, and the next point in it.

    `informed` maps each arena to the one that the model learns from: itself, or a copy that knows more.
    """

    def __init__(self, informed: Mapping[Arena, Arena], rng: np.random.Generator) -> None:
        self._arenas, self._informed, self._rng = list(informed), informed, rng
        self._surrogate = Surrogate(list(informed.values()), rng)
        self._families = {
            name: [arena for arena in informed if arena.family == name] for name in self._surrogate.families
        }
        self._shortlists: dict[Arena, Shortlist] = {}
        self._reviewed_at = 0
        self._threads = ThreadpoolController()

    def next_arena(self, unfinished: Sequence[Arena]) -> Arena:
        """The arena whose best point promises the most for its cost.

        Gains mostly shrink as more is known, so an old shortlist is made again only once it leads.
        """
        measured = sum(len(arena.order) for arena in self._arenas)
        if measured > self._reviewed_at * REVIEW_GROWTH:
            self._reviewed_at = measured
            self._shortlists.clear()
        while True:
            arena = max(unfinished, key=lambda arena: self.best(arena).gain / self._informed[arena].cost)
            if self._measured_in_family(arena) <= self._shortlists[arena].made_at * REFIT_GROWTH:
                return arena
            del self._shortlists[arena]

    def best(self, arena: Arena) -> Prospect:
        """The arena's most promising open point."""
        prospects = self._shortlists[arena].prospects if arena in self._shortlists else []
        while prospects and not arena.open[prospects[0].point]:
            del prospects[0]
        if not prospects:
            # More threads would only take the workers' cores.
            with self._threads.limit(limits=1, user_api="blas"):
                prospects = self._choose(arena)
            self._shortlists[arena] = Shortlist(prospects, self._measured_in_family(arena))
        return prospects[0]

    def _measured_in_family(self, arena: Arena) -> int:
        return sum(len(member.order) for member in self._families[arena.family])

    def _choose(self, arena: Arena) -> list[Prospect]:
        candidates = np.flatnonzero(arena.open)
        started = len(arena.points) - len(candidates)
        if len(candidates) > MAX_CANDIDATES:
            sample = self._rng.choice(candidates, MAX_CANDIDATES, replace=False)
            is_kept = arena.hints[candidates] | np.isin(candidates, self._informed[arena].solved)
            candidates = np.union1d(sample, candidates[is_kept])
        lacking = candidates[_is_of_an_untried_kind(arena)[candidates]] if started else candidates[:0]
        candidates = lacking if len(lacking) else candidates
        members = self._surrogate.families[arena.family].members
        if sum(len(member.solved) for member in members) < OPENING_POINTS:
            prospects = [Prospect(self._opening_point(arena, candidates), 1 / (1 + started) ** 2)]
        else:
            prospects = self._most_promising(arena, candidates)
        # Every arena gets its first point, and then the one that gives it a speed-up, before any gets more.
        if not started or len(lacking):
            return [Prospect(prospects[0].point, URGENT if started else np.inf)]
        return prospects

    def _opening_point(self, arena: Arena, candidates: NDArray[np.intp]) -> int:
        """An arena opens with a paper's point or its default. Next comes the point least like any so far."""
        taken = self._rng.permutation(np.flatnonzero(~arena.open))[:MAX_COMPARED]
        if not len(taken):
            return int(self._rng.choice(np.flatnonzero(arena.hints))) if arena.hints.any() else 0
        distance = (arena.codes[candidates, None] != arena.codes[taken]).sum(axis=2).min(axis=1)
        return int(candidates[np.argmax(distance + self._rng.random(len(candidates)))])

    def _most_promising(self, arena: Arena, candidates: NDArray[np.intp]) -> list[Prospect]:
        """Chooses as many points as come before the model's next fit, each in view of those before it."""
        running = np.setdiff1d(np.flatnonzero(~arena.open), np.array(arena.order, dtype=np.intp))
        points = np.concatenate([running, candidates])
        mean, deviation = self._predict(arena, points)
        gains = Gains(arena.logarithms[arena.solved], mean, deviation, self._rng)
        corners = Corners(arena, points, mean, deviation)
        for place in range(len(running)):
            gains.promise(place)
            corners.promise(place)
        weights = _chances_of_success(self._informed[arena], points) * np.where(
            arena.hints[points], HINT_BONUS, 1
        )
        weights[: len(running)] = 0
        # Where nothing promises a gain, the points go evenly to the arenas, and at random within them.
        curiosity = CURIOSITY * (1 + self._rng.random(len(points))) / (1 + len(arena.order))
        prospects = []
        for _ in range(min(len(candidates), 1 + int(len(arena.order) * (REFIT_GROWTH - 1)))):
            scores = (gains.shares() + CORNER_WEIGHT * corners.improvements() + curiosity) * weights
            place = int(np.argmax(scores))
            prospects.append(Prospect(int(points[place]), float(scores[place])))
            gains.promise(place)
            corners.promise(place)
            weights[place] = 0
        return prospects

    def _predict(self, arena: Arena, points: NDArray[np.intp]) -> tuple[Matrix, Matrix]:
        informed = self._informed[arena]
        mean, deviation = self._surrogate.predict(informed, points)
        if (is_estimated := np.isin(points, informed.solved)).any():
            mean[is_estimated] = informed.logarithms[points[is_estimated]]
            deviation *= np.where(is_estimated, 0, PASSED_OVER)[:, None]
        return mean, deviation


def _is_of_an_untried_kind(arena: Arena) -> NDArray[np.bool_]:
    """The two kinds are the points with units and those without."""
    return np.isin(arena.is_base, arena.is_base[~arena.open], invert=True)


def _chances_of_success(arena: Arena, points: NDArray[np.intp]) -> Matrix:
    """A failure teaches the model nothing, so a knob value that keeps failing has to lose its appeal here."""
    chances, solved, failed = np.ones(len(points)), arena.solved, arena.failed
    for levels, codes in zip(arena.levels.values(), arena.codes.T, strict=True):
        right, wrong = (np.bincount(codes[rows], minlength=len(levels)) for rows in (solved, failed))
        chances = np.minimum(chances, ((1 + right) / (1 + right + wrong))[codes[points]])
    return chances**FAILURE_AVERSION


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
        return self._arena.params[self._guide.best(self._arena).point][param_name]
