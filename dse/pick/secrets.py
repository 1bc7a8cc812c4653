"""Gives a verdict on constant time to every record that a workload demands one of.

A long job is measured without that test, so its record has no verdict until something asks for one. A job
without a secret input never gets one.
"""

from dataclasses import replace

from dse.design.variants import hardware_choices
from dse.measure.evaluate import Evaluation
from dse.measure.record import Record
from dse.pick.candidates import measured_variants
from dse.pick.features import core_key
from dse.pick.tasks import FindSecret
from dse.pick.workload import Algorithm, Workload, WorkloadJob
from dse.workers.workspace import Workspace


def with_verdicts(workspace: Workspace, workload: Workload) -> Workload:
    """Stores the missing verdicts, and returns the workload with the jobs marked that have no secret."""
    untested = {
        job: records
        for algorithm in workload.algorithms
        for job in algorithm.jobs
        if job.needs_constant_time(workload.limits)
        if (records := _untested(workspace, workload, algorithm, job))
    }
    questions = [
        FindSecret([r.id, r.fingerprints], workspace.request(r.point)) for r, *_ in untested.values()
    ]
    has_secret = dict(zip(untested, workspace.remembered(questions), strict=True))
    _test(workspace, {r.id: r for job, records in untested.items() if has_secret[job] for r in records})

    def marked(algorithm: Algorithm) -> Algorithm:
        jobs = (replace(job, has_secret=has_secret.get(job, job.has_secret)) for job in algorithm.jobs)
        return replace(algorithm, jobs=tuple(jobs))

    return replace(workload, algorithms=tuple(map(marked, workload.algorithms)))


def _untested(
    workspace: Workspace, workload: Workload, algorithm: Algorithm, job: WorkloadJob
) -> list[Record]:
    platform = workspace.catalog.platform
    cores = {core_key(hardware.knobs) for hardware in hardware_choices(platform, workload.hardware)}
    variants = measured_variants(algorithm, workspace.known(algorithm.kernel.name), platform)
    records = (dict(variant.runs)[job] for variant in variants if variant.core in cores)
    return [record for record in records if record.constant_time is None]


def _test(workspace: Workspace, records: dict[str, Record]) -> None:
    """These are no new points, so they do not count against the budget."""
    options = replace(workspace.options, constant_time=True)
    tasks = [Evaluation(replace(workspace.request(r.point), options=options)) for r in records.values()]
    for tested in workspace.run(tasks, "testing constant time"):
        completed = replace(records[tested.id], constant_time=tested.constant_time)
        workspace.store.put(completed if tested.ok else tested)
