"""Gives a verdict on constant time to every record that a workload demands one of."""

from dataclasses import replace

from dse.design.variants import hardware_choices
from dse.measure.bench import Bench
from dse.measure.record import Record
from dse.pick.candidates import CoreKey, core_key, measured_variants
from dse.pick.memo import Memo
from dse.pick.workload import Part, Task, Workload
from dse.workers.workspace import Workspace

ANOTHER_SECRET = 3  # the seed of a random one


def with_verdicts(workspace: Workspace, workload: Workload) -> Workload:
    """Tests the long jobs, which are measured without that test, and marks those that have no secret."""
    choices = hardware_choices(workspace.catalog.platform, workload.hardware)
    cores = {core_key(hardware.knobs) for hardware in choices}

    def settled(part: Part, task: Task) -> Task:
        if task.needs_constant_time(workload.limits) and (
            untested := _untested(workspace, part, task, cores)
        ):
            if not _has_secret(workspace, untested[0]):
                return replace(task, has_secret=False)
            _test(workspace, untested)
        return task

    parts = (
        replace(part, tasks=tuple(settled(part, task) for task in part.tasks)) for part in workload.parts
    )
    return replace(workload, parts=tuple(parts))


def _untested(workspace: Workspace, part: Part, task: Task, cores: set[CoreKey]) -> list[Record]:
    variants = measured_variants(part, workspace.known(part.kernel.name), workspace.catalog.platform)
    records = (dict(variant.runs)[task] for variant in variants if variant.core in cores)
    return [record for record in records if record.constant_time is None]


def _has_secret(workspace: Workspace, record: Record) -> bool:
    def measure() -> bool:
        bench = Bench(workspace.request(record.point))
        return bench.timed_script([ANOTHER_SECRET]).text != bench.timed_script().text

    return bool(Memo(workspace.store, "secret").get([record.id, record.fingerprints], measure))


def _test(workspace: Workspace, records: list[Record]) -> None:
    options, measured = workspace.options, workspace.measured
    workspace.options = replace(options, constant_time=True)
    try:
        workspace.measure((record.point for record in records), "testing constant time")
    finally:
        workspace.options, workspace.measured = options, measured  # these are no new points
