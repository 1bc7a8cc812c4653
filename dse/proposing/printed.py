"""Each proposal's speed-ups against their area, as a figure for a paper."""

import textwrap
from pathlib import Path

from dse.proposing.discover import Discovery
from dse.proposing.page import point_label, series
from dse.report import printing
from dse.report.printing import LINE_INCHES

PLOT_INCHES = 2.4
LINE_LETTERS = 56
MAX_LABELLED = 16  # more names than this would hide each other


def print_proposals(path: Path, discovery: Discovery) -> None:
    drawn = [(textwrap.fill(name, LINE_LETTERS), results) for name, results in series(discovery)]
    every = [result for _, results in drawn for result in results]
    lines = sum(1 + name.count("\n") for name, _ in drawn)
    with printing.printed_figure(path, PLOT_INCHES + LINE_INCHES * lines) as figure:
        axes, entries = figure.subplots(), {}
        for (name, results), style in zip(drawn, printing.marker_styles(), strict=False):
            areas, speedups = [each.added_area_ge for each in results], [each.speedup for each in results]
            (entries[name],) = axes.plot(areas, speedups, **style)
        is_labelled = len(every) <= MAX_LABELLED and len({point_label(result) for result in every}) > 1
        if is_labelled and any(result.baseline.units for result in every):
            axes.set_title("* beside other units")
        if is_labelled:
            for result in every:
                place = (result.added_area_ge, result.speedup)
                axes.annotate(point_label(result), place, (4, 0), textcoords="offset points", va="center")
        axes.margins(x=0.3, y=0.08)
        printing.scale(axes, "x", [result.added_area_ge for result in every])
        printing.scale(axes, "y", [result.speedup for result in every])
        axes.set(xlabel="Added area (GE)", ylabel="Speed-up")
        printing.legend_below(figure, entries)
