"""Comparisons as rows for programs, and as tables for people."""

from collections.abc import Sequence

from dse.report.tables import Table
from dse.reproduce.comparison import DECIMALS, Comparison
from dse.reproduce.papers import Paper

SIDES = ("published", "measured")


def row(paper: Paper, found: Comparison) -> dict[str, object]:
    cell, ratio = found.cell, found.ratio
    reductions = {f"{side}_reduction": found.reduction(side) for side in SIDES} if found.baseline else {}
    return {
        "paper": paper.name,
        **cell.key._asdict(),
        "published": cell.published,
        "unit": cell.unit,
        "measured": found.measured,
        "ratio": ratio and float(f"{ratio:.{DECIMALS + 2}g}"),
        "instructions": found.instructions,
        **reductions,
        "point": found.point and found.point.id,
        "basis": cell.basis,
        "note": found.note,
    }


def heading(paper: Paper, table: str) -> str:
    return f"{paper.name}, table {table}" + f": {paper.titles[table]}" * bool(paper.titles[table])


def tables(paper: Paper, comparisons: Sequence[Comparison]) -> list[Table]:
    """For each of the paper's tables its cells, then its notes, each stated once."""
    views = []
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
    return [view for view in views if view.rows]
