"""A paper's figures, redrawn with the published and the measured values."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from pathlib import Path

import plotly.graph_objects as go
from plotly.colors import qualitative

from dse.report.page import write_page
from dse.reproducing.charts import FilledChart, filled_charts
from dse.reproducing.comparison import SIDES, Comparison
from dse.reproducing.papers import Paper

COLORS = qualitative.D3
HEIGHT = 440


def write_figures(path: Path, paper: Paper, comparisons: Sequence[Comparison]) -> None:
    parts = [f"<p>{escape(paper.citation)}</p>", "<p>Hatched or open: published. Solid: measured.</p>"]
    for filled in filled_charts(paper, comparisons):
        chart, name = filled.chart, f"figure-{filled.number}"
        drawing = _scatter(filled) if chart.scatter else _bars(filled)
        drawing.update_layout(title=_text(chart.title), template="plotly_white", height=HEIGHT)
        drawing.update_yaxes(type="log" if chart.log else "linear")
        parts.append(drawing.to_html(full_html=False, include_plotlyjs=False, div_id=name))
    write_page(path, f"{paper.name}: {paper.title}", "\n".join(parts))


def _bars(filled: FilledChart) -> go.Figure:
    drawing = go.Figure()
    for (name, members), color in zip(filled.series().items(), cycle(COLORS)):
        for side in SIDES:
            drawing.add_bar(
                name=f"{_text(name)}, {side}",
                x=[_text(label) for label, _ in members],
                y=[filled.value(found, side) for _, found in members],
                marker={"color": color, "pattern_shape": "/" if side == "published" else ""},
                hovertext=[each.point.id if each.point and side == "measured" else "" for _, each in members],
            )
    return drawing.update_layout(xaxis_type="category", yaxis_title=_text(filled.axis_title))


def _scatter(filled: FilledChart) -> go.Figure:
    """A line for each row, from its published to its measured place."""
    drawing = go.Figure()
    for (row, (x, y)), color in zip(filled.places().items(), cycle(COLORS)):
        drawing.add_scatter(
            name=_text(row),
            x=x,
            y=y,
            hovertext=SIDES,
            mode="lines+markers",
            line={"color": color, "width": 1, "dash": "dot"},
            marker={"symbol": ["circle-open", "circle"], "size": 11},
        )
    across, up = map(_text, filled.chart.columns)
    return drawing.update_layout(xaxis_title=across, yaxis_title=up)


def _text(text: str) -> str:
    """Plotly reads some HTML tags in its labels."""
    return escape(text, quote=False)
