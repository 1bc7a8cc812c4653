"""Says why a job of the choice runs on the base ISA alone."""

from collections.abc import Iterator, Sequence

from dse.catalog.platform import Platform
from dse.design import variants
from dse.picking.candidates import Variant
from dse.picking.choice import Choice
from dse.picking.solver import Solver, admits
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import CYCLES, STANDARD_ONLY, Algorithm, Limit, Workload
from dse.store.picks import JobWithoutUnits


def jobs_without_units(
    solver: Solver, spaces: Sequence[VariantSpace], choice: Choice
) -> Iterator[JobWithoutUnits]:
    for space, measured, chosen in zip(spaces, solver.variants, choice.variants, strict=True):
        with_units = [variant for variant in measured if variant.core == chosen.core and variant.needs]
        for job, record in chosen.runs:
            if record.units:
                continue
            if any(record_of_another_job.units for record_of_another_job in chosen.records):
                reason = "its operations use none of the units that its algorithm's other jobs use"
            elif with_units:
                reason = _why_none_is_chosen(with_units, chosen, choice, solver.workload)
            else:
                reason = _why_none_is_measured(space, choice.subsets.bare.platform)
            yield JobWithoutUnits(job.index + 1, reason)


def _why_none_is_chosen(
    with_units: Sequence[Variant], chosen: Variant, choice: Choice, workload: Workload
) -> str:
    limits = workload.limits
    faster = [variant for variant in with_units if variant.cycles < chosen.cycles]
    if not faster:
        return "no measured variant with a unit is faster"
    for limit, most in limits.items():
        if not any(admits(variant, {limit: most}) for variant in faster):
            return f"every faster variant with a unit breaks {limit} even on its own"
    if Limit(STANDARD_ONLY) in limits and not any(choice.subsets.whole_extensions(v.needs) for v in faster):
        return f"every faster variant needs instructions that {STANDARD_ONLY} rules out"
    if workload.objective != CYCLES:
        figure = workload.objective.name
        return (
            f"its variants with units save cycles, but raise the workload's {figure} or do not fit the limits"
        )
    return "its faster variants with units do not fit the limits, or the room gains more for other jobs"


def _why_none_is_measured(space: VariantSpace, platform: Platform) -> str:
    algorithm = space.algorithm
    asking = [point for point in space.searched if point.asks_for_units(algorithm.kernel, platform)]
    if not asking:
        if _has_code_for_units(algorithm, platform):
            return "the workload's knobs allow only code for the base ISA"
        return "its kernel has no code for any unit on this core; `dse propose` looks for instructions"
    records = [space.known[point.id] for point in asking if point.id in space.known]
    if any(record.ok for record in records) and len(records) == len(asking):
        return "the compiler finds no use for the units' instructions; `dse propose` looks for others"
    if len(records) < len(asking):
        return "no variant that uses a unit is measured yet; raise --budget"
    return f"every variant with a unit is wrong or has failed; the first: {records[0].reason}"


def _has_code_for_units(algorithm: Algorithm, platform: Platform) -> bool:
    hardware = {name: row for name, row in algorithm.settings.items() if name not in algorithm.kernel.knobs}
    points = variants.points(algorithm.kernel, platform, hardware, algorithm.calls[0])
    return any(point.asks_for_units(algorithm.kernel, platform) for point in points)
