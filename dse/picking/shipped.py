"""Measures the code that a team ships today, which a workload names as a job's `baseline`."""

from dse.design import variants
from dse.design.hardware import Hardware
from dse.errors import DseError
from dse.measure.record import Record
from dse.picking.workload import Workload
from dse.workers.workspace import Workspace


def shipped_records(workspace: Workspace, workload: Workload, hardware: Hardware) -> dict[int, Record]:
    """By the index of each job that has a baseline: its record on this hardware's core."""
    core = {name: [value] for name, value in hardware.knobs.items() if name.partition(".")[0] == "core"}
    platform = workspace.catalog.platform
    points = {
        job.index: variants.one_point(shipped.kernel, platform, {**shipped.settings, **core}, shipped.call)
        for job in workload.jobs
        if (shipped := job.baseline)
    }
    records = dict(zip(points, workspace.measure(points.values(), "measuring baselines"), strict=True))
    for index, record in records.items():
        if not record.ok:
            raise DseError(
                f"{workload.name}: {record.algorithm}, the baseline of job {index + 1}, "
                f"is {record.status}: {record.reason}"
            )
    return records
