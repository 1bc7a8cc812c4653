"""The page for a design review, which `dse pick --plot` writes."""

from dataclasses import asdict
from pathlib import Path

from dse.report import pick_tables
from dse.report.page import render_html, write_page
from dse.report.pick_review import AREA_TITLES, cycle_shares, ladder_of, review_pick
from dse.report.tables import Table
from dse.report.yardstick import Yardstick
from dse.store.picks import Pick


def write_pick_page(path: Path, pick: Pick) -> None:
    ladder, yardstick = ladder_of(pick), Yardstick.of(pick)
    rungs = [
        {
            "name": rung.name,
            "id": rung.choice.id,
            "units": pick_tables.unit_names(rung.choice),
            "area": rung.choice.figure(ladder.area),
            "amount": yardstick.amount(rung.choice),
            "role": "chosen" if rung.is_this_design else "over" if rung.is_too_large else "within",
        }
        for rung in ladder.rungs
    ]
    charts = {
        "shares": list(map(asdict, cycle_shares(pick))),
        "ladder": {
            "rungs": rungs,
            "areaTitle": AREA_TITLES[ladder.area],
            "amountTitle": f"{yardstick.title} in one period",
            "limit": ladder.limit,
        },
    }
    variants = [
        {"Job": number, "Algorithm": record.algorithm, "Variant": record.knobs, "Point": record.id}
        for number, record in enumerate(pick.records, 1)
    ]
    variables = {"pick": pick, "review": review_pick(pick), "charts": charts, "variants": Table(variants)}
    write_page(path, f"Design review: {pick.workload}", render_html("pick.html.j2", variables))
