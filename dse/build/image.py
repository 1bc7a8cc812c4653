"""The one program image that serves all jobs of a selection."""

from collections.abc import Sequence
from functools import cached_property

from dse.build.builder import Builder, Program, Sizes
from dse.build.merging import ImageFile, merge
from dse.build.point_build import WHOLE_JOB, Build
from dse.design.hardware import Hardware


class Image:
    """The code of all jobs as one program, set-up included. Each stage runs when it is first needed."""

    def __init__(self, hardware: Hardware, builds: Sequence[Build]) -> None:
        self.hardware = hardware
        self.builds = builds

    @property
    def files(self) -> list[ImageFile]:
        return self._merged[0]

    @property
    def assemblies(self) -> dict[str, str]:
        return {file.assembly_name: file.assembly for file in self.files}

    @property
    def functions(self) -> list[dict[str, str]]:
        """For each job, the symbol of every operation that it runs."""
        return [
            {op: renamed.get(symbol := build.kernel.function(op), symbol) for op in build.ops}
            for build, renamed in zip(self.builds, self._merged[1], strict=True)
        ]

    @cached_property
    def program(self) -> Program:
        roots = list(dict.fromkeys(symbol for job in self.functions for symbol in job.values()))
        builder = Builder(self.hardware, self.builds[0].builder.toolchain)
        return builder.link(builder.assemble(self.assemblies), roots, {WHOLE_JOB: roots})

    @property
    def sizes(self) -> Sizes:
        return self.program.sizes[WHOLE_JOB]

    @cached_property
    def _merged(self) -> tuple[list[ImageFile], Sequence[dict[str, str]]]:
        return merge([_files_of(build) for build in self.builds], [b.kernel.prefix for b in self.builds])


def _files_of(build: Build) -> list[ImageFile]:
    sources = {source.assembly_name: source for source in build.sources}
    return [
        ImageFile(sources[name], text)
        if name in sources and build.compiled.get(name) == text
        else ImageFile.of_assembly(name, text)
        for name, text in build.assemblies.items()
    ]
