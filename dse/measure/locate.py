"""The line of a user's source at which a simulation stopped."""

from dataclasses import replace

from dse.build.point_build import Build
from dse.render.source import real_folders
from dse.tools import gnu
from dse.tools.elf import Elf


def source_line(address: int, build: Build) -> str | None:
    """`file:line`, from a second build with debugging information, provided that its code is the same."""
    origins, builder = real_folders(build.sources), build.builder
    if not origins:
        return None
    debuggable = [replace(source, flags=(*source.flags, "-g1")) for source in build.sources]
    functions = list(map(build.kernel.function, build.ops))
    rebuilt = builder.link(builder.assemble(builder.compile(debuggable)), functions, {})
    if Elf(rebuilt.path).sections != Elf(build.program.path).sections:
        return None
    line = gnu.source_line(builder.toolchain, rebuilt.path, address)
    for home, origin in origins.items():
        if f"/{home}/" in line:
            return f"{origin}/{line.rpartition(f'/{home}/')[2].removeprefix('./')}"
    return None
