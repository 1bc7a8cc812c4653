"""Chooses proposals for the mined starting points, stores them, and measures what they gain."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from dse.design.point import Point
from dse.measure.record import Record
from dse.measure.timing import Clock
from dse.proposing.choose import Allowance, Costed, Workers, choose, offers_of
from dse.proposing.climb import fastest, is_ratified
from dse.proposing.contest import winner
from dse.proposing.cost import Cost, costings
from dse.proposing.ratified import rediscoveries
from dse.proposing.replacement import Replacement, best_replacement
from dse.proposing.starts import Standing
from dse.proposing.trials import Trial, ratified_trial, thinned, trials_of
from dse.rewrite.offers import Offer, Ratified, custom
from dse.workers.progress import progress
from dse.workers.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Result:
    """A trial, its record, and those that it is compared with."""

    trial: Trial
    record: Record
    baseline: Record
    best_ratified: Record | None

    @property
    def speedup(self) -> float:
        return self.baseline.figure("cycles") / self.record.figure("cycles")

    @property
    def added_area_ge(self) -> float:
        return self.record.figure("area_ge") - self.baseline.figure("area_ge")

    @property
    def is_gain(self) -> bool:
        adds_leak = self.baseline.constant_time and not self.record.constant_time
        return self.speedup > 1 and not adds_leak


@dataclass(frozen=True)
class Finding:
    """A proposal that has gained somewhere."""

    proposal: Offer
    cost: Cost
    clock: Clock
    example: Replacement
    results: list[Result]  # with no other proposal


@dataclass(frozen=True)
class Discovery:
    standings: list[Standing]
    findings: list[Finding]
    together: list[Result]  # with several proposals
    records: list[Record]  # of every point tried
    untried: list[str]  # algorithms that should gain, but less than those that took the time


class Agenda(NamedTuple):
    chosen: list[Costed]
    trials: list[Trial]
    records: list[Record]  # of the points that were measured to choose


def discover(workspace: Workspace, standings: list[Standing], allowance: Allowance) -> Discovery:
    chosen, trials, compared = prospect(workspace, standings, allowance)
    kept = thinned(trials)
    tried = {trial.standing.algorithm for trial in kept}
    _, gains, records = measure_trials(
        workspace, [each for each in standings if each.algorithm in tried], kept
    )
    untried = list(dict.fromkeys(name for trial in trials if (name := trial.standing.algorithm) not in tried))
    gaining = []
    for proposal, cost in chosen:
        own = [result for result in gains if result.trial.proposals == [proposal]]
        telling = [each for each in own if each.trial.faces_ratified or isinstance(proposal, Ratified)]
        joint = [each for each in gains if proposal in each.trial.proposals and each.trial.faces_ratified]
        if best := max(telling or joint, key=lambda result: result.speedup, default=None):
            example = best_replacement(proposal, best.trial.proposals, best.trial.start.sites)
            gaining.append((proposal, cost, example, own))
    timings = [
        each.timing() for proposal, *_ in gaining for each in costings(workspace, standings, [proposal])
    ]
    clocks = workspace.remembered(timings, "timing")
    findings = [
        Finding(proposal, cost, clock, example, own)
        for (proposal, cost, example, own), clock in zip(gaining, clocks, strict=True)
    ]
    findings.sort(key=lambda each: (not isinstance(each.proposal, Ratified), each.clock.slows_clock))
    together = [result for result in gains if result.trial.is_joint]
    records = list({record.id: record for record in (*compared, *records)}.values())
    return Discovery(standings, findings, together, records, untried)


def prospect(
    workspace: Workspace, standings: Sequence[Standing], allowance: Allowance, *, may_measure: bool = True
) -> Agenda:
    """Chooses and stores the proposals, and lists all the points that are worth measuring with them."""
    starts = [(standing, start) for standing in standings for start in standing.starts]
    with _sparing_the_collector():
        with progress("choosing", 1, quiet=workspace.quiet):
            points = [start.sites for _, start in starts]
            sets = choose(points, rediscoveries(standings), allowance, _workers(workspace, standings))
        chosen, records = winner(workspace, standings, sets) if may_measure else (sets[0], [])
        offers = offers_of(chosen)
        trials = [trial for standing, start in starts for trial in trials_of(standing, start, offers)]
    for offer in dict.fromkeys([*offers, *(offer for _, start in starts for offer in start.given)]):
        workspace.proposals.put(offer)
    return Agenda(chosen, trials, records)


def measure_trials(
    workspace: Workspace, standings: Sequence[Standing], trials: Sequence[Trial]
) -> tuple[list[Standing], list[Result], list[Record]]:
    """Gives the standings with the rewriter's ratified points counted, the gains, and all the records."""
    rivals = [ratified_trial(standing, start) for standing in standings for start in standing.contenders]
    points = list(
        dict.fromkeys(point for trial in (*trials, *rivals) for point in (trial.baseline, trial.point))
    )
    records: dict[Point, Record] = dict(
        zip(points, workspace.measure(points, "measuring proposals"), strict=True)
    )

    def with_rewritten(standing: Standing) -> Standing:
        own = [record for record in records.values() if record.algorithm == standing.algorithm]
        return replace(
            standing, best_ratified=fastest(filter(None, [standing.best_ratified, *own]), is_ratified)
        )

    updated = {standing.algorithm: with_rewritten(standing) for standing in standings}
    results = [
        Result(
            trial,
            records[trial.point],
            records[trial.baseline],
            updated[trial.standing.algorithm].best_ratified,
        )
        for trial in trials
        if records[trial.point].ok and records[trial.baseline].ok
    ]
    # Two starts can end with the same figures on the same units. The harder baseline then tells the gain.
    distinct: dict[object, Result] = {}
    for result in sorted(results, key=lambda each: (each.speedup, len(each.record.changes))):
        record, is_new = result.record, bool(custom(result.trial.proposals))
        figures = (record.cycles, record.code_bytes, record.static_bytes, record.area_ge)
        distinct.setdefault((record.algorithm, is_new, figures, *record.units), result)
    gains = [result for result in results if result.is_gain and result in distinct.values()]
    return list(updated.values()), gains, list(records.values())


def _workers(workspace: Workspace, standings: Sequence[Standing]) -> Workers:
    def synthesize(offers: Sequence[Offer]) -> list[Cost]:
        return workspace.remembered(
            [each for offer in offers for each in costings(workspace, standings, [offer])]
        )

    def area_of(offers: Sequence[Offer]) -> float:
        costs = workspace.remembered(costings(workspace, standings, offers))
        return max(cost.area_ge + cost.loans_ge for cost in costs)

    return Workers(workspace.run, synthesize, area_of, workspace.worker_count)


@contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """The sites are millions of objects. The garbage collector would scan them while the workers wait."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
