"""Chooses proposals for the mined starting points, stores them, and measures what they gain."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dse.design.hardware import core_knobs
from dse.measure.record import Record
from dse.propose.choose import Costed, Workers, choose
from dse.propose.cost import Cost, Costing
from dse.propose.replacement import Replacement, best_replacement
from dse.propose.starts import Standing, Start
from dse.propose.trials import Trial, most_promising, thinned, trials_of
from dse.rewrite.proposal import Proposal
from dse.workers.progress import progress
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Result:
    """A trial, and its record."""

    trial: Trial
    record: Record

    @property
    def baseline(self) -> Record:
        return self.trial.start.record

    @property
    def speedup(self) -> float:
        return self.trial.start.cycles / self.record.figure("cycles")


@dataclass(frozen=True)
class Finding:
    """A proposal that has gained somewhere."""

    proposal: Proposal
    cost: Cost
    example: Replacement
    results: list[Result]  # with this proposal alone


@dataclass(frozen=True)
class Discovery:
    standings: list[Standing]
    findings: list[Finding]
    together: list[Result]  # with several proposals
    records: list[Record]  # of every point tried

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.records if not record.ok]


def discover(
    workspace: Workspace,
    standings: list[Standing],
    top: int,
    max_area: float | None,
    budget: int | None = None,
) -> Discovery:
    """With a `budget`, only that many new points are measured: the most promising."""
    with progress("choosing", 1, quiet=workspace.quiet), _sparing_the_collector():
        chosen = _choose(workspace, [start for each in standings for start in each.starts], top, max_area)
        proposals = [each.proposal for each in chosen]
        trials = [
            trial
            for each in standings
            for start in each.starts
            for trial in trials_of(each, start, proposals)
        ]
    for proposal in proposals:
        workspace.proposals.put(proposal)
    if budget is None:
        trials = thinned(trials)
    else:
        trials = most_promising([trial for trial in trials if workspace.lookup(trial.point) is None], budget)

    records = workspace.measure([trial.point for trial in trials], "measuring proposals")
    results = [Result(trial, record) for trial, record in zip(trials, records, strict=True) if record.ok]
    gains = [result for result in results if result.speedup > 1]
    findings = []
    for proposal, cost in chosen:
        if own := [result for result in gains if result.trial.proposals == [proposal]]:
            best = max(own, key=lambda result: result.speedup)
            findings.append(Finding(proposal, cost, best_replacement(proposal, best.trial.start.sites), own))
    return Discovery(standings, findings, [result for result in gains if result.trial.is_joint], records)


def _choose(workspace: Workspace, starts: Sequence[Start], top: int, max_area: float | None) -> list[Costed]:
    platform, options = workspace.catalog.platform, workspace.options
    cores = {start.record.changes.get("core.xlen", 32): core_knobs(start.record.changes) for start in starts}

    def synthesize(proposals: Sequence[Proposal]) -> list[Cost]:
        return workspace.remembered(
            [Costing(each, platform, cores[each.xlen], options) for each in proposals]
        )

    workers = Workers(workspace.run, synthesize, workspace.worker_count)
    return choose([start.sites for start in starts], top, max_area, workers)


@contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """The sites are millions of objects. The garbage collector would scan them while the workers wait."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
