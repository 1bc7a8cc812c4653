"""A discovery as JSON and as tables."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from dse.measure.record import Record
from dse.propose.discover import Discovery, Finding, Result
from dse.report.tables import Table
from dse.rewrite.unit.notation import expression, pattern_texts, table_names

SHOWN = ["algorithm", "point", "units", "cycles", "baseline_cycles", "speedup", "ise_area_ge"]
SHOWN += ["best_base_cycles", "best_ratified_cycles"]


def as_json(discovery: Discovery) -> list[dict[str, Any]]:
    return [_finding(finding, discovery.together) for finding in discovery.findings]


def as_tables(discovery: Discovery) -> Iterator[Table]:
    for rank, finding in enumerate(discovery.findings, 1):
        proposal, cost = finding.proposal, finding.cost
        clock = f"; deeper than the core's {cost.core_depth}: it slows the clock" * cost.slows_clock
        title = f"{rank}. {proposal.name}: {cost.area_ge:,.0f} GE, {cost.ise_depth} gate levels{clock}"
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
    return Table(
        [
            {"name": f.proposal.name, "expression": expression(f.proposal), "area_ge": f.cost.area_ge, **row}
            for f in discovery.findings
            for row in _rows(f.results)
        ]
    )


def without_gain(discovery: Discovery) -> list[str]:
    gained = {result.record.algorithm for finding in discovery.findings for result in finding.results}
    return [
        standing.algorithm
        for standing in discovery.standings
        if standing.starts and standing.algorithm not in gained
    ]


def _finding(finding: Finding, together: list[Result]) -> dict[str, Any]:
    proposal, cost = finding.proposal, finding.cost
    fastest: dict[str, Result] = {}
    for result in finding.results:
        rival = fastest.setdefault(result.record.algorithm, result)
        fastest[result.record.algorithm] = min(rival, result, key=lambda each: each.record.figure("cycles"))
    return {
        "name": proposal.name,
        "expression": expression(proposal),
        "area_ge": cost.area_ge,
        "proved": True,  # a point whose replacements are not all proved fails, and gives no result
        "results": [_result(result) for result in fastest.values()],
        "slower_results": [_result(r) for r in finding.results if r is not fastest[r.record.algorithm]],
        "together": [_result(result) for result in together if proposal in result.trial.proposals],
        "ise_area_ge": cost.ise_area_ge,
        "ise_depth": cost.ise_depth,
        "core_depth": cost.core_depth,
        "slows_clock": cost.slows_clock,
        "patterns": pattern_texts(proposal),
        "tables": {name: list(table) for table, name in table_names(proposal).items()},
        "before": finding.example.before,
        "after": finding.example.after,
    }


def _result(result: Result) -> dict[str, Any]:
    def cycles(record: Record | None) -> int | None:
        return record.cycles if record else None

    record, baseline, standing = result.record, result.trial.baseline, result.trial.standing
    return {
        "algorithm": record.algorithm,
        "point": record.id,
        "cycles": record.cycles,
        "baseline_cycles": baseline.cycles,
        "best_base_cycles": cycles(standing.best_base),
        "best_ratified_cycles": cycles(standing.best_ratified),
        "speedup": round(result.speedup, 3),
        "baseline": baseline.id,
        "units": record.units,
        "ise_area_ge": record.ise_area_ge,
        "code_bytes": record.code_bytes,
        "static_bytes": record.static_bytes,
    }


def _rows(results: Iterable[Result]) -> list[dict[str, Any]]:
    return [{name: row[name] for name in SHOWN} for row in map(_result, results)]
