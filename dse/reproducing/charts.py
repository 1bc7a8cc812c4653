"""The values that a paper's figures show, whether on a page or in print."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.reproducing.comparison import SIDES, Comparison
from dse.reproducing.papers import Chart, Paper

AXIS_TITLES = {"speedup": "speed-up", "reduction": "reduction (%)"}

BothSides = list[float | None]  # the published value, then the measured one


@dataclass(frozen=True)
class FilledChart:
    number: int  # its place among the paper's figures, from 1
    chart: Chart
    comparisons: Sequence[Comparison]

    @property
    def axis_title(self) -> str:
        units = ", ".join(dict.fromkeys(found.cell.unit for found in self.comparisons))
        return AXIS_TITLES.get(self.chart.show, units)

    def value(self, found: Comparison | None, side: str) -> float | None:
        return _value(found, side, self.chart)

    def series(self) -> dict[str, list[tuple[str, Comparison]]]:
        """For bars: each series by its name, with the label of each of its cells."""
        series: dict[str, list[tuple[str, Comparison]]] = {}
        for found in self.comparisons:
            _, row, column = found.cell.key
            name, label = (column, row) if self.chart.along == "row" else (row, column)
            series.setdefault(name, []).append((label, found))
        return series

    def places(self) -> dict[str, tuple[BothSides, BothSides]]:
        """For a scatter plot: each row's values across and up."""
        cells = {(found.cell.key.row, found.cell.key.column): found for found in self.comparisons}

        def sides(row: str, column: str) -> BothSides:
            return [self.value(cells.get((row, column)), side) for side in SIDES]

        across, up = self.chart.columns
        return {row: (sides(row, across), sides(row, up)) for row, _ in cells}


def filled_charts(paper: Paper, comparisons: Sequence[Comparison]) -> list[FilledChart]:
    """Those that have something to show. A paper that describes no figure gets one for each table."""
    filled = []
    for number, chart in enumerate(
        paper.charts or [Chart(f"Table {name}", [name]) for name in paper.titles], 1
    ):
        shown = [found for found in comparisons if chart.includes(found.cell.key)]
        if shown := [
            found for found in shown if any(_value(found, side, chart) is not None for side in SIDES)
        ]:
            filled.append(FilledChart(number, chart, shown))
    return filled


def _value(found: Comparison | None, side: str, chart: Chart) -> float | None:
    if found is None:
        return None
    value = getattr(found, side) if chart.show == "value" else getattr(found, chart.show)(side)
    return value if isinstance(value, int | float) else None
