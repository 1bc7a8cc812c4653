"""Picks, proposals and papers, each as the table that its command prints as CSV."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dse.api import arguments as given
from dse.api.arguments import Knobs, Location, Locations, Names
from dse.design.space import Scope
from dse.exploration import open_space
from dse.picking import steps as picking
from dse.picking.workload import read_workload, requested_figures
from dse.proposing import report
from dse.proposing.choose import Allowance
from dse.proposing.discover import discover
from dse.proposing.starts import check_start_settings, standings
from dse.proposing.summary import summarize
from dse.report import pick_tables
from dse.reproducing.steps import reproductions
from dse.rewrite.unit.build import MAX_PROPOSALS
from dse.workers.workspace import DEFAULT_RESULTS


def pick(
    workload: Location,
    budget: int | str | None = None,
    *,
    knobs: Knobs | None = None,
    timing: bool = False,
    include: Locations = (),
    workers: int | None = None,
    ray_address: str | None = None,
    liberty: Locations | None = None,
    memory_pj: str | float | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
    quiet: bool = False,
) -> pd.DataFrame:
    """Chooses and stores a design. Returns a row for each job; `attrs` holds what `dse pick` prints."""
    points = math.inf if budget == "all" else given.whole("budget", budget, 0)
    file = workload if isinstance(workload, str) else Path(workload)
    options = replace(given.options(liberty, memory_pj, max_cycles), requested=requested_figures(file))
    with given.workspace(results, options, include, workers, ray_address, quiet=quiet) as workspace:
        jobs = read_workload(file, workspace.catalog, given.settings(knobs))
        chosen = picking.pick(workspace, jobs, points, timing=timing)
    _warn([pick_tables.caveat(chosen), *pick_tables.warnings(chosen)])
    frame = pd.DataFrame(pick_tables.flat_rows(chosen))
    frame.attrs = dict(chosen.to_answer().items())
    return frame


def propose(
    algs: Locations = (),
    top: int = 5,
    *,
    max_area: float | None = None,
    inputs: int = 2,
    summary: bool = False,
    knobs: Knobs | None = None,
    ops: Names = (),
    bytes: int | None = None,
    ad_bytes: int | None = None,
    space: Location = "default",
    include: Locations = (),
    workers: int | None = None,
    ray_address: str | None = None,
    liberty: Locations | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
    quiet: bool = False,
) -> pd.DataFrame:
    """Discovers and measures new instructions. Returns a row for each proposal and point that it speeds up.

    `attrs["proposals"]` holds what `dse propose` prints. With `summary`, there is a row for each algorithm.
    """
    allowance = Allowance(
        given.whole("top", top or 0, 1, MAX_PROPOSALS) or 1, given.area("max_area", max_area)
    )
    sources = given.whole("inputs", inputs or 0, 2, 3) or 2
    scope = Scope(given.settings(knobs), given.job(ops, bytes, ad_bytes))
    check_start_settings(scope.settings)
    options = given.options(liberty, None, max_cycles)
    with given.workspace(results, options, include, workers, ray_address, quiet=quiet) as workspace:
        starts = standings(workspace, *open_space(workspace, given.items(algs), Path(space), scope), sources)
        if summary:
            rows, records = summarize(workspace, starts, allowance)
            frame = pd.DataFrame(rows)
        else:
            found = discover(workspace, starts, allowance)
            records = found.records
            gains = list(report.as_flat_table(found).rows)
            frame = pd.DataFrame(gains) if gains else pd.DataFrame(columns=report.FLAT_COLUMNS)
            frame.attrs = {"proposals": report.as_json(found)}
    _warn(report.problems(starts, records))
    return frame


def reproduce(
    paper: Location | None = None,
    tables: Names = (),
    *,
    sources: Location | None = None,
    best: bool = True,
    include: Locations = (),
    workers: int | None = None,
    ray_address: str | None = None,
    liberty: Locations | None = None,
    memory_pj: str | float | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
    quiet: bool = False,
) -> pd.DataFrame:
    """Measures a paper's tables, or every shipped paper's. Returns a row for each published cell."""
    options = given.options(liberty, memory_pj, max_cycles)
    name, folder = str(paper) if paper else None, Path(sources) if sources else None
    with given.workspace(results, options, include, workers, ray_address, quiet=quiet) as workspace:
        found = list(reproductions(workspace, name, given.items(tables), folder, best=best))
    _warn(dict.fromkeys(problem for each in found for problem in each.problems))
    return pd.DataFrame([row for each in found for row in each.rows])


def _warn(messages: Iterable[str]) -> None:
    """What a command says beside its answer must not be lost on a program."""
    for message in filter(None, messages):
        warnings.warn(message, stacklevel=3)
