"""Marks the jobs that must run in constant time but have no secret, and whose records so have no verdict."""

from dataclasses import replace

from dse.pick.candidates import measured_variants
from dse.pick.workload import Algorithm, Workload, WorkloadJob
from dse.workers.workspace import Workspace


def with_verdicts(workspace: Workspace, workload: Workload) -> Workload:
    def marked(algorithm: Algorithm) -> Algorithm:
        records = workspace.known(algorithm.kernel.name)
        variants = measured_variants(algorithm, records, workspace.catalog.platform)
        unjudged = {
            job for variant in variants for job, record in variant.runs if record.constant_time is None
        }

        def mark(job: WorkloadJob) -> WorkloadJob:
            lacks_a_secret = job in unjudged and job.needs_constant_time(workload.limits)
            return replace(job, has_secret=False) if lacks_a_secret else job

        return replace(algorithm, jobs=tuple(map(mark, algorithm.jobs)))

    return replace(workload, algorithms=tuple(map(marked, workload.algorithms)))
