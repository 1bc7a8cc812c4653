"""What building and measuring need to know about the code under test, whatever kind of folder it is."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Protocol

from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Values
from dse.catalog.platform import Platform
from dse.catalog.programs import Firmware
from dse.catalog.submissions import Submission
from dse.catalog.templated import TemplatedKernel
from dse.catalog.uses import Use
from dse.catalog.vectors import Vector
from dse.design.job import Job
from dse.render.programs import program_runtime, program_sources
from dse.render.software import render_sources
from dse.render.source import Source
from dse.render.submissions import submission_runtime, submission_sources


@dataclass(frozen=True)
class Check:
    """How a subject's answers are known to be right."""

    known_answers: Sequence[Vector]
    reference: Values  # the knob values of the variant that answers all other inputs
    portable: bool  # that variant must run on the host; otherwise the simulator may stand in


class Subject(Protocol):
    @property
    def kernel(self) -> Kernel:
        """Its name, knobs and operations."""

    def sources(self, values: Values, platform: Platform) -> list[Source]:
        """Its own code, for these knob values."""

    def runtime(self, values: Values) -> list[Source]:
        """The code that dse adds, so that the harness can call it."""

    @property
    def check(self) -> Check: ...

    def timed_calls(self, job: Job, defined: Collection[str]) -> dict[str, str]:
        """Each of the `defined` operations that is timed, and the job's operation that it counts towards."""

    @property
    def secrets(self) -> frozenset[str]:
        """The names of the inputs that must steer no branch, address or latency."""

    @property
    def public_functions(self) -> frozenset[str]:
        """The functions within which secrets may steer all the same."""


class _CalledByOperation:
    """The harness calls such a subject's operations one by one, as its interface describes them."""

    kernel: Kernel

    def timed_calls(self, job: Job, defined: Collection[str]) -> dict[str, str]:
        owners = {name: self.kernel.interface.ops[name].part_of or name for name in defined}
        return {name: owner for name, owner in owners.items() if owner in job.ops}

    @property
    def secrets(self) -> frozenset[str]:
        return frozenset(name for name, field in self.kernel.interface.fields.items() if field.secret)

    @property
    def public_functions(self) -> frozenset[str]:
        """A built-in kernel accepts leaks for its own inputs. Code that links it may pass it secrets."""
        parts = (part for part in self.kernel.parts if part.folder or part is self.kernel)
        return frozenset(name for part in parts for name in part.public_functions)


@dataclass
class _TemplatedSubject(_CalledByOperation):
    kernel: TemplatedKernel

    def sources(self, values: Values, platform: Platform) -> list[Source]:
        return _after_used(self.kernel.uses, render_sources(self.kernel, values, platform), values, platform)

    def runtime(self, values: Values) -> list[Source]:
        return []

    @property
    def check(self) -> Check:
        return Check(self.kernel.vectors, self.kernel.reference, portable=True)


@dataclass
class _SubmissionSubject(_CalledByOperation):
    kernel: Submission

    def sources(self, values: Values, platform: Platform) -> list[Source]:
        return submission_sources(self.kernel, values)

    def runtime(self, values: Values) -> list[Source]:
        return submission_runtime(self.kernel)

    @property
    def check(self) -> Check:
        return Check(self.kernel.vectors, {"opt": "O1"}, portable=False)  # it may hold RISC-V assembly


@dataclass
class _ProgramSubject(_CalledByOperation):
    """Its one operation starts it up and runs `main`."""

    kernel: Firmware

    def sources(self, values: Values, platform: Platform) -> list[Source]:
        return _after_used(self.kernel.uses, program_sources(self.kernel, values), values, platform)

    def runtime(self, values: Values) -> list[Source]:
        return program_runtime(self.kernel, values)

    @property
    def check(self) -> Check:
        return Check((), {}, portable=False)

    @property
    def secrets(self) -> frozenset[str]:
        return frozenset(self.kernel.secret_variables)


def _after_used(
    uses: Mapping[str, Use], own: Iterable[Source], values: Values, platform: Platform
) -> list[Source]:
    """The sources of the kernels that are used, then the subject's own; each file once."""
    used = [
        source
        for use in uses.values()
        for source in all_sources(subject_of(use.kernel), use.values(values), platform)
    ]
    return list({source.name: source for source in (*used, *own)}.values())


@singledispatch
def subject_of(kernel: Kernel) -> Subject:
    raise TypeError(f"no subject is registered for {type(kernel).__name__}")


subject_of.register(TemplatedKernel, _TemplatedSubject)
subject_of.register(Submission, _SubmissionSubject)
subject_of.register(Firmware, _ProgramSubject)


def all_sources(subject: Subject, values: Values, platform: Platform) -> list[Source]:
    sources = (*subject.sources(values, platform), *subject.runtime(values))
    return list({source.name: source for source in sources}.values())  # a used kernel may share the runtime
