"""Decides which starting points to measure with which proposals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dse.design.point import Point
from dse.proposing.climb import effort
from dse.proposing.sites import in_use, share_saved
from dse.proposing.starts import WORTHWHILE, Standing, Start
from dse.rewrite.offers import Offer, Ratified, custom
from dse.store.proposals import with_proposals

MAX_EFFORT = 130  # of the trials and their baselines together


@dataclass(frozen=True)
class Trial:
    """A starting point with proposals."""

    standing: Standing
    start: Start
    proposals: list[Offer]
    point: Point
    baseline: Point
    estimated_cycles: float

    @property
    def is_joint(self) -> bool:
        return len(self.proposals) > 1

    @property
    def share_of_baseline(self) -> float:
        return self.estimated_cycles / (
            self.start.ratified_cycles if self.faces_ratified else self.start.cycles
        )

    @property
    def faces_ratified(self) -> bool:
        """Whether its baseline has all the ratified instructions that its code could use."""
        return self.baseline == self.start.ratified_point


def ratified_trial(standing: Standing, start: Start) -> Trial:
    """The starting point with all the ratified instructions that its code could use."""
    return Trial(
        standing, start, start.given, start.ratified_point, start.record.point, start.ratified_cycles
    )


def trials_of(standing: Standing, start: Start, offers: Sequence[Offer]) -> list[Trial]:
    """One for each proposal that should gain here on its own, and then one for all of those together.

    New instructions come beside the ratified ones. Code that has no unit is also tried without those.
    """
    offers = [offer for offer in offers if offer.xlen == start.xlen]
    ratified = [offer for offer in offers if isinstance(offer, Ratified)]
    trials = [trial for offer in ratified for trial in _trials(standing, start, [offer], [])]
    trials += _trials(standing, start, custom(offers), start.given)
    if start.given and not start.record.units:
        points = {trial.point for trial in trials}
        trials += [
            trial for trial in _trials(standing, start, custom(offers), []) if trial.point not in points
        ]
    return trials


def _trials(standing: Standing, start: Start, offers: Sequence[Offer], given: list[Offer]) -> Iterator[Trial]:
    baseline = start.ratified_point if given else start.record.point
    enough = (start.ratified_cycles if given else start.cycles) * (1 - WORTHWHILE)

    def trial(some: list[Offer]) -> Trial:
        working = in_use(start.sites, [*some, *given])
        point = with_proposals(start.record.point, working)
        cycles = start.cycles * (1 - share_saved(start.sites, working))
        return Trial(standing, start, [each for each in some if each in working], point, baseline, cycles)

    alone = [
        each for offer in offers if (each := trial([offer])).estimated_cycles <= enough and each.proposals
    ]
    yield from alone
    # One may pay only beside the others, when they have taken over the other uses of what it absorbs.
    working = [each.proposals[0] for each in alone]
    for offer in offers:
        if working and offer not in working:
            before, after = (trial(some).estimated_cycles for some in (working, [*working, offer]))
            working += [offer] if after <= before * (1 - WORTHWHILE) else []
    if len(working) > 1 and (joint := trial(working)).is_joint:
        yield joint


def thinned(trials: Sequence[Trial]) -> list[Trial]:
    """Keeps each proposal's best trial. Up to MAX_EFFORT, it adds each algorithm's best, then others."""
    by_gain = sorted(trials, key=_share_left)
    of_proposal: dict[Offer, Trial] = {}
    for trial in sorted(trials, key=lambda trial: (not trial.faces_ratified, trial.share_of_baseline)):
        if not trial.is_joint:
            of_proposal.setdefault(trial.proposals[0], trial)
    of_algorithm = {trial.standing.algorithm: trial for trial in reversed(by_gain)}
    kept: dict[Point, int] = {}  # the effort of each point
    for number, trial in enumerate(
        (*of_proposal.values(), *sorted(of_algorithm.values(), key=_share_left), *by_gain)
    ):
        needed = dict.fromkeys(
            {trial.point, trial.baseline} - {trial.start.record.point}, effort(trial.start.record)
        )
        if number < len(of_proposal) or sum((kept | needed).values()) <= MAX_EFFORT:
            kept |= needed
    return [trial for trial in trials if trial.point in kept]


def most_promising(trials: Sequence[Trial], count: int) -> list[Trial]:
    """Those that should gain the most over their algorithm's fastest point."""
    return sorted({trial.point: trial for trial in trials}.values(), key=_share_left)[:count]


def _share_left(trial: Trial) -> float:
    return trial.estimated_cycles / min(start.cycles for start in trial.standing.starts)
