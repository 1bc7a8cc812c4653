"""The software of one point, from its sources to the linked program."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dse.build.builder import Assemblies, Builder, Program, defined_ops, naming_originals
from dse.build.offering import use_offered
from dse.build.remedies import with_remedy
from dse.build.subject import Subject, all_sources
from dse.design.hardware import Hardware
from dse.design.point import Point
from dse.errors import ToolFailure
from dse.render.features import offer_extensions
from dse.render.source import Source
from dse.rewrite.offered.program import RewrittenProgram

WHOLE_JOB = "*"

Rewrite = Callable[[Assemblies], Assemblies]


class Build:
    """Each stage runs when it is first needed."""

    def __init__(
        self, subject: Subject, point: Point, builder: Builder, rewrite: Rewrite | None = None
    ) -> None:
        self.subject, self.kernel = subject, subject.kernel
        self.point = point
        self.builder = builder
        self._rewrite = rewrite

    def on(self, hardware: Hardware) -> "Build":
        """The same code, linked for hardware that has more units or another multiplier."""
        wider = Build(self.subject, self.point, replace(self.builder, hardware=hardware), self._rewrite)
        wider.assemblies = self.assemblies
        return wider

    @cached_property
    def sources(self) -> list[Source]:
        platform = self.builder.hardware.platform
        values = self.point.values(self.kernel, platform)
        sources = all_sources(self.subject, values, platform)
        if not self.kernel.folders:
            return sources
        forced = Hardware.of(platform, self.point.hardware_knobs(self.kernel))
        offered = [offer_extensions(source, forced, values["ise"]) for source in sources]
        return self.builder.without_spare_headers(offered)

    @cached_property
    def compiled(self) -> Assemblies:
        with self._naming_remedies():
            return self.builder.compile(self.sources)

    @cached_property
    def with_offered(self) -> RewrittenProgram:
        """The compiled code, with the ratified instructions that its `ise` offers written into it."""
        return use_offered(self.compiled, self.sources, self.builder.hardware)

    @cached_property
    def assemblies(self) -> Assemblies:
        """The code as it is assembled, which has the point's proposals too."""
        texts = self.with_offered.texts
        return self._rewrite(texts) if self._rewrite else texts

    @cached_property
    def ops(self) -> list[str]:
        """Every operation that runs, set-up included."""
        return defined_ops(self.kernel, self.point.job, self.assemblies)

    @cached_property
    def counted_as(self) -> dict[str, str]:
        """Each timed operation, and the job's operation that it counts towards."""
        return self.subject.timed_calls(self.point.job, self.ops)

    @cached_property
    def program(self) -> Program:
        """It has the sizes of the whole job, and those of each of the job's operations."""
        measured: dict[str, list[str]] = {}
        for name, owner in self.counted_as.items():
            for part in (WHOLE_JOB, owner):
                measured.setdefault(part, []).append(self.kernel.function(name))
        objects = self._objects
        with self._naming_remedies():
            return self.builder.link(objects, list(map(self.kernel.function, self.ops)), measured)

    @cached_property
    def own_ops(self) -> list[str]:
        """The timed operations and their set-up, without those that run only to give an output to check."""
        needs = {need for timed in self.counted_as for need in self.kernel.interface.ops[timed].needs}
        return [op for op in self.ops if op in self.counted_as or op in needs]

    @property
    def data_bytes(self) -> int:
        """The writable static variables of the job and its set-up."""
        if not self.program.has_variables or len(self.own_ops) == len(self.counted_as):
            return self.program.sizes[WHOLE_JOB].data
        functions = list(map(self.kernel.function, self.own_ops))
        return self.builder.link(self._objects, functions, {WHOLE_JOB: functions}).sizes[WHOLE_JOB].data

    @cached_property
    def _objects(self) -> list[Path]:
        assemblies = self.assemblies
        with self._naming_remedies():
            return self.builder.assemble(assemblies)

    @contextmanager
    def _naming_remedies(self) -> Iterator[None]:
        with naming_originals(self.sources):
            try:
                yield
            except ToolFailure as error:
                raise with_remedy(error, self.builder.hardware, self.builder.left_out(self.sources)) from None
