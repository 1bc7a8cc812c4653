"""Turns the values that a Python program passes into those that the flags give."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dse.catalog.knobs import Value, spell
from dse.design.job import JobChoice
from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.request import MAX_CYCLES_LIMIT, Options
from dse.workers.pool import MAX_WORKERS
from dse.workers.workspace import Workspace

Location = str | PathLike[str]
Locations = Location | Sequence[Location]
Names = str | Sequence[str]
Knobs = Mapping[str, Value | Sequence[Value]]


@contextmanager
def workspace(
    results: Location,
    options: Options,
    include: Locations,
    workers: int | None = None,
    ray_address: str | None = None,
    *,
    quiet: bool = False,
) -> Iterator[Workspace]:
    workers = whole("workers", workers, 1, MAX_WORKERS)
    with Workspace(Path(results), options, workers=workers, ray_address=ray_address, quiet=quiet) as opened:
        for folder in items(include):
            opened.catalog.include(Path(folder))
        yield opened


def options(liberty: Locations | None, memory_pj: str | float | None, max_cycles: int | None) -> Options:
    max_cycles = whole("max_cycles", max_cycles, 1, MAX_CYCLES_LIMIT)
    files = [liberty] if isinstance(liberty, str | PathLike) else liberty or ()
    technology = Technology.read([Path(file) for file in files if file])
    energies = None if memory_pj is None else str(memory_pj)
    return Options(technology=technology.with_memories(energies, "memory_pj"), max_cycles=max_cycles)


def job(ops: Names, length: int | None, ad_length: int | None) -> JobChoice:
    return JobChoice(items(ops), whole("bytes", length, 0), whole("ad_bytes", ad_length, 0))


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int | None:
    """A plain int, as ids need: a frame gives NumPy's numbers, and people write 1e6."""
    if value is None:
        return None
    if not (isinstance(value, Real) and float(value).is_integer() and least <= float(value) <= most):
        span = f"from {least} to {most}" if most < math.inf else f"from {least}"
        other = ', or "all"' if name == "budget" else ""
        raise InputError(f"{name}={value!r}: give a whole number {span}{other}")
    return int(float(value))


def area(name: str, value: Any) -> float:
    """A limit in gate equivalents. None is no limit."""
    if value is None:
        return math.inf
    if not (isinstance(value, Real) and float(value) >= 0):
        raise InputError(f"{name}={value!r}: give a number of gate equivalents, from 0")
    return float(value)


def items(value: Locations) -> list[str]:
    if isinstance(value, str) and not ("/" in value and Path(value).is_dir()):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [str(value)] if isinstance(value, str | PathLike) else [str(item) for item in value]


def settings(knobs: Knobs | None) -> dict[str, list[Value]]:
    """A value taken from a frame is a NumPy scalar, and a float where its column has gaps."""
    listed = {name: np.array(value, dtype=object).ravel() for name, value in (knobs or {}).items()}
    return {name: [spell(value).removesuffix(".0") for value in values] for name, values in listed.items()}
