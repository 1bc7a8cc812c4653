"""Decides which starting points to measure with which proposals."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.design.point import Point
from dse.propose.choose import in_use, share_saved
from dse.propose.starts import Standing, Start
from dse.rewrite.proposal import Proposal
from dse.store.proposals import with_proposals

WORTH_MEASURING = 0.01  # the share of a point's cycles that a proposal should save by estimate
MAX_TRIALS = 130  # beyond these, only the best of each proposal and algorithm are measured


@dataclass(frozen=True)
class Trial:
    """A starting point with proposals."""

    standing: Standing
    start: Start
    proposals: list[Proposal]
    estimated_cycles: float

    @property
    def point(self) -> Point:
        return with_proposals(self.start.record.point, self.proposals)

    @property
    def is_joint(self) -> bool:
        return len(self.proposals) > 1


def trials_of(standing: Standing, start: Start, proposals: Sequence[Proposal]) -> list[Trial]:
    """One for each proposal that should gain here on its own, and then one for all of those together."""

    def trial(some: list[Proposal]) -> Trial:
        return Trial(standing, start, some, start.cycles * (1 - share_saved(start.sites, some)))

    alone = [trial([proposal]) for proposal in proposals]
    alone = [each for each in alone if each.estimated_cycles <= start.cycles * (1 - WORTH_MEASURING)]
    needed = in_use([each.proposals[0] for each in alone], start.sites)
    return [*alone, trial(needed)] if len(needed) > 1 else alone


def thinned(trials: Sequence[Trial]) -> list[Trial]:
    """Keeps the best trials of each proposal and algorithm, and then the largest gains up to MAX_TRIALS."""
    by_gain = sorted(trials, key=lambda trial: trial.estimated_cycles / trial.start.cycles)
    of_proposal: dict[Proposal | None, Point] = {}
    for trial in by_gain:
        of_proposal.setdefault(None if trial.is_joint else trial.proposals[0], trial.point)
    of_algorithm: dict[tuple[str, bool], Point] = {}
    for trial in sorted(trials, key=lambda trial: trial.estimated_cycles):
        of_algorithm.setdefault((trial.standing.algorithm, trial.is_joint), trial.point)
    essential = {*of_proposal.values(), *of_algorithm.values()}
    others = [trial.point for trial in by_gain if trial.point not in essential]
    kept = essential.union(others[: max(0, MAX_TRIALS - len(essential))])
    return [trial for trial in trials if trial.point in kept]


def most_promising(trials: Sequence[Trial], count: int) -> list[Trial]:
    """Those that should gain the most over their algorithm's fastest point."""

    def share_left(trial: Trial) -> float:
        return trial.estimated_cycles / min(start.cycles for start in trial.standing.starts)

    return sorted(trials, key=share_left)[:count]
