"""Builds of a kernel that say what its outputs should be, once they have passed its known answers."""

from abc import ABC, abstractmethod
from functools import cached_property

from dse.build.builder import Builder, naming_originals, with_used_groups
from dse.build.remedies import with_remedy
from dse.build.subject import Subject, all_sources
from dse.catalog.operations import Operation
from dse.catalog.platform import Platform
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.job import JobChoice
from dse.errors import InputError, PointFailure, ToolFailure, WrongAnswer
from dse.measure.design import Design
from dse.measure.replies import Reply, parse_replies
from dse.measure.script import Script
from dse.measure.simulator import Simulator
from dse.render.data_files import WHOLE_FOLDER
from dse.render.harness import host_sources
from dse.render.source import Source, files_read
from dse.tools.host import HostSource, run_on_host


class Oracle(ABC):
    name: str  # as records give it
    description: str

    def __init__(self, subject: Subject) -> None:
        self.subject, self.kernel = subject, subject.kernel
        # Optional operations prepare decryption, and an oracle only ever works forwards.
        self._ops = [name for name, op in self.kernel.interface.ops.items() if not op.part_of]
        self._trusted: set[str] = set()

    def outputs(self, op: Operation, vector: Vector) -> dict[str, bytes]:
        """The vector's own outputs only say how long the answers may be."""
        script = Script(self.kernel, self._ops)
        if op.name not in self._trusted:
            script.add_known_answers([op], self.subject.check.known_answers)
        known = len(script.calls)
        script.add(op, vector)
        try:
            script.receive(self._replies(script.text, op, vector))
            asked, script.calls = script.calls[known:], script.calls[:known]
            script.check()
            if any(call.op.returns_length and call.reply.result < 0 for call in asked):
                raise WrongAnswer(f"{op.name} on {vector.label}: reported a failure")
        except PointFailure as error:
            raise type(error)(f"{self.description}, fails: {error}") from None
        self._trusted.add(op.name)
        answers: dict[str, bytes] = {}
        for call in asked:
            for (field, room), received in zip(call.outputs, call.received, strict=True):
                length = min(call.reply.result, len(room)) if call.op.returns_length else len(room)
                answers[field] = answers.get(field, b"") + received[:length]
        return answers

    @property
    def files_read(self) -> set[str]:
        """The short names of the kernel's files that its answers come from."""
        try:
            return files_read(self._sources)
        except PointFailure:
            return {WHOLE_FOLDER}

    @property
    @abstractmethod
    def _sources(self) -> list[Source]: ...

    @abstractmethod
    def _replies(self, script: str, op: Operation, vector: Vector) -> list[Reply]: ...


class HostBuild(Oracle):
    name = "host build"
    description = "the portable C, built for the host"

    def __init__(self, subject: Subject, platform: Platform) -> None:
        super().__init__(subject)
        self._platform = platform

    def _replies(self, script: str, op: Operation, vector: Vector) -> list[Reply]:
        sources = []
        for source in self._sources:
            if source.name.endswith(".c"):
                sources.append(HostSource(source.name, source.texts, source.flags, source.is_spare))
            elif not source.is_spare:
                raise PointFailure(f"{source.name.rpartition('/')[2]} is assembly")
        harness = host_sources(self._platform.shared)
        with naming_originals(self._sources):
            try:
                output = run_on_host(sources, self.kernel.prefix, harness, script)
            except ToolFailure as error:
                raise with_remedy(error, Hardware(self._platform, {}), {}) from None
        return parse_replies(output)

    @cached_property
    def _sources(self) -> list[Source]:
        kernel, platform = self.kernel, self._platform
        settings = {name: [value] for name, value in self.subject.check.reference.items()}
        try:
            point = variants.one_point(kernel, platform, settings, JobChoice().for_kernel(kernel))
        except InputError as error:
            raise PointFailure(f"it needs a portable C variant as its reference, but {error}") from None
        return all_sources(self.subject, point.values(kernel, platform), platform)


class SimulatedBuild(Oracle):
    """Weaker than the host: it shares the compiler and the core with the point that it checks."""

    name = "simulated build"
    description = "the reference variant, simulated"

    def __init__(self, subject: Subject, builder: Builder) -> None:
        super().__init__(subject)
        self._builder = builder

    def _replies(self, script: str, op: Operation, vector: Vector) -> list[Reply]:
        kernel, builder, hardware = self.kernel, self._builder, self._builder.hardware
        objects = builder.assemble(builder.compile(self._sources))
        built = builder.link(objects, list(map(kernel.function, op.chain)), {})
        length = sum(map(len, vector.fields.values()))
        limit = int(kernel.interface.max_cycles({"bytes": length, "ad_bytes": 0}))
        simulator = Simulator(Design(with_used_groups(hardware, built)))
        return simulator.run_script(built.path, script, limit)

    @cached_property
    def _sources(self) -> list[Source]:
        hardware = self._builder.hardware
        defaults = {name: knob.default for name, knob in self.kernel.knobs.items()}
        values = {**hardware.variables, **defaults, **self.subject.check.reference}
        return all_sources(self.subject, values, hardware.platform)
