"""The page of fronts."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from dse.catalog.knobs import spell_all
from dse.design.figures import DEFAULT_OBJECTIVES, FIGURES, Figure
from dse.measure.record import Record
from dse.report import summary
from dse.report.fronts import Group, Published
from dse.report.page import render_html, write_page
from dse.report.records import answer_mark, unit_names
from dse.report.summary import Summary
from dse.workers.workspace import results_flag

AXIS_TITLE_WIDTH = 50


def write_pareto_page(
    path: Path,
    groups: Sequence[Group],
    objectives: Sequence[str],
    summaries: Sequence[Summary],
    methods: Mapping[str, Sequence[str]],
    published: Sequence[Published],
) -> None:
    """`methods` gives, by id, the papers' implementations that a point stands for."""
    shown = [group for group in groups if group.front]
    figures = [name for name in FIGURES if any(getattr(r, name) is not None for g in shown for r in g.front)]
    data = {
        "overview": _overview(summaries),
        "figures": figures,
        "titles": {name: _axis_title(FIGURES[name]) for name in figures},
        "objectives": list(objectives),
        "limited": list(dict.fromkeys([*objectives, *DEFAULT_OBJECTIVES])),
        "resultsFlag": results_flag(path.parent),
        "groups": [
            {
                "title": str(group.conditions),
                "points": _points(group, figures, methods),
                "published": [{"label": e.label, "figures": e.figures} for e in group.of_papers(published)],
            }
            for group in shown
        ],
    }
    write_page(path, "Pareto fronts", render_html("pareto.html.j2", {"data": data}))


def _overview(summaries: Sequence[Summary]) -> object:
    """The cells are pairs, since JSON's objects lose their order here."""
    table = summary.table(summaries)
    rows = [
        {"cells": list(row.items()), "group": str(each.conditions)}
        for row, each in zip(table.rows, summaries, strict=True)
    ]
    return {"title": table.title, "rows": rows}


def _axis_title(figure: Figure) -> str:
    if not figure.caveat:
        return figure.axis_title
    return "<br>".join(textwrap.wrap(f"{figure.axis_title}: {figure.caveat}", AXIS_TITLE_WIDTH))


def _points(group: Group, figures: Sequence[str], methods: Mapping[str, Sequence[str]]) -> list[object]:
    on_front = {record.id for record in group.front}

    def point(record: Record) -> object:
        return {
            "id": record.id,
            "front": record.id in on_front,
            "hardware": f"{record.core}: {unit_names(record) or 'no units'}",
            "knobs": spell_all(record.knobs),
            "constant_time": record.constant_time,
            **answer_mark(record.known_answers),
            "papers": list(methods.get(record.id, ())),
            **{name: getattr(record, name) for name in figures},
        }

    return [point(record) for record in group.records if record.ok and not record.stale]
