"""The page that `dse pick --plot` writes."""

from pathlib import Path

from dse.report import pick_tables
from dse.report.page import render_html, write_page
from dse.store.picks import Pick, as_json


def write_pick_page(path: Path, pick: Pick) -> None:
    ladder = pick.explanation.ladder if pick.explanation else ()
    variables = {
        "rungs": [{**as_json(rung), "label": pick_tables.unit_names(rung)} for rung in ladder],
        "tables": pick_tables.tables(pick),
        "warnings": pick_tables.warnings(pick),
    }
    write_page(path, f"Area and cycles for {pick.workload}", render_html("pick.html.j2", variables))
