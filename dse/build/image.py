"""The one program image that serves all jobs of a selection."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from dse import names
from dse.build.builder import Builder, Program, Sizes
from dse.build.merging import ImageFile, ImagePart, merge
from dse.build.point_build import WHOLE_JOB, Build
from dse.design.hardware import Hardware
from dse.render.source import Source
from dse.tools.object_files import global_symbols, rename_symbols
from dse.tools.toolchain import GCC


class Image:
    """The code of all jobs as one program, set-up included. Each stage runs when it is first needed."""

    def __init__(self, hardware: Hardware, builds: Sequence[Build]) -> None:
        """`builds` has one for each job. Jobs that run on the same variant share all of its code and data."""
        self.hardware, self.builds = hardware, builds
        self.builder = Builder(hardware, builds[0].builder.toolchain)
        by_variant: dict[str, list[int]] = {}
        for index, build in enumerate(builds):
            by_variant.setdefault(names.digest(build.point.algorithm, dict(build.point.changes)), []).append(
                index
            )
        self.jobs_by_variant = list(by_variant.values())

    @property
    def files(self) -> list[ImageFile]:
        """In the order in which they are linked."""
        return self._merged[0]

    def symbol(self, job: int, name: str) -> str:
        """Returns what the global symbol `name` of the job with this index is called in the image."""
        variant = next(number for number, jobs in enumerate(self.jobs_by_variant) if job in jobs)
        return self._merged[1][variant].get(name, name)

    @cached_property
    def functions(self) -> list[dict[str, str]]:
        """For each job, the symbol of every operation that it runs."""
        return [
            {op: self.symbol(job, build.kernel.function(op)) for op in build.ops}
            for job, build in enumerate(self.builds)
        ]

    @property
    def roots(self) -> list[str]:
        return list(dict.fromkeys(symbol for job in self.functions for symbol in job.values()))

    @cached_property
    def objects(self) -> list[Path]:
        """The object file of each of `files`, with its symbols renamed."""
        return [rename_symbols(self.builder.toolchain, file.path, file.renaming) for file in self.files]

    @cached_property
    def program(self) -> Program:
        return self.builder.link(self.objects, self.roots, {WHOLE_JOB: self.roots})

    @property
    def sizes(self) -> Sizes:
        return self.program.sizes[WHOLE_JOB]

    @cached_property
    def _merged(self) -> tuple[list[ImageFile], list[dict[str, str]]]:
        return merge([self._part([self.builds[index] for index in jobs]) for jobs in self.jobs_by_variant])

    def _part(self, builds: Sequence[Build]) -> ImagePart:
        is_alone = len(self.jobs_by_variant) == 1  # then no name can clash, and no more links are needed
        programs = [] if is_alone else [build.program.path for build in builds]
        linked = frozenset(name for path in programs for name in global_symbols(path).defined)
        return ImagePart(builds[0].kernel.prefix, _files_of(builds[0]), linked)


@lru_cache(maxsize=512)  # one build goes into many images
def _files_of(build: Build) -> Sequence[ImageFile]:
    sources = {source.assembly_name: source for source in build.sources}
    values = build.point.values(build.kernel, build.builder.hardware.platform)
    runtime = {source.assembly_name for source in build.subject.runtime(values)}
    paths = build.builder.assemble(build.assemblies)
    files = []
    for (name, text), path in zip(build.assemblies.items(), paths, strict=True):
        # Clang's output goes as assembly, so that an export needs no more than the GNU toolchain.
        is_from_gcc = name in sources and sources[name].compiler == GCC
        is_as_compiled = is_from_gcc and build.compiled.get(name) == text
        symbols = global_symbols(path)
        is_library = name in runtime and symbols.weak == symbols.defined
        is_start_up = name in runtime and build.kernel.interface.is_whole_program and not is_library
        source = sources[name] if is_as_compiled else Source(name, text, {})
        files.append(ImageFile(source, text, path, is_library, is_start_up))
    return files
