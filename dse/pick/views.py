"""A pick for people: tables, and a page with the ladder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dse.catalog.knobs import spell_all
from dse.design.figures import FIGURES
from dse.report.page import render_html, write_page
from dse.report.tables import Table, show

Pick = Mapping[str, Any]


def tables(pick: Pick) -> list[Table]:
    return [
        Table(
            [{"field": name, "value": value} for name, value in summary(pick).items()],
            f"Pick for {pick['workload']}",
        ),
        Table(job_rows(pick), "Jobs (cycles for one call)"),
        Table(_ladder_rows(pick["ladder"]), "Cheaper and dearer choices"),
    ]


def summary(pick: Pick) -> dict[str, object]:
    by_status: dict[str, list[str]] = {}
    for instruction in pick["added_instructions"]:
        by_status.setdefault(f"{instruction['status']} instructions", []).append(instruction["name"])
    library = {} if pick["library_area"] is None else {n: pick[n] for n in ("library", "library_area")}
    return {
        "id": pick["id"],
        "core": f"{pick['core']} {spell_all(_other_knobs(pick))}".strip(),
        "-march": pick["isa"],
        "units": _groups(pick["groups"]) or "none",
        **by_status,
        **{name: pick[name] for name in (*FIGURES, "constant_time") if name in pick},
        **library,
        "speed-up": _speedup(pick),
        "binding limit": _binding(pick),
    }


def job_rows(pick: Pick) -> list[dict[str, object]]:
    return [
        {
            "algorithm": job["algorithm"],
            "ops": "+".join(job["job"]["ops"]),
            "bytes": job["job"]["bytes"],
            **{name: job[name] for name in ("weight", "cycles", "base_cycles", "speedup", "constant_time")},
            "point": job["id"],
            "knobs": job["knobs"],
        }
        for job in pick["jobs"]
    ]


def flat_rows(pick: Pick) -> list[dict[str, object]]:
    """For a spreadsheet: a row for each job, each with the figures of the whole."""
    whole = {name: pick[name] for name in ("id", "isa", "units", *FIGURES, "speedup") if name in pick}
    return [whole | {f"job_{name}": value for name, value in row.items()} for row in job_rows(pick)]


def warnings(pick: Pick) -> list[str]:
    found = [
        f"{row['not_ok']} variants of {row['algorithm']} are wrong or failed; the first: {row['reason']}"
        for row in pick["coverage"]
        if row["not_ok"]
    ]
    if pick["slows_clock"]:
        other = pick["keeps_clock"]
        alternative = "no choice within the limits keeps it"
        if other:
            alternative = (
                f"the best choice that keeps it is {other['id']} ({_groups(other['groups']) or 'no units'}), "
                f"with {show(other['cycles'])} cycles and {show(other['ise_area_ge'])} GE added"
            )
        depths = f"the units are {pick['ise_depth']} gates deep and the core {pick['core_depth']}"
        found.append(f"{depths}, so they slow the clock; {alternative}")
    if pick["core_depth"] > pick["least_core_depth"]:
        found.append(
            f"this core is {pick['core_depth']} gates deep and another under [hardware] only "
            f"{pick['least_core_depth']}, so fewer cycles may not be less time; "
            "limit core_depth to keep that clock"
        )
    found += [
        f"job {number} has no secret input, so constant_time says nothing about it; "
        "if it has one, mark that field `secret = true` in kernel.toml"
        for number in pick["jobs_without_secret"]
    ]
    return found


def write_pick_page(path: Path, pick: Pick) -> None:
    rungs = [{**rung, "label": _groups(rung["groups"]) or "no units"} for rung in pick["ladder"]]
    body = render_html("pick.html.j2", {"rungs": rungs, "tables": tables(pick), "warnings": warnings(pick)})
    write_page(path, f"Area and cycles for {pick['workload']}", body)


def _speedup(pick: Pick) -> str:
    if pick["base"] is None:
        return "unknown: no code for the base core is measured"
    text = f"{show(pick['speedup'])} over the base core, which takes {show(pick['base_cycles'])} cycles"
    if not pick["base"]["within_limits"]:
        text += " and breaks a limit"
    return text + f"; {show(pick['other_cycles'])} other cycles count for both" * bool(pick["other_cycles"])


def _binding(pick: Pick) -> str:
    parts = [
        row["limit"]
        + f" of job {row['job']}" * bool(row["job"])
        + f" ({show(row['cycles_without'])} cycles without it)"
        for row in pick["binding"]
    ]
    return "; ".join(parts) or ("none: lifting any one limit gains nothing" if pick["limits"] else "none")


def _ladder_rows(rungs: Sequence[Pick]) -> list[dict[str, object]]:
    return [
        {
            "id": rung["id"] + " (chosen)" * rung["chosen"],
            **{name: rung[name] for name in ("area_ge", "ise_area_ge", "cycles", "speedup")},
            "cycles saved per 1,000 GE": rung["cycles_saved_per_1000_ge"]
            and round(rung["cycles_saved_per_1000_ge"]),
            "change": _change(rung, cheaper) + " (slows the clock)" * rung["slows_clock"],
        }
        for rung, cheaper in zip(rungs, [None, *rungs], strict=False)
    ]


def _change(rung: Pick, cheaper: Pick | None) -> str:
    """What a rung has that the one below lacks, and the other way round."""
    before = cheaper or {"groups": {}, "knobs": {}}
    gained, lost = _groups_beyond(rung, before), _groups_beyond(before, rung)
    kept = [name for name in _knobs(before) if name.partition(".")[0] in ("core", *rung["groups"])]
    changed = dict.fromkeys(kept, "default") | _knobs(rung)
    knobs = spell_all({name: value for name, value in changed.items() if value != before["knobs"].get(name)})
    parts = [gained and f"adds {gained}", lost and f"drops {lost}", knobs]
    return "; ".join(filter(None, parts)) or ("other code" if cheaper else "no units")


def _groups_beyond(pick: Pick, other: Pick) -> str:
    extra = {
        unit: [group for group in groups if group not in other["groups"].get(unit, ())]
        for unit, groups in pick["groups"].items()
    }
    return _groups(extra)


def _knobs(pick: Pick) -> dict[str, Any]:
    return {name: value for name, value in pick["knobs"].items() if name != "proposals"}


def _other_knobs(pick: Pick) -> dict[str, Any]:
    return {name: value for name, value in _knobs(pick).items() if name != "core"}


def _groups(groups: Mapping[str, Sequence[str]]) -> str:
    return ", ".join(
        unit + f":{'+'.join(row)}" * (list(row) != [unit]) for unit, row in groups.items() if row
    )
