"""Comparisons as rows for programs, and as tables for people."""

from collections.abc import Sequence

from dse.measure.record import Record
from dse.report.records import unit_names
from dse.report.tables import Table
from dse.reproducing.best import Contest
from dse.reproducing.comparison import SIDES, Comparison
from dse.reproducing.papers import Paper
from dse.reproducing.ranking import ranking_fields, ranking_table, rankings

BEST_FIGURES = ("cycles", "code_bytes", "static_bytes")
RATIO_DIGITS = 6


def rows(
    paper: Paper, comparisons: Sequence[Comparison], contests: Sequence[Contest]
) -> list[dict[str, object]]:
    """The output for programs: a row for each cell that the paper prints."""
    best = {contest.comparison.cell.key: _best_fields(contest) for contest in contests}
    printed = [found for found in comparisons if found.cell.printed]
    ranked = rankings(paper, comparisons)
    return [
        row(paper, found)
        | best.get(found.cell.key, {})
        | ranking_fields(ranked.get(found.cell.key.table), found.cell.key.column)
        for found in printed
    ]


def row(paper: Paper, found: Comparison) -> dict[str, object]:
    cell = found.cell
    reductions = {f"{side}_reduction": found.reduction(side) for side in SIDES} if found.baseline else {}
    return {
        "paper": paper.name,
        **cell.key._asdict(),
        "published": found.published,
        "unit": cell.unit,
        "measured": found.measured,
        "ratio": None if found.ratio is None else float(f"{found.ratio:.{RATIO_DIGITS}g}"),
        "instructions": found.instructions,
        **reductions,
        "point": found.point.id if found.point else None,
        "basis": cell.basis,
        "note": found.note,
    }


def heading(paper: Paper, table: str) -> str:
    name, title = f"{paper.name}, table {table}", paper.titles[table]
    return f"{name}: {title}" if title else name


def tables(paper: Paper, comparisons: Sequence[Comparison]) -> list[Table]:
    """For each of the paper's tables its cells, then its notes, each stated once."""
    views, ranked = [], rankings(paper, comparisons)
    for table in paper.titles:
        rows = [row(paper, found) for found in comparisons if found.cell.key.table == table]
        notes = list(dict.fromkeys(entry["note"] for entry in rows if entry["note"]))
        used = {name for entry in rows for name, value in entry.items() if value not in (None, "")}
        shown = used - {"paper", "table"} | set(SIDES)
        for entry in rows:
            entry["note"] = notes.index(entry["note"]) + 1 if entry["note"] else None
        views += [
            Table([{k: v for k, v in entry.items() if k in shown} for entry in rows], heading(paper, table)),
            Table([{"note": number, "text": text} for number, text in enumerate(notes, 1)]),
        ]
        if table in ranked:
            views.append(ranking_table(table, ranked[table]))
    return [view for view in views if view.rows]


def best_tables(paper: Paper, contests: Sequence[Contest]) -> list[Table]:
    """Our best points beside the published implementations, in one table for each kind of limit."""
    winners = {
        "no more code": [contest.within_code for contest in contests],
        "no more code and no more static memory": [contest.within_all for contest in contests],
    }
    views = []
    for limit, records in winners.items():
        lines = [_best_line(contest, record) for contest, record in zip(contests, records, strict=True)]
        score = f"{sum(bool(line['as_fast']) for line in lines)} of {len(lines)} are at least as fast"
        views.append(
            Table(lines, f"{paper.name}, our best points in the default space with {limit}: {score}")
        )
    return views


def _best_line(contest: Contest, record: Record | None) -> dict[str, object]:
    key, published = contest.comparison.cell.key, {"cycles": contest.comparison.published, **contest.limits}
    line: dict[str, object] = {"row": key.row, "column": key.column}
    for figure in BEST_FIGURES:
        line |= {f"their_{figure.removesuffix('_bytes')}": published.get(figure)}
        line |= {f"our_{figure.removesuffix('_bytes')}": getattr(record, figure, None)}
    line["as_fast"] = contest.is_matched_by(record)
    return line | ({"point": record.id, "units": unit_names(record), "knobs": record.knobs} if record else {})


def _best_fields(contest: Contest) -> dict[str, object]:
    fields: dict[str, object] = {}
    for prefix, record in (("best", contest.within_code), ("best_within_static", contest.within_all)):
        fields[f"{prefix}_point"] = record.id if record else None
        fields |= {f"{prefix}_{figure}": getattr(record, figure, None) for figure in BEST_FIGURES}
    return fields | {"best_chosen_from": contest.chosen_from}
