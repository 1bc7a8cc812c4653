"""A paper's figures, redrawn with the published and the measured values."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from pathlib import Path

import plotly.graph_objects as go
from plotly.colors import qualitative

from dse.report.page import write_page
from dse.reproduce.comparison import SIDES, Comparison
from dse.reproduce.papers import Chart, Paper

COLORS = qualitative.D3
HEIGHT = 440
AXIS_TITLES = {"speedup": "speed-up", "reduction": "reduction (%)"}


def write_figures(path: Path, paper: Paper, comparisons: Sequence[Comparison]) -> None:
    """A paper that describes no figure gets one for each table."""
    parts = [f"<p>{escape(paper.citation)}</p>", "<p>Hatched or open: published. Solid: measured.</p>"]
    charts = paper.charts or [Chart(f"Table {name}", [name]) for name in paper.titles]
    for number, chart in enumerate(charts):
        shown = [found for found in comparisons if chart.includes(found.cell.key)]
        shown = [found for found in shown if any(_value(found, side, chart) is not None for side in SIDES)]
        if shown:
            drawing = _scatter(chart, shown) if chart.scatter else _bars(chart, shown)
            drawing.update_layout(title=_text(chart.title), template="plotly_white", height=HEIGHT)
            drawing.update_yaxes(type="log" if chart.log else "linear")
            parts.append(drawing.to_html(full_html=False, include_plotlyjs=False, div_id=f"figure-{number}"))
    write_page(path, f"{paper.name}: {paper.title}", "\n".join(parts))


def _bars(chart: Chart, shown: list[Comparison]) -> go.Figure:
    series: dict[str, list[Comparison]] = {}
    for found in shown:
        name = found.cell.key.column if chart.along == "row" else found.cell.key.row
        series.setdefault(name, []).append(found)
    drawing = go.Figure()
    for (name, members), color in zip(series.items(), cycle(COLORS)):
        for side in SIDES:
            drawing.add_bar(
                name=f"{_text(name)}, {side}",
                x=[_text(getattr(found.cell.key, chart.along)) for found in members],
                y=[_value(found, side, chart) for found in members],
                marker={"color": color, "pattern_shape": "/" if side == "published" else ""},
                hovertext=[found.point.id if found.point and side == "measured" else "" for found in members],
            )
    units = ", ".join(dict.fromkeys(found.cell.unit for found in shown))
    return drawing.update_layout(xaxis_type="category", yaxis_title=AXIS_TITLES.get(chart.show, _text(units)))


def _scatter(chart: Chart, shown: list[Comparison]) -> go.Figure:
    """A line for each row, from its published to its measured place."""
    cells = {(found.cell.key.row, found.cell.key.column): found for found in shown}
    drawing = go.Figure()
    for row, color in zip(dict.fromkeys(row for row, _ in cells), cycle(COLORS)):
        x, y = ([_value(cells.get((row, column)), side, chart) for side in SIDES] for column in chart.columns)
        drawing.add_scatter(
            name=_text(row),
            x=x,
            y=y,
            hovertext=SIDES,
            mode="lines+markers",
            line={"color": color, "width": 1, "dash": "dot"},
            marker={"symbol": ["circle-open", "circle"], "size": 11},
        )
    return drawing.update_layout(xaxis_title=_text(chart.columns[0]), yaxis_title=_text(chart.columns[1]))


def _value(found: Comparison | None, side: str, chart: Chart) -> float | None:
    if found is None:
        return None
    value = getattr(found, side) if chart.show == "value" else getattr(found, chart.show)(side)
    return value if isinstance(value, int | float) else None


def _text(text: str) -> str:
    """Plotly reads some HTML tags in its labels."""
    return escape(text, quote=False)
