"""A discovery as `dse propose` reports it. docs/propose.md explains the fields."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Self

from dse.propose.discover import Discovery, Finding, Result
from dse.report.records import answer_mark
from dse.report.tables import Table
from dse.rewrite.unit.notation import expression, pattern_texts, table_names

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
)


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
    baseline: str
    units: list[str]
    ise_area_ge: float | None
    code_bytes: int | None
    static_bytes: int | None

    @classmethod
    def of(cls, result: Result) -> Self:
        record, standing = result.record, result.trial.standing
        return cls(
            algorithm=record.algorithm,
            point=record.id,
            cycles=record.cycles,
            baseline_cycles=result.baseline.cycles,
            best_base_cycles=standing.best_base.cycles if standing.best_base else None,
            best_ratified_cycles=standing.best_ratified.cycles if standing.best_ratified else None,
            speedup=round(result.speedup, 3),
            baseline=result.baseline.id,
            units=record.units,
            ise_area_ge=record.ise_area_ge,
            code_bytes=record.code_bytes,
            static_bytes=record.static_bytes,
        )


@dataclass(frozen=True)
class ProposalReport:
    name: str
    expression: str
    area_ge: float
    proved: bool
    results: list[ResultReport]  # the fastest of each algorithm
    slower_results: list[ResultReport]
    together: list[ResultReport]
    ise_area_ge: float
    ise_depth: int
    core_depth: int
    slows_clock: bool
    patterns: list[str]
    tables: dict[str, list[int]]
    before: list[str]
    after: list[str]

    @classmethod
    def of(cls, finding: Finding, together: Iterable[Result]) -> Self:
        proposal, cost = finding.proposal, finding.cost
        fastest = _fastest_of_each_algorithm(finding.results)
        slower = [result for result in finding.results if result is not fastest[result.record.algorithm]]
        return cls(
            name=proposal.name,
            expression=expression(proposal),
            area_ge=cost.area_ge,
            proved=True,  # a point whose replacements are not all proved fails, and gives no result
            results=[ResultReport.of(result) for result in fastest.values()],
            slower_results=[ResultReport.of(result) for result in slower],
            together=[ResultReport.of(result) for result in together if proposal in result.trial.proposals],
            ise_area_ge=cost.ise_area_ge,
            ise_depth=cost.ise_depth,
            core_depth=cost.core_depth,
            slows_clock=cost.slows_clock,
            patterns=pattern_texts(proposal),
            tables={name: list(table) for table, name in table_names(proposal).items()},
            before=finding.example.before,
            after=finding.example.after,
        )


def as_json(discovery: Discovery) -> list[dict[str, object]]:
    return [asdict(ProposalReport.of(finding, discovery.together)) for finding in discovery.findings]


def as_tables(discovery: Discovery) -> Iterator[Table]:
    """For each proposal its patterns, a replacement and its results; and last the joint results."""
    for rank, finding in enumerate(discovery.findings, 1):
        proposal, cost = finding.proposal, finding.cost
        title = f"{rank}. {proposal.name}: {cost.area_ge:,.0f} GE, {cost.ise_depth} gate levels"
        if cost.slows_clock:
            title += f"; deeper than the core's {cost.core_depth}: it slows the clock"
        texts = pattern_texts(proposal)
        yield Table(
            [{"k": k, "rd": text} if len(texts) > 1 else {"rd": text} for k, text in enumerate(texts)], title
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
        proposal = finding.proposal
        common = {"name": proposal.name, "expression": expression(proposal), "area_ge": finding.cost.area_ge}
        rows += [common | row for row in _rows(finding.results)]
    return Table(rows)


def without_gain(discovery: Discovery) -> list[str]:
    """The algorithms that have a working point, but on which no proposal gains."""
    gained = {result.record.algorithm for finding in discovery.findings for result in finding.results}
    return [
        standing.algorithm
        for standing in discovery.standings
        if standing.starts and standing.algorithm not in gained
    ]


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
