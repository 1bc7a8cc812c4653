"""Runs all jobs of one image in one simulation. A pick's figures are those of this run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec

from dse import names
from dse.build.image import Image
from dse.design.hardware import Hardware
from dse.design.memory_map import CONTEXT_BASE
from dse.errors import PointFailure
from dse.measure.bench import Bench
from dse.measure.constant_time import stays_constant_time
from dse.measure.design import Design
from dse.measure.interleaving import Interleaving, JobScripts
from dse.measure.record import Record
from dse.measure.request import Request
from dse.measure.script import Script, receive
from dse.measure.simulator import Simulator

KEPT_BENCHES = 512


class JobRun(msgspec.Struct, frozen=True, kw_only=True):
    cycles: int  # on the timed input
    instructions: int
    worst_cycles: int  # on any input
    inputs: int
    constant_time: bool | None
    context_bytes: int
    stack_and_heap_bytes: int


class ImageRun(msgspec.Struct, frozen=True, tag=True):
    jobs: tuple[JobRun, ...]
    data_bytes: int = 0  # the image's writable static variables

    @property
    def ram_bytes(self) -> int:
        """Each job keeps its context, and they take turns on the stack and the heap."""
        contexts = sum(job.context_bytes for job in self.jobs)
        return contexts + self.data_bytes + max(job.stack_and_heap_bytes for job in self.jobs)


class FailedRun(msgspec.Struct, frozen=True, tag=True):
    reason: str
    job: int | None  # the index of the job that gave a wrong answer; None if the whole run stopped


@dataclass(frozen=True)
class MeasuredPoint:
    """One job of an image. Two of these are equal if they give the same code."""

    identity: str
    request: Request = field(compare=False)
    record: Record = field(compare=False)

    @classmethod
    def of(cls, request: Request, record: Record) -> "MeasuredPoint":
        return cls(names.digest(record.id, record.fingerprints), request, record)

    @property
    def bench(self) -> Bench:
        return _bench(self)


@lru_cache(maxsize=KEPT_BENCHES)
def _bench(point: MeasuredPoint) -> Bench:
    """The images of one pick have most points in common, and rendering a point takes longer than a link."""
    return Bench(point.request)


def image_of_points(hardware: Hardware, points: Sequence[MeasuredPoint]) -> Image:
    return Image(hardware, [point.bench.build for point in points])


@dataclass(frozen=True)
class RunImage:
    """A task for the workers."""

    identity: object
    hardware: Hardware
    points: tuple[MeasuredPoint, ...]  # one for each job
    inputs: tuple[int, ...]  # on how many each job runs

    def run(self) -> ImageRun | FailedRun:
        image, records = image_of_points(self.hardware, self.points), [point.record for point in self.points]
        try:
            interleaving = Interleaving(image, [point.bench for point in self.points], records, self.inputs)
            max_cycles = max(point.request.max_cycles for point in self.points)
            replies = Simulator(Design(self.hardware)).run_script(
                image.program.path, interleaving.text, max_cycles
            )
        except PointFailure as error:
            return FailedRun(str(error), None)
        if unanswered := receive([turn.call for turn in interleaving.turns], replies):
            return FailedRun(f"the program ended in {unanswered.op.name}", None)
        for job in interleaving.jobs:
            try:
                for script in (*job.inputs, *job.checks):
                    script.check()
            except PointFailure as error:
                return FailedRun(f"{job.bench.kernel.name}: {error}", job.index)
        jobs = (_figures(job, records[job.index], image) for job in interleaving.jobs)
        return ImageRun(tuple(jobs), image.sizes.data)


def _figures(job: JobScripts, record: Record, image: Image) -> JobRun:
    timed, own_calls = job.inputs[0], job.bench.own_calls
    until_the_end = timed.calls[: timed.calls.index(own_calls(timed)[-1]) + 1]
    context_end = CONTEXT_BASE + max(call.reply.context for call in until_the_end)
    stack = max(call.reply.stack for script in job.inputs for call in own_calls(script))
    tracked = [call for script in (*job.inputs, job.forgeries) for call in own_calls(script)]
    return JobRun(
        cycles=_cycles(timed),
        instructions=sum(call.reply.instructions for call in timed.calls if call.timed),
        worst_cycles=max(map(_cycles, job.inputs)),
        inputs=len(job.inputs),
        constant_time=record.constant_time and stays_constant_time(job.bench, tracked, image.program.path),
        context_bytes=max(0, context_end - job.context),
        stack_and_heap_bytes=stack + max(call.reply.heap for call in own_calls(timed)),
    )


def _cycles(script: Script) -> int:
    return sum(call.reply.cycles for call in script.calls if call.timed)
