"""Figures for a paper: one column wide, in grey, as SVG or PDF. They need no browser."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

COLUMN_INCHES = 3.4
LINE_INCHES = 0.125  # the height of a line of text, with its spacing
BLACK, GREY, LIGHT = "0", "0.6", "0.82"
OUTLINE: dict[str, Any] = {"edgecolor": BLACK, "linewidth": 0.4}  # of a bar
WIDE_SPAN = 4  # an axis whose values span more than this factor is logarithmic
FEW_DECADES = 100
STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.4,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 0.7,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.6,
    "text.parse_math": False,  # users' names stay text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "dse",  # the same figures give the same file
}
UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def printed_figure(path: Path, height_inches: float) -> Iterator[Figure]:
    """Gives an empty figure, and afterwards writes it in the format of the path's suffix."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(COLUMN_INCHES, height_inches), layout="constrained")
        yield figure
        drawn = io.BytesIO()
        figure.savefig(drawn, format=path.suffix[1:], metadata=UNDATED[path.suffix])
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(drawn.getvalue())
    partial.replace(path)


def marker_styles() -> Iterator[dict[str, Any]]:
    """Markers that differ by shape and shade, never by colour."""
    for shade, shape in zip(cycle((BLACK, "white", GREY)), cycle("os^Dv<>P")):
        yield {"marker": shape, "markerfacecolor": shade, "markeredgecolor": BLACK, "linestyle": "none"}


def scale(axes: Axes, which: str, values: Sequence[float], *, logarithmic: bool | None = None) -> None:
    """Gives the axis `x` or `y` plain numbers, on a logarithmic scale if the values span widely."""
    axis: Axis = getattr(axes, f"{which}axis")
    least, most = min(values, default=0), max(values, default=0)
    if least > 0 and (most > WIDE_SPAN * least if logarithmic is None else logarithmic):
        axes.set(**{f"{which}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < FEW_DECADES * least else (1,)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
    axis.grid(visible=True)


def _short(value: float) -> str:
    """Long numbers would run into each other."""
    if abs(value) >= 1e6:
        return f"{value / 1e6:,.10g}M"
    return f"{value / 1e3:.10g}k" if abs(value) >= 1e3 else f"{value:.10g}"


def legend_below(figure: Figure, entries: dict[str, Any], columns: int = 1) -> None:
    """Named here, since a label on the artist would be dropped if it began with an underscore."""
    figure.legend(list(entries.values()), list(entries), loc="outside lower left", ncols=columns)
