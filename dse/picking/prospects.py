"""Finds the unmeasured variants that the limits make decisive.

A slower and smaller form of a unit, such as a multiplier of six cycles, can be just what lets that unit fit
the limit on area, or keep the clock. Neither needs a simulation to know. Its code is that of a measured
variant, whose cycles serve as a hopeful estimate. The solver then tells which forms would win if the hope
came true.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dse.catalog.knobs import Values
from dse.catalog.platform import Platform
from dse.picking.candidates import Variant, measured_variants
from dse.picking.choice import RECORDED_TIME
from dse.picking.features import Feature
from dse.picking.search import Checks
from dse.picking.solver import Solver
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import TIME, Limit, Workload
from dse.workers.workspace import Workspace


def hoped_for(workspace: Workspace, workload: Workload, spaces: Sequence[VariantSpace]) -> Sequence[Variant]:
    """Returns the variants of the best choice, were every untried form as fast as hoped. None may fit."""
    untried = [variant for space in spaces for variant in _untried_forms(space, workspace.catalog.platform)]
    limits = {_without_a_run(limit): most for limit, most in workload.limits.items()}
    solver = Solver(workspace, workload, untried)
    choice = solver.least(_without_a_run(workload.objective), limits, checks=Checks.BUILD)
    return choice.variants if choice else ()


def decisive_forms(workspace: Workspace, workload: Workload, spaces: Sequence[VariantSpace]) -> list[Variant]:
    """Returns the untried forms that the best choice would have."""
    is_demanding = workload.limits or workload.objective == TIME
    if not is_demanding or not any(
        any(_untried_forms(space, workspace.catalog.platform)) for space in spaces
    ):
        return []
    return [variant for variant in hoped_for(workspace, workload, spaces) if variant.untried]


def _without_a_run(limit: Limit) -> Limit:
    return RECORDED_TIME if limit == TIME else limit


def _untried_forms(space: VariantSpace, platform: Platform) -> Iterator[Variant]:
    measured_ones = measured_variants(space.algorithm, space.known, platform)
    slowest_first = sorted(measured_ones, key=lambda variant: variant.rank, reverse=True)
    fastest_of_code = {_code(variant.records[0].changes, platform): variant for variant in slowest_first}
    for point in space.variants:
        if (measured := fastest_of_code.get(_code(point.changes, platform))) and space.missing(point.changes):
            needs = frozenset(_as_set(feature, point.changes, platform) for feature in measured.needs)
            yield replace(measured, needs=needs, untried=point)


def _code(changes: Values, platform: Platform) -> frozenset[object]:
    return frozenset((name, value) for name, value in changes.items() if not _is_of_a_unit(name, platform))


def _is_of_a_unit(knob: str, platform: Platform) -> bool:
    unit, dot, _ = knob.partition(".")
    return bool(dot) and bool(platform.knobs_of(unit))


def _as_set(feature: Feature, changes: Values, platform: Platform) -> Feature:
    if not feature.is_setting:
        return feature
    default = platform.knobs_of(feature.unit)[feature.name].default
    return feature._replace(value=changes.get(feature.knob, default))
