"""A pick's cycles and ladder as figures for a paper."""

import textwrap
from pathlib import Path

from dse.report import printing
from dse.report.pick_review import AREA_TITLES, cycle_shares, ladder_of
from dse.report.printing import BLACK, GREY, LINE_INCHES, OUTLINE
from dse.report.yardstick import Yardstick
from dse.store.picks import Pick

BAR_HEIGHT = 0.4
PLOT_INCHES = 2.2
LABEL_LETTERS, LINE_LETTERS = 30, 56


def print_pick(folder: Path, suffix: str, pick: Pick) -> list[Path]:
    paths = [folder / f"pick.{suffix}"]
    _print_cycles(paths[0], pick)
    if ladder_of(pick).rungs:
        paths.append(folder / f"pick-ladder.{suffix}")
        _print_ladder(paths[1], pick)
    return paths


def _print_cycles(path: Path, pick: Pick) -> None:
    shares = cycle_shares(pick)
    labels = [textwrap.fill(share.name, LABEL_LETTERS) for share in shares]
    sides = {
        "without units": ([share.before or 0 for share in shares], "white", -BAR_HEIGHT / 2),
        "this design": ([share.after for share in shares], GREY, BAR_HEIGHT / 2),
    }
    row_lines = max(2, *(1 + label.count("\n") for label in labels))
    with printing.printed_figure(path, 0.7 + LINE_INCHES * row_lines * len(shares)) as figure:
        axes, entries = figure.subplots(), {}
        for name, (cycles, shade, offset) in sides.items():
            if any(cycles):
                places = [place + offset for place in range(len(shares))]
                entries[name] = axes.barh(places, cycles, BAR_HEIGHT, color=shade, **OUTLINE)
        axes.set_yticks(range(len(shares)), labels)
        axes.set(ylim=(len(shares) - 0.4, -0.6), xlabel="Cycles in one period")
        printing.scale(axes, "x", [], logarithmic=False)
        printing.legend_below(figure, entries, columns=2)


def _print_ladder(path: Path, pick: Pick) -> None:
    ladder, yardstick = ladder_of(pick), Yardstick.of(pick)
    areas = [rung.choice.figure(ladder.area) for rung in ladder.rungs]
    amounts = [yardstick.amount(rung.choice) for rung in ladder.rungs]
    names = [
        textwrap.fill(f"{rung.name} (this design)" if rung.is_this_design else rung.name, LINE_LETTERS)
        for rung in ladder.rungs
    ]
    lines = 1 + sum(1 + name.count("\n") for name in names)
    with printing.printed_figure(path, PLOT_INCHES + LINE_INCHES * lines) as figure:
        axes, entries = figure.subplots(), {}
        axes.step(areas, amounts, where="post", color=GREY)
        for name, area, amount, style in zip(names, areas, amounts, printing.marker_styles(), strict=False):
            (entries[name],) = axes.plot(area, amount, **style)
        if ladder.limit is not None:
            entries["the limit on area"] = axes.axvline(ladder.limit, color=BLACK, linestyle="--")
        printing.scale(axes, "x", areas)
        printing.scale(axes, "y", amounts)
        axes.set(xlabel=AREA_TITLES[ladder.area], ylabel=f"{yardstick.title} in one period")
        printing.legend_below(figure, entries)
