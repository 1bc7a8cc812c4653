"""A discovery as `dse propose` reports it. docs/propose.md explains the fields."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import chain, zip_longest
from typing import Self

from dse.measure.record import Record
from dse.proposing.description import describe
from dse.proposing.discover import Discovery, Finding, Result
from dse.proposing.starts import Standing
from dse.report.records import answer_mark
from dse.report.tables import Table

TABLE_COLUMNS = (
    "algorithm",
    "point",
    "units",
    "cycles",
    "baseline_cycles",
    "speedup",
    "ise_area_ge",
    "best_base_cycles",
    "best_ratified_cycles",
    "over_ratified",
)
FLAT_COLUMNS = ("name", "expression", "area_ge", *TABLE_COLUMNS, "label", "equals", "inputs")


@dataclass(frozen=True)
class ResultReport:
    """A point with proposals, beside the points that it is compared with."""

    algorithm: str
    point: str
    cycles: int | None
    baseline_cycles: int | None
    best_base_cycles: int | None
    best_ratified_cycles: int | None
    speedup: float
    over_ratified: float | None
    baseline: str
    units: list[str]
    ise_area_ge: float | None
    code_bytes: int | None
    static_bytes: int | None

    @classmethod
    def of(cls, result: Result) -> Self:
        record, base, ratified = result.record, result.trial.standing.best_base, result.best_ratified
        return cls(
            algorithm=record.algorithm,
            point=record.id,
            cycles=record.cycles,
            baseline_cycles=result.baseline.cycles,
            best_base_cycles=base.cycles if base else None,
            best_ratified_cycles=ratified.cycles if ratified else None,
            speedup=round(result.speedup, 3),
            over_ratified=round(ratified.figure("cycles") / record.figure("cycles"), 3) if ratified else None,
            baseline=result.baseline.id,
            units=record.units,
            ise_area_ge=record.ise_area_ge,
            code_bytes=record.code_bytes,
            static_bytes=record.static_bytes,
        )


@dataclass(frozen=True)
class ProposalReport:
    name: str
    label: str
    status: str
    equals: list[str]
    inputs: int
    expression: str
    area_ge: float
    proved: bool
    results: list[ResultReport]  # the fastest of each algorithm
    slower_results: list[ResultReport]
    together: list[ResultReport]
    ise_area_ge: float
    ise_depth: int
    core_depth: int
    period_ratio: float
    period_spread: float
    period_ns: float | None
    slows_clock: bool
    patterns: list[str]
    tables: dict[str, list[int]]
    before: list[str]
    after: list[str]

    @classmethod
    def of(cls, finding: Finding, together: Iterable[Result]) -> Self:
        proposal, cost, clock = finding.proposal, finding.cost, finding.clock
        fastest = _fastest_of_each_algorithm(finding.results)
        slower = [result for result in finding.results if result is not fastest[result.record.algorithm]]
        return cls(
            name=proposal.name,
            **describe(proposal)._asdict(),
            area_ge=cost.area_ge,
            proved=True,  # a replacement that is not proved is not made
            results=[ResultReport.of(result) for result in fastest.values()],
            slower_results=[ResultReport.of(result) for result in slower],
            together=[ResultReport.of(result) for result in together if proposal in result.trial.proposals],
            ise_area_ge=cost.ise_area_ge,
            ise_depth=cost.ise_depth,
            core_depth=cost.core_depth,
            period_ratio=clock.period_ratio,
            period_spread=clock.period_spread,
            period_ns=clock.period_ns,
            slows_clock=clock.slows_clock,
            before=finding.example.before,
            after=finding.example.after,
        )


def as_json(discovery: Discovery) -> list[dict[str, object]]:
    return [asdict(ProposalReport.of(finding, discovery.together)) for finding in discovery.findings]


def as_tables(discovery: Discovery) -> Iterator[Table]:
    """For each proposal its patterns, a replacement and its results; and last the joint results."""
    for rank, finding in enumerate(discovery.findings, 1):
        said, cost = describe(finding.proposal), finding.cost
        title = f"{rank}. {said.title} ({finding.proposal.name}): "
        title += f"{cost.area_ge:,.0f} GE, {cost.ise_depth} gate levels"
        if finding.clock.slows_clock:
            title += f"; it slows the clock, by {finding.clock.period_ratio - 1:.0%} of its period"
        has_k = said.status == "custom" and len(said.patterns) > 1
        yield Table(
            [({"k": k} if has_k else {}) | {"rd": text} for k, text in enumerate(said.patterns)], title
        )
        yield Table(
            [{"before": old, "after": new} for old, new in zip_longest(*finding.example, fillvalue="")]
        )
        yield Table(_rows(finding.results))
    yield Table(_rows(discovery.together), "Together")


def as_flat_table(discovery: Discovery) -> Table:
    """A row for each proposal and starting point."""
    rows = []
    for finding in discovery.findings:
        said = describe(finding.proposal)
        common = {
            "name": finding.proposal.name,
            "expression": said.expression,
            "area_ge": finding.cost.area_ge,
        }
        names = {"label": said.label, "equals": said.equals, "inputs": said.inputs}
        rows += [common | row | names for row in _rows(finding.results)]
    return Table(rows)


def without_gain(discovery: Discovery) -> list[str]:
    """The algorithms that have a working point, but on which no proposal gains."""
    results = chain(discovery.together, *(finding.results for finding in discovery.findings))
    gained = {*discovery.untried, *(result.record.algorithm for result in results)}
    return [
        standing.algorithm
        for standing in discovery.standings
        if standing.starts and standing.algorithm not in gained
    ]


def problems(standings: Iterable[Standing], records: Iterable[Record]) -> list[str]:
    """The algorithms that have no working point, and the points that came out wrong or not at all."""
    found = [f"{r.algorithm} {r.id} is {r.status}: {r.reason}" for r in records if not r.ok]
    if unmeasured := ", ".join(standing.algorithm for standing in standings if not standing.starts):
        found.insert(0, f"no point of {unmeasured} works; `dse pareto --all` gives the reasons")
    return found


def _fastest_of_each_algorithm(results: Iterable[Result]) -> dict[str, Result]:
    fastest: dict[str, Result] = {}
    for result in results:
        rival = fastest.get(result.record.algorithm, result)
        fastest[result.record.algorithm] = min(rival, result, key=lambda each: each.record.figure("cycles"))
    return fastest


def _rows(results: Iterable[Result]) -> list[dict[str, object]]:
    rows = []
    for result in results:
        report = ResultReport.of(result)
        row = {name: getattr(report, name) for name in TABLE_COLUMNS}
        rows.append(row | answer_mark(result.record.known_answers))
    return rows
