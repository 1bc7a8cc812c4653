"""The page of proposals: each one's speed-up against its area, for each algorithm."""

from html import escape
from pathlib import Path

from dse.propose.description import describe
from dse.propose.discover import Discovery, Result
from dse.report.page import render_html, write_page


def write_proposals_page(path: Path, discovery: Discovery) -> None:
    series = [
        (f"{describe(each.proposal).label} ({each.proposal.name})", each.results)
        for each in discovery.findings
    ]
    series += [("together", discovery.together)] if discovery.together else []
    variables = {
        "traces": [_trace(name, results) for name, results in series],
        "findings": [(finding, describe(finding.proposal)) for finding in discovery.findings],
    }
    write_page(path, "Proposed instructions", render_html("proposals.html.j2", variables))


def _label(result: Result) -> str:
    """A star marks a point that has other units too."""
    return f"{result.record.algorithm}*" if result.baseline.units else result.record.algorithm


def _trace(name: str, results: list[Result]) -> dict[str, object]:
    return {
        "name": name,
        "x": [result.record.figure("area_ge") - result.baseline.figure("area_ge") for result in results],
        "y": [result.speedup for result in results],
        "text": [escape(_label(result)) for result in results],
        "customdata": [result.record.id for result in results],
        "mode": "markers+text",
        "textposition": "middle right",
        "hovertemplate": "%{text}: %{y:.2f}x for %{x:,.0f} GE<br>point %{customdata}",
    }
