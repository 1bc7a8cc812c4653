"""Mines, chooses, builds and measures: all of `dse propose`."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.design.hardware import Hardware, core_knobs
from dse.design.point import Point
from dse.measure.area import measure_area, synthesize_unit
from dse.measure.design import Design
from dse.measure.record import Record
from dse.propose.choose import Cost, choose, in_use, share_saved
from dse.propose.example import Example, example
from dse.propose.mine import Site, mine
from dse.propose.starts import Standing
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.build import units_of
from dse.store.proposals import with_proposals
from dse.workers.progress import progress
from dse.workers.workspace import Workspace

WORTH_MEASURING = 0.01  # the share of a point's cycles that a proposal should save by estimate
MAX_TRIALS = 130


@dataclass(frozen=True)
class Trial:
    """A starting point with proposals."""

    standing: Standing
    baseline: Record
    proposals: list[Proposal]
    estimate: float  # of its cycles

    @property
    def point(self) -> Point:
        return with_proposals(self.baseline.point, self.proposals)


@dataclass(frozen=True)
class Result:
    trial: Trial
    record: Record

    @property
    def speedup(self) -> float:
        return self.trial.baseline.figure("cycles") / self.record.figure("cycles")


@dataclass(frozen=True)
class Finding:
    proposal: Proposal
    cost: Cost
    example: Example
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
    """`budget` limits the new points measured, to the most promising."""
    starts = [(standing, record) for standing in standings for record in standing.starts]
    sites: dict[str, list[Site]] = {}
    with progress("mining", len(starts), quiet=workspace.quiet) as advance:
        for _, record in starts:
            sites[record.id] = mine(workspace.request(record.point))
            advance(record.algorithm)
    cores = {record.point.changes.get("core.xlen", 32): record.point for _, record in starts}
    with progress("choosing", 1, quiet=workspace.quiet):
        chosen = choose(list(sites.values()), top, max_area, lambda p: _cost(p, cores[p.xlen], workspace))
    proposals = [proposal for proposal, _ in chosen]
    for proposal in proposals:
        workspace.proposals.put(proposal)

    trials = [
        trial
        for standing, record in starts
        for trial in _trials(standing, record, proposals, sites[record.id])
    ]
    trials = _thinned(trials) if budget is None else _most_promising(trials, workspace, budget)
    records = workspace.measure([trial.point for trial in trials], "measuring proposals")
    results = [Result(trial, record) for trial, record in zip(trials, records, strict=True) if record.ok]
    gains = [result for result in results if result.speedup > 1]
    findings = []
    for proposal, cost in chosen:
        if own := [result for result in gains if result.trial.proposals == [proposal]]:
            best = max(own, key=lambda result: result.speedup)
            findings.append(Finding(proposal, cost, example(proposal, sites[best.trial.baseline.id]), own))
    together = [result for result in gains if len(result.trial.proposals) > 1]
    return Discovery(standings, findings, together, records)


def _trials(
    standing: Standing, start: Record, proposals: list[Proposal], sites: Sequence[Site]
) -> list[Trial]:
    """Each proposal that should gain here on its own, and then all of those together."""

    def trial(some: list[Proposal]) -> Trial:
        return Trial(standing, start, some, start.figure("cycles") * (1 - share_saved(sites, some)))

    alone = [trial([proposal]) for proposal in proposals]
    alone = [each for each in alone if each.estimate <= start.figure("cycles") * (1 - WORTH_MEASURING)]
    needed = in_use([each.proposals[0] for each in alone], sites)
    return [*alone, trial(needed)] if len(needed) > 1 else alone


def _thinned(trials: list[Trial]) -> list[Trial]:
    """The best for each proposal and algorithm, and then those with the largest gains up to a limit."""
    by_gain = sorted(trials, key=lambda trial: trial.estimate / trial.baseline.figure("cycles"))
    best: dict[object, Trial] = {}
    for trial in by_gain:
        best.setdefault(trial.proposals[0] if len(trial.proposals) == 1 else None, trial)
    for trial in sorted(trials, key=lambda trial: trial.estimate):
        best.setdefault((trial.standing.algorithm, len(trial.proposals) > 1), trial)
    essential = {trial.point for trial in best.values()}
    others = [trial.point for trial in by_gain if trial.point not in essential]
    kept = essential.union(others[: max(0, MAX_TRIALS - len(essential))])
    return [trial for trial in trials if trial.point in kept]


def _most_promising(trials: list[Trial], workspace: Workspace, budget: int) -> list[Trial]:
    def promise(trial: Trial) -> float:
        return trial.estimate / min(start.figure("cycles") for start in trial.standing.starts)

    return sorted((trial for trial in trials if workspace.lookup(trial.point) is None), key=promise)[:budget]


def _cost(proposal: Proposal, point: Point, workspace: Workspace) -> Cost:
    (unit,) = units_of([proposal])
    platform = workspace.catalog.platform.with_units([unit])
    hardware = Hardware(platform, core_knobs(point.changes)).with_groups([(unit.name, unit.name)])
    technology = workspace.options.technology
    area = measure_area(Design(hardware), technology)
    own = round(technology.gate_equivalents(synthesize_unit(unit, hardware, technology).area), 2)
    return Cost(own, area.ise_area_ge, area.ise_depth, area.core_depth)
