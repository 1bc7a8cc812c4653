"""Finds the source lines of a program's addresses, in a second build that has debugging information."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from dse.build.builder import Assemblies
from dse.build.offering import use_offered
from dse.build.point_build import Build
from dse.errors import PointFailure
from dse.render.source import real_folders
from dse.tools import gnu
from dse.tools.cache import work_folder
from dse.tools.elf import Elf

LINE_TABLES = "-g1"


@dataclass(frozen=True)
class Place:
    function: str
    file: str | None = None  # None outside the point's sources, as in the C library
    line: int | None = None
    is_original: bool = False  # the file is the user's own, and not rendered, supplied or rewritten


def places_of(addresses: Collection[int], build: Build) -> dict[int, list[Place]]:
    """For each address, its place and those of the calls that were inlined there, from the inside out."""
    if not addresses:
        return {}
    with work_folder() as folder:
        program, files = _with_line_tables(build, folder)
        frames = gnu.source_frames(build.builder.toolchain, program.path, sorted(addresses))
    return {address: [_place(frame, files) for frame in found] for address, found in frames.items()}


@contextmanager
def naming_the_line(build: Build) -> Iterator[None]:
    """Puts `file:line` before the error of a run that stops in one of the user's own files."""
    try:
        yield
    except PointFailure as error:
        if not error.address or not build.kernel.folders:
            raise
        place = places_of([error.address], build)[error.address][0]
        if not place.is_original:
            raise
        raise type(error)(f"{place.file}:{place.line}: {error}") from None


def _with_line_tables(build: Build, folder: Path) -> tuple[Elf, Mapping[str, str | None]]:
    """The same program, and the names of the files in its line tables, each with its original if it has one.

    Code that proposals have rewritten no longer follows its sources, so its lines are those of the assembly.
    So are the lines of code that does not build, or builds differently, with debugging information.
    """
    if build.assemblies == build.with_offered.texts:
        sources = [replace(source, flags=(*source.flags, LINE_TABLES)) for source in build.sources]
        with suppress(PointFailure):
            rewritten = use_offered(build.builder.compile(sources), sources, build.builder.hardware)
            program = _link(rewritten.texts, build, folder)
            if program.sections == Elf(build.program.path).sections:
                return program, _originals(build)
    with suppress(PointFailure):
        return _link(build.assemblies, build, folder), dict.fromkeys(build.assemblies)
    return Elf(build.program.path), {}


def _link(assemblies: Assemblies, build: Build, folder: Path) -> Elf:
    objects = build.builder.assemble(assemblies, line_tables=True)
    return build.builder.link_into(folder, objects, list(map(build.kernel.function, build.ops)))


def _originals(build: Build) -> dict[str, str | None]:
    files: dict[str, str | None] = {name: None for source in build.sources for name in source.texts}
    folders = real_folders(build.sources)
    for name in files:
        home, _, within = name.partition("/")
        if home in folders:
            files[name] = f"{folders[home]}/{within}"
    for kernel in (part for part in build.kernel.parts if part.folder):
        for name in kernel.files.texts:
            folder, own_name = posixpath.split(name)
            as_source = posixpath.join(folder, f"{kernel.prefix}-{own_name}")
            files |= {copy: kernel.files.origin(name) for copy in (name, as_source) if copy in files}
    return files


def _place(frame: gnu.SourceFrame, files: Mapping[str, str | None]) -> Place:
    """The tools saw copies in a scratch folder, so only the end of a path tells which file it is."""
    function = frame.function.partition(".")[0]  # the compiler's clones have a suffix
    parts = posixpath.normpath(frame.path).split("/")
    name = next((end for start in range(len(parts)) if (end := "/".join(parts[start:])) in files), None)
    if name is None or not frame.line:
        return Place(function)
    return Place(function, files[name] or name, frame.line, is_original=files[name] is not None)
