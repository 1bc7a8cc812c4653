"""Inputs for timed runs, and their expected outputs from the kernel's portable C on the host."""

import json
import random
from dataclasses import replace
from functools import cached_property

from dse.catalog.kernels import Kernel
from dse.catalog.modules import python_modules
from dse.catalog.operations import Operation
from dse.catalog.platform import Platform
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.job import Job, JobChoice
from dse.errors import InputError, PointFailure, WrongAnswer
from dse.measure.script import GUARD, Script
from dse.render.software import render_sources
from dse.tools.host import run_on_host


class Reference:
    def __init__(self, kernel: Kernel, platform: Platform) -> None:
        self.kernel = kernel
        self.platform = platform
        self._samples: dict[tuple[str, Job, int], Vector] = {}

    def sample(self, op: Operation, job: Job, secret: int = 0) -> Vector:
        """The fixed vector for timing `op` in this job. Each `secret` changes the secret fields alone."""
        if op.padded:  # the longest message that pads to the job's length
            job = replace(job, bytes=job.bytes - 1 - self.kernel.interface.padding.length_bytes)
        key = (op.vector, job, secret)
        if key not in self._samples:
            self._samples[key] = self._answered(op.vector, self._inputs(op.vector, job, secret), job)
        return self._samples[key]

    def stand_in_vectors(self, job: Job) -> list[Vector]:
        """Known answers for a kernel that has none: a few lengths, answered by the host."""
        interface = self.kernel.interface
        step = interface.bytes_step
        lengths = [step * count for count in (1, 3, 37 if step == 1 else 2)] if step else [job.bytes]
        vectors = []
        for op in job.checked_ops(interface):
            for index, length in enumerate(lengths):
                varied = Job(job.ops, length, 9 * index)
                inputs = self._inputs(op.vector, varied, -1 - index)
                vector = self._answered(op.vector, inputs, varied)
                vectors.append(replace(vector, label=f"the host's answer for {length} bytes"))
        return vectors

    def _inputs(self, name: str, job: Job, secret: int) -> dict[str, bytes]:
        interface = self.kernel.interface
        if "samples.py" in self.kernel.files.texts:
            chosen = python_modules(self.kernel.files)["samples"].sample(name, random.Random(secret), job)
            if chosen is not None:
                return dict(chosen)
        return {
            field: random.Random(f"{field} {secret * interface.fields[field].secret}").randbytes(
                self._size(field, job)
            )
            for field in interface.fields_of(interface.ops[name], "in", "len")
        }

    def _answered(self, name: str, fields: dict[str, bytes], job: Job) -> Vector:
        op = self.kernel.interface.ops[name]
        outputs = [field for field in self.kernel.interface.fields_of(op, "out") if field not in fields]
        vector = Vector(
            name, fields | {out: bytes(self._size(out, job)) for out in outputs}, "the timed input"
        )
        if not outputs:
            return vector
        script = self._script()
        script.add_known_answers([op], self.kernel.vectors)
        known = len(script.calls)
        script.add(op, vector)
        self._run(script)
        asked, script.calls = script.calls[known:], script.calls[:known]
        try:
            script.check()
        except WrongAnswer as error:
            raise WrongAnswer(f"the portable C, built for the host, fails: {error}") from None
        answers = dict.fromkeys(outputs, b"")
        for call in asked:
            for (field, _), received in zip(call.outputs, call.received, strict=True):
                answers[field] = answers.get(field, b"") + received[: -len(GUARD)]
        return replace(vector, fields=answers | fields)

    def _size(self, field: str, job: Job) -> int:
        return int(self.kernel.interface.fields[field].size({"bytes": job.bytes, "ad_bytes": job.ad_bytes}))

    def _script(self) -> Script:
        """Optional operations prepare decryption, and the reference only ever works forwards."""
        return Script(self.kernel, [name for name, op in self.kernel.interface.ops.items() if not op.part_of])

    def _run(self, script: Script) -> None:
        try:
            output = run_on_host(self._sources, self.platform.shared.under("rtl/harness/"), script.text)
        except PointFailure as error:
            raise PointFailure(f"the portable C, built for the host: {error}") from None
        script.receive([json.loads(line) for line in output.splitlines()])

    @cached_property
    def _sources(self) -> list[tuple[str, dict[str, str]]]:
        kernel = self.kernel
        settings = {name: [value] for name, value in kernel.reference.items()}
        try:
            point = variants.one_point(kernel, self.platform, settings, JobChoice().for_kernel(kernel))
        except InputError as error:
            raise PointFailure(f"it needs a portable C variant as its reference, but {error}") from None
        sources = render_sources(kernel, point.values(kernel, self.platform), self.platform)
        return [(source.name, {**source.headers, source.name: source.text}) for source in sources]


_references: dict[tuple[str, str, str], Reference] = {}


def reference_for(kernel: Kernel, platform: Platform) -> Reference:
    """All points of a kernel share one reference, and with it the samples already made."""
    key = (kernel.name, kernel.fingerprint, platform.shared.digest)
    if key not in _references:
        _references[key] = Reference(kernel, platform)
    return _references[key]
