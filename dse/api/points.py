"""Measures points, and gives their records."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dse import names
from dse.api import arguments as given
from dse.api.arguments import Knobs, Location, Locations, Names
from dse.design import variants
from dse.design.figures import on_request, requested
from dse.design.settings import check_settings
from dse.design.space import Scope
from dse.exploration import run_exploration
from dse.measure.evaluate import evaluate as evaluate_request
from dse.measure.objectives import parse_objectives
from dse.measure.record import Record
from dse.report import fronts
from dse.report.filtering import RecordFilter, select
from dse.report.records import flat_row, knob_cells
from dse.search.studies import SamplerName
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def explore(
    algs: Locations = (),
    budget: int | str = 100,
    *,
    knobs: Knobs | None = None,
    ops: Names = (),
    bytes: int | None = None,
    ad_bytes: int | None = None,
    space: Location = "default",
    objectives: Names = (),
    sampler: str = "guided",
    seed: int = 0,
    propose: bool = True,
    scout: bool = True,
    include: Locations = (),
    workers: int | None = None,
    ray_address: str | None = None,
    liberty: Locations | None = None,
    memory_pj: str | float | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
    quiet: bool = False,
) -> pd.DataFrame:
    """Measures `budget` new points, or `"all"`. Returns every current record of the algorithms explored."""
    count = None if budget == "all" else given.whole("budget", budget or 0, 1)
    figures = parse_objectives(given.items(objectives), "objectives")
    options = replace(given.options(liberty, memory_pj, max_cycles), requested=on_request(figures))
    with given.workspace(results, options, include, workers, ray_address, quiet=quiet) as workspace:
        exploration = run_exploration(
            workspace,
            given.items(algs),
            count,
            Path(space),
            Scope(given.settings(knobs), given.job(ops, bytes, ad_bytes)),
            figures,
            SamplerName(names.choose(sampler, SamplerName, "sampler")),
            seed,
            propose=propose,
            scout=scout,
        )
        algorithms = [outcome.algorithm for outcome in exploration.outcomes]
        return _frame(select(workspace, RecordFilter(algorithms)), figures)


def evaluate(
    algorithm: Location,
    knobs: Knobs | None = None,
    *,
    ops: Names = (),
    bytes: int | None = None,
    ad_bytes: int | None = None,
    exact: bool = False,
    timing: bool = False,
    constant_time: bool = False,  # documented, and without effect: every job gets its verdict
    objectives: Names = (),
    include: Locations = (),
    liberty: Locations | None = None,
    memory_pj: str | float | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
) -> dict[str, Any]:
    """Measures and stores one point. Returns its record as `dse eval` prints it; check its `status`."""
    options = given.options(liberty, memory_pj, max_cycles)
    figures = parse_objectives(given.items(objectives), "objectives")
    options = replace(options, exact=exact, requested=requested(figures, options.technology, timing=timing))
    with given.workspace(results, options, include) as workspace:
        catalog = workspace.catalog
        kernel = catalog.kernel(str(algorithm))
        settings = check_settings(given.settings(knobs), [kernel], catalog.platform, "knobs")
        job = given.job(ops, bytes, ad_bytes).for_kernel(kernel)
        point = variants.one_point(kernel, catalog.platform, settings, job)
        return workspace.keep(evaluate_request(workspace.request(point))).to_json()


def results(
    folder: Location = DEFAULT_RESULTS, *, algs: Names = (), objectives: Names = (), stale: bool = False
) -> pd.DataFrame:
    """The stored records, a row for each. The column `front` marks those on a front of `objectives`."""
    records = select(Workspace(Path(folder)), RecordFilter(given.items(algs), stale=stale))
    return _frame(records, parse_objectives(given.items(objectives), "objectives"))


def _frame(records: Sequence[Record], objectives: Sequence[str]) -> pd.DataFrame:
    on_front = {id(record) for group in fronts.groups(records, objectives) for record in group.front}
    rows = [{**flat_row(record), "front": id(record) in on_front, **knob_cells(record)} for record in records]
    empty = flat_row(Record("", "", {}, {"ops": [], "bytes": 0, "ad_bytes": 0}))
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*empty, "front"])
