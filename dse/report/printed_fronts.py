"""The fronts and the summary as figures for a paper."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from dse.design.figures import FIGURES
from dse.measure.record import Record
from dse.report import printing
from dse.report.fronts import Group, Published
from dse.report.printing import BLACK, GREY, LIGHT, LINE_INCHES, OUTLINE
from dse.report.records import unit_names
from dse.report.summary import Summary, labels

PLOT_INCHES = 2.3
LINE_LETTERS = 58
WIDE_SPEEDUP = 12  # beside a bar this long, the others need a logarithmic axis


def print_fronts(
    folder: Path, suffix: str, groups: Sequence[Group], objectives: Sequence[str], papers: Sequence[Published]
) -> list[Path]:
    """A figure for each group: the first objective against the second."""
    y, x = [*objectives, *(name for name in ("code_bytes", "cycles") if name not in objectives)][:2]
    paths, count = [], Counter[str]()
    for group in (group for group in groups if group.front):
        name = group.conditions.algorithm
        count[name] += 1
        paths.append(folder / f"pareto-{name}{f'.{count[name]}' if count[name] > 1 else ''}.{suffix}")
        published = [each for each in group.of_papers(papers) if {x, y} <= each.figures.keys()]
        _print_front(paths[-1], group, x, y, published)
    return paths


def print_summary(path: Path, summaries: Sequence[Summary]) -> bool:
    """A bar for each algorithm that has a speed-up. Returns whether there is any."""
    rows = [(name, each) for name, each in zip(labels(summaries), summaries, strict=True) if each.speedup]
    if not rows:
        return False
    rows.sort(key=lambda row: row[1].speedup or 0)
    speedups = [summary.speedup or 0 for _, summary in rows]
    is_sampled = not all(summary.is_exact for _, summary in rows)
    with printing.printed_figure(path, 0.6 + LINE_INCHES * (len(rows) + is_sampled)) as figure:
        axes = figure.subplots()
        shades = [GREY if summary.is_exact else "white" for _, summary in rows]
        bars = axes.barh(range(len(rows)), speedups, 0.7, color=shades, **OUTLINE)
        is_wide = max(speedups) > WIDE_SPEEDUP
        areas = [summary.best.figure("ise_area_ge") for _, summary in rows if summary.best]
        notes = [f"{speedup:.2f} ({area:,.0f} GE)" for speedup, area in zip(speedups, areas, strict=True)]
        axes.bar_label(bars, notes, padding=2, fontsize=6)
        axes.set_yticks(range(len(rows)), [name for name, _ in rows])
        # The notes need a third of the width.
        least = min(1, *speedups) / 1.2 if is_wide else 0
        most = least * (max(speedups) / least) ** 1.55 if is_wide else 1.55 * max(speedups)
        printing.scale(axes, "x", [least, most], logarithmic=is_wide)
        axes.set(xlim=(least, most), ylim=(-0.6, len(rows) - 0.4))
        axes.set_xlabel("speed-up with units (added area)")
        if is_sampled:
            printing.legend_below(figure, {"from a part of the space": bars[shades.index("white")]})
    return True


def _print_front(path: Path, group: Group, x: str, y: str, published: Sequence[Published]) -> None:
    records = [
        r for r in group.records if r.ok and not r.stale and None not in (getattr(r, x), getattr(r, y))
    ]
    hardware: dict[str, list[Record]] = {}
    for record in sorted(group.front, key=lambda record: record.figure("area_ge")):
        name = f"{unit_names(record) or 'no units'}: {record.figure('area_ge'):,.0f} GE"
        hardware.setdefault(textwrap.fill(name, LINE_LETTERS), []).append(record)
    lines = 2 + sum(1 + name.count("\n") for name in hardware)
    with printing.printed_figure(path, PLOT_INCHES + LINE_INCHES * lines) as figure:
        axes = figure.subplots()
        _staircase(axes, records, x, y)
        entries = {
            name: _markers(axes, members, x, y, style)
            for (name, members), style in zip(hardware.items(), printing.marker_styles(), strict=False)
        }
        if dominated := [record for record in records if record not in group.front]:
            style = {"marker": ".", "color": LIGHT, "linestyle": "none", "zorder": 1}
            entries["dominated"] = _markers(axes, dominated, x, y, style)
        if published:
            places = ([each.figures[name] for each in published] for name in (x, y))
            papers = ", ".join(dict.fromkeys(each.label.partition(":")[0] for each in published))
            (entries[f"published, on another core ({papers})"],) = axes.plot(*places, "x", color=BLACK)
        for which, name in (("x", x), ("y", y)):
            values = [*(record.figure(name) for record in records), *(e.figures[name] for e in published)]
            printing.scale(axes, which, values)
        axes.set(xlabel=FIGURES[x].axis_title, ylabel=FIGURES[y].axis_title)
        axes.set_title(textwrap.fill(str(group.conditions), LINE_LETTERS - 10))
        printing.legend_below(figure, entries)


def _markers(axes: Axes, records: Sequence[Record], x: str, y: str, style: dict[str, Any]) -> Any:
    return axes.plot(*([record.figure(name) for record in records] for name in (x, y)), **style)[0]


def _staircase(axes: Axes, records: Sequence[Record], x: str, y: str) -> None:
    """The front in the two figures on view."""
    steps: list[tuple[float, float]] = []
    for place in sorted((record.figure(x), record.figure(y)) for record in records):
        if not steps or place[1] < steps[-1][1]:
            steps.append(place)
    axes.step([across for across, _ in steps], [up for _, up in steps], where="post", color=GREY, zorder=1)
