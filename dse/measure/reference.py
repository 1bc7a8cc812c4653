"""Inputs for timed runs, and their expected outputs from the kernel's portable C on the host."""

import random
from dataclasses import replace

from dse.build.builder import Builder
from dse.build.subject import Subject
from dse.catalog.operations import Operation
from dse.catalog.vectors import Vector
from dse.design.job import Job
from dse.errors import InputError, PointFailure, WrongAnswer
from dse.measure.oracles import HostBuild, Oracle, SimulatedBuild
from dse.render.engine import place_of
from dse.render.modules import python_modules

# Random secrets would hardly ever take a branch that skips zeros, or a carry that runs far.
ALL_ZEROS, ALL_ONES = 1, 2
SEEDS_FOR_EVERY_FIELD = range(100, 200)  # given as the secret, these change the public fields too

SAMPLES_FILE = "samples.py"


class Reference:
    """Where the host cannot answer, as for a submission with assembly, `builder`'s hardware may."""

    printed = None  # only a whole program's output is kept

    def __init__(self, subject: Subject, builder: Builder) -> None:
        self.subject, self.kernel = subject, subject.kernel
        self.oracle: Oracle = HostBuild(subject, builder.hardware.platform)
        self._stand_in = None if subject.check.portable else SimulatedBuild(subject, builder)
        self._samples: dict[tuple[str, Job, int], Vector] = {}

    @property
    def oracle_name(self) -> str:
        return self.oracle.name

    @property
    def files_read(self) -> set[str]:
        """The short names of the kernel's files that the samples come from."""
        has_own_samples = SAMPLES_FILE in self.kernel.files.texts
        sampling = python_modules(self.kernel.files).files_read if has_own_samples else set()
        return {SAMPLES_FILE, *sampling, *self.oracle.files_read}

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
        if (chosen := self._own_sample(name, job, secret)) is not None:
            return chosen
        varied = interface.fields if secret in SEEDS_FOR_EVERY_FIELD else self.subject.secrets
        return {
            field: _filling(field, self._size(field, job), secret if field in varied else 0)
            for field in interface.inputs_of(interface.ops[name])
        }

    def _own_sample(self, name: str, job: Job, secret: int) -> dict[str, bytes] | None:
        if SAMPLES_FILE not in self.kernel.files.texts:
            return None
        files, interface = self.kernel.files, self.kernel.interface
        place = files.origin(SAMPLES_FILE)
        try:
            with python_modules(files).running() as modules:
                chosen = modules["samples"].sample(name, random.Random(secret), job)
                fields = (
                    None
                    if chosen is None
                    else {key: bytes(memoryview(data)) for key, data in dict(chosen).items()}
                )
        except Exception as error:  # the user's code can raise anything
            raise InputError(
                f"{place_of(error, files) or place}: {type(error).__name__}: {error}; "
                "sample() must return bytes for each field, and can read job.bytes and job.ad_bytes"
            ) from None
        inputs = interface.inputs_of(interface.ops[name])
        if fields is not None and (missing := [field for field in inputs if field not in fields]):
            raise InputError(f"{place}: sample() returns no {missing[0]!r} for {name}; add that field")
        return fields

    def _answered(self, name: str, fields: dict[str, bytes], job: Job) -> Vector:
        op = self.kernel.interface.ops[name]
        outputs = [field for field in self.kernel.interface.fields_of(op, "out") if field not in fields]
        vector = Vector(
            name, fields | {out: bytes(self._size(out, job)) for out in outputs}, "the timed input"
        )
        if not outputs:
            return vector
        return replace(vector, fields=self._outputs(op, vector) | fields)

    def _outputs(self, op: Operation, vector: Vector) -> dict[str, bytes]:
        try:
            return self.oracle.outputs(op, vector)
        except PointFailure as error:
            if self._stand_in is None and not isinstance(error, WrongAnswer):
                remedy = f"A {SAMPLES_FILE} that returns the outputs of {op.name} can answer in its place"
                raise type(error)(f"{error}\n{remedy}") from None
            if self._stand_in is None or self.oracle is self._stand_in:
                raise
            if not any(known.op == vector.op for known in self.subject.check.known_answers):
                remedy = "Where the host cannot answer, put a KAT file into the folder, or give --vectors"
                raise type(error)(f"{error}\n{remedy}") from None
        self.oracle = self._stand_in
        return self.oracle.outputs(op, vector)

    def _size(self, field: str, job: Job) -> int:
        return self.kernel.interface.fields[field].length(job.bytes, job.ad_bytes)


def _filling(field: str, size: int, secret: int) -> bytes:
    extremes = {ALL_ZEROS: bytes(size), ALL_ONES: b"\xff" * size}
    return extremes.get(secret, random.Random(f"{field} {secret}").randbytes(size))


_references: dict[object, Reference] = {}


def reference_for(subject: Subject, builder: Builder) -> Reference:
    """The points of a kernel share one reference, and with it the samples already made."""
    kernel, hardware = subject.kernel, builder.hardware
    core = None if subject.check.portable else (hardware.core.name, *hardware.core_values.values())
    key = (kernel.name, kernel.fingerprint, kernel.files.digest, hardware.platform.shared.digest, core)
    if key not in _references:
        _references[key] = Reference(subject, builder)
    return _references[key]
