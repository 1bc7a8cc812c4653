"""The Python API. Arguments mean what the flags of the same name mean."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dse import names
from dse.catalog.knobs import Value, spell
from dse.design import variants
from dse.design.figures import on_request, requested
from dse.design.job import JobChoice
from dse.design.settings import check_settings
from dse.design.space import Scope
from dse.design.technology import Technology
from dse.errors import InputError
from dse.exploration import run_exploration
from dse.measure.evaluate import evaluate as evaluate_request
from dse.measure.objectives import parse_objectives
from dse.measure.record import Record
from dse.measure.request import MAX_CYCLES_LIMIT, Options
from dse.report import fronts
from dse.report.filtering import RecordFilter, select
from dse.report.records import flat_row, knob_cells
from dse.search.studies import SamplerName
from dse.workers.pool import MAX_WORKERS
from dse.workers.workspace import DEFAULT_RESULTS, Workspace

Location = str | PathLike[str]
Names = str | Sequence[str]
Knobs = Mapping[str, Value | Sequence[Value]]


def explore(
    algs: Location | Sequence[Location] = (),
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
    include: Location | Sequence[Location] = (),
    workers: int | None = None,
    ray_address: str | None = None,
    liberty: Location | Sequence[Location] | None = None,
    memory_pj: str | float | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
    quiet: bool = False,
) -> pd.DataFrame:
    """Measures `budget` new points, or `"all"`. Returns every current record of the algorithms explored."""
    count = None if budget == "all" else _whole("budget", budget or 0, 1)
    workers = _whole("workers", workers, 1, MAX_WORKERS)
    max_cycles = _whole("max_cycles", max_cycles, 1, MAX_CYCLES_LIMIT)
    figures = parse_objectives(_items(objectives), "objectives")
    options = Options(
        technology=_technology(liberty, memory_pj), max_cycles=max_cycles, requested=on_request(figures)
    )
    with Workspace(
        Path(results), options, workers=workers, ray_address=ray_address, quiet=quiet
    ) as workspace:
        for folder in _items(include):
            workspace.catalog.include(Path(folder))
        exploration = run_exploration(
            workspace,
            _items(algs),
            count,
            Path(space),
            Scope(_settings(knobs), _job(ops, bytes, ad_bytes)),
            figures,
            SamplerName(names.choose(sampler, SamplerName, "sampler")),
            seed,
            propose,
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
    include: Location | Sequence[Location] = (),
    liberty: Location | Sequence[Location] | None = None,
    memory_pj: str | float | None = None,
    max_cycles: int | None = None,
    results: Location = DEFAULT_RESULTS,
) -> dict[str, Any]:
    """Measures and stores one point. Returns its record as `dse eval` prints it; check its `status`."""
    technology = _technology(liberty, memory_pj)
    options = Options(
        exact=exact,
        technology=technology,
        max_cycles=_whole("max_cycles", max_cycles, 1, MAX_CYCLES_LIMIT),
        requested=requested(parse_objectives(_items(objectives), "objectives"), technology, timing=timing),
    )
    with Workspace(Path(results), options) as workspace:
        catalog = workspace.catalog
        for folder in _items(include):
            catalog.include(Path(folder))
        kernel = catalog.kernel(str(algorithm))
        settings = check_settings(_settings(knobs), [kernel], catalog.platform, "knobs")
        job = _job(ops, bytes, ad_bytes).for_kernel(kernel)
        point = variants.one_point(kernel, catalog.platform, settings, job)
        return workspace.keep(evaluate_request(workspace.request(point))).to_json()


def results(
    folder: Location = DEFAULT_RESULTS, *, algs: Names = (), objectives: Names = (), stale: bool = False
) -> pd.DataFrame:
    """The stored records, a row for each. The column `front` marks those on a front of `objectives`."""
    records = select(Workspace(Path(folder)), RecordFilter(_items(algs), stale=stale))
    return _frame(records, parse_objectives(_items(objectives), "objectives"))


def _frame(records: Sequence[Record], objectives: Sequence[str]) -> pd.DataFrame:
    on_front = {id(record) for group in fronts.groups(records, objectives) for record in group.front}
    rows = [{**flat_row(record), "front": id(record) in on_front, **knob_cells(record)} for record in records]
    empty = flat_row(Record("", "", {}, {"ops": [], "bytes": 0, "ad_bytes": 0}))
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*empty, "front"])


def _technology(liberty: Location | Sequence[Location] | None, memory_pj: str | float | None) -> Technology:
    files = [liberty] if isinstance(liberty, str | PathLike) else liberty or ()
    technology = Technology.read([Path(file) for file in files if file])
    return technology.with_memories(None if memory_pj is None else str(memory_pj), "memory_pj")


def _job(ops: Names, length: int | None, ad_length: int | None) -> JobChoice:
    return JobChoice(_items(ops), _whole("bytes", length, 0), _whole("ad_bytes", ad_length, 0))


def _whole(name: str, value: Any, least: int, most: float = math.inf) -> int | None:
    """A plain int, as ids need: a frame gives NumPy's numbers, and people write 1e6."""
    if value is None:
        return None
    if not (isinstance(value, Real) and float(value).is_integer() and least <= float(value) <= most):
        span = f"from {least} to {most}" if most < math.inf else f"from {least}"
        other = ', or "all"' if name == "budget" else ""
        raise InputError(f"{name}={value!r}: give a whole number {span}{other}")
    return int(float(value))


def _items(value: Location | Sequence[Location]) -> list[str]:
    if isinstance(value, str) and not ("/" in value and Path(value).is_dir()):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [str(value)] if isinstance(value, str | PathLike) else [str(item) for item in value]


def _settings(knobs: Knobs | None) -> dict[str, list[Value]]:
    """A value taken from a frame is a NumPy scalar, and a float where its column has gaps."""
    listed = {name: np.array(value, dtype=object).ravel() for name, value in (knobs or {}).items()}
    return {name: [spell(value).removesuffix(".0") for value in values] for name, values in listed.items()}
