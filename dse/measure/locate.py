"""The line of a user's source at which a simulation stopped."""

from collections.abc import Sequence
from dataclasses import replace

from dse.design.hardware import Hardware
from dse.measure import program
from dse.measure.program import Program
from dse.render.source import Source, real_folders
from dse.tools import gnu
from dse.tools.elf import Elf


def source_line(
    address: int, stopped: Program, sources: Sequence[Source], functions: Sequence[str], hardware: Hardware
) -> str | None:
    """`file:line`, from a second build with debugging information, provided that its code is the same."""
    origins = real_folders(sources)
    if not origins:
        return None
    debuggable = [replace(source, flags=(*source.flags, "-g1")) for source in sources]
    objects = program.assemble(program.compile_sources(debuggable, hardware), hardware)
    rebuilt = program.link_program(objects, functions, {}, hardware)
    if Elf(rebuilt.path).sections != Elf(stopped.path).sections:
        return None
    line = gnu.source_line(rebuilt.path, address)
    for home, origin in origins.items():
        if f"/{home}/" in line:
            return f"{origin}/{line.rpartition(f'/{home}/')[2].removeprefix('./')}"
    return None
