"""The page of proposals: each one's speed-up against its area, for each algorithm."""

from html import escape
from pathlib import Path

from dse.proposing.description import describe
from dse.proposing.discover import Discovery, Result
from dse.report.page import render_html, write_page


def write_proposals_page(path: Path, discovery: Discovery) -> None:
    variables = {
        "traces": [_trace(name, results) for name, results in series(discovery)],
        "findings": [(finding, describe(finding.proposal)) for finding in discovery.findings],
    }
    write_page(path, "Proposed instructions", render_html("proposals.html.j2", variables))


def series(discovery: Discovery) -> list[tuple[str, list[Result]]]:
    """The results of each proposal under its name, and last the joint ones."""
    found = [
        (f"{describe(each.proposal).label} ({each.proposal.name})", each.results)
        for each in discovery.findings
    ]
    return [*found, ("together", discovery.together)] if discovery.together else found


def point_label(result: Result) -> str:
    """A star marks a point that has other units too."""
    return f"{result.record.algorithm}*" if result.baseline.units else result.record.algorithm


def _trace(name: str, results: list[Result]) -> dict[str, object]:
    return {
        "name": name,
        "x": [result.added_area_ge for result in results],
        "y": [result.speedup for result in results],
        "text": [escape(point_label(result)) for result in results],
        "customdata": [result.record.id for result in results],
        "mode": "markers+text",
        "cliponaxis": False,
        "textposition": "middle right",
        "hovertemplate": "%{text}: %{y:.2f}x for %{x:,.0f} GE<br>point %{customdata}",
    }
