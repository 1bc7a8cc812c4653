"""A paper's figures, redrawn for print with the published and the measured values."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.patches import Patch

from dse.report import printing
from dse.report.printing import GREY, LINE_INCHES, OUTLINE
from dse.reproducing.charts import FilledChart, filled_charts
from dse.reproducing.comparison import SIDES, Comparison
from dse.reproducing.papers import Paper

SHADES = {"published": "white", "measured": GREY}
BAR_HEIGHT = 0.4
PLOT_INCHES = 2.4
TITLE_LETTERS, LABEL_LETTERS = 60, 30


def print_figures(folder: Path, suffix: str, paper: Paper, comparisons: Sequence[Comparison]) -> list[Path]:
    paths = []
    for chart in filled_charts(paper, comparisons):
        paths.append(folder / f"{paper.name}-{chart.number}.{suffix}")
        (_scatter if chart.chart.scatter else _bars)(paths[-1], chart)
    return paths


def _bars(path: Path, chart: FilledChart) -> None:
    """A pair of bars for each cell, one below the other, so that every name is written out."""
    series = chart.series()
    rows = [
        (label if len(series) == 1 else f"{name}, {label}", found)
        for name, members in series.items()
        for label, found in members
    ]
    title = textwrap.fill(chart.chart.title, TITLE_LETTERS)
    labels = [textwrap.fill(label, LABEL_LETTERS) for label, _ in rows]
    row_lines = max(1.3, *(1 + label.count("\n") for label in labels))
    height = 0.75 + LINE_INCHES * (row_lines * len(rows) + title.count("\n"))
    with printing.printed_figure(path, height) as figure:
        axes, drawn = figure.subplots(), list[float]()
        for side, offset in zip(SIDES, (-BAR_HEIGHT / 2, BAR_HEIGHT / 2), strict=True):
            values = {place + offset: chart.value(found, side) for place, (_, found) in enumerate(rows)}
            given = {place: value for place, value in values.items() if value is not None}
            axes.barh(list(given), list(given.values()), BAR_HEIGHT, color=SHADES[side], **OUTLINE)
            drawn += given.values()
        axes.set_yticks(range(len(rows)), labels)
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=textwrap.fill(chart.axis_title, LABEL_LETTERS))
        printing.scale(axes, "x", drawn, logarithmic=chart.chart.log)
        figure.suptitle(title, x=0.01, ha="left", size="medium")
        patches = {side: Patch(facecolor=SHADES[side], **OUTLINE) for side in SIDES}
        printing.legend_below(figure, patches, columns=2)


def _scatter(path: Path, chart: FilledChart) -> None:
    places = chart.places()
    title = textwrap.fill(f"{chart.chart.title}. Lines lead from published to measured", TITLE_LETTERS)
    with printing.printed_figure(path, PLOT_INCHES + LINE_INCHES * len(places) / 2) as figure:
        axes, entries = figure.subplots(), {}
        for (row, (xs, ys)), style in zip(places.items(), printing.marker_styles(), strict=False):
            across, up = ([float("nan") if each is None else each for each in part] for part in (xs, ys))
            axes.plot(across, up, ":", color=GREY, marker="x", markevery=[0], markersize=3)
            (entries[row],) = axes.plot(across[1:], up[1:], **style)
        for which, index in (("x", 0), ("y", 1)):
            values = [value for place in places.values() for value in place[index] if value is not None]
            printing.scale(axes, which, values, logarithmic=chart.chart.log and which == "y")
        axes.set(xlabel=chart.chart.columns[0], ylabel=chart.chart.columns[1])
        figure.suptitle(title, x=0.01, ha="left", size="medium")
        printing.legend_below(figure, entries, columns=2)
