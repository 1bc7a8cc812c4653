"""Renders a kernel's sources for one choice of knob values."""

import posixpath
from collections.abc import Iterator
from functools import partial

from dse.asm.compression import favour_compressible
from dse.asm.decoding import InstructionSet, decoder_for
from dse.asm.printing import tidy
from dse.asm.schedule import schedule
from dse.catalog.expressions import features
from dse.catalog.knobs import Values
from dse.catalog.platform import Platform
from dse.catalog.templated import TemplatedKernel
from dse.render import mnemonics, tables
from dse.render.assembly import AssemblyHelpers
from dse.render.engine import render
from dse.render.includes import Includes
from dse.render.source import OLD_C_FLAGS, Source, compiler_extensions

_ASSEMBLY_TEMPLATES = (".S.j2", ".s.j2")


def render_sources(kernel: TemplatedKernel, values: Values, platform: Platform) -> Iterator[Source]:
    """The kernel's own sources, without those of the kernels that it uses."""
    for file, when in kernel.sources.items():
        if when(values):
            yield _render_source(file, kernel, values, platform)


def _render_source(file: str, kernel: TemplatedKernel, values: Values, platform: Platform) -> Source:
    folder, own_name = posixpath.split(file.removesuffix(".j2"))
    name = posixpath.join(folder, f"{kernel.prefix}-{own_name}")
    read: set[str] = set()

    def text_of(file: str) -> str:
        table = tables.assembly_table if file.endswith(_ASSEMBLY_TEMPLATES) else tables.c_table
        return render(
            file,
            kernel.files,
            {"table": table, **template_variables(kernel, values)},
            platform.shared,
            read=read,
        )

    includes = Includes(kernel.files, platform.shared, text_of, read, kernel.include_dirs)
    if file.endswith(_ASSEMBLY_TEMPLATES):
        assembly = includes.inlined(file, _render_assembly(file, kernel, values, platform, read))
        return Source(name[:-1] + "s", assembly, {}, files_read=frozenset(read))
    text = includes.inlined(file, text_of(file)) if file.endswith((".S", ".s")) else text_of(file)
    # A macro from the manifest may name a header too.
    definitions = "".join(f"\n#define {flag[2:].replace('=', ' ', 1)}" for flag in kernel.defines)
    headers = includes.headers(file, text + definitions)
    used = mnemonics.mentioned(platform.instructions(int(values["xlen"])), [text, *headers.values()])
    headers["intrinsics.h"] = mnemonics.intrinsics_header(used, platform.stateful_units)
    searched = (*kernel.include_dirs, ".") if folder else kernel.include_dirs
    flags = (f"-{values.get('opt', 'O2')}", *(OLD_C_FLAGS if kernel.folder else ()))
    flags += (*kernel.defines, *(f"-I{path}" for path in searched))
    return Source(name, text, headers, flags, compiler_extensions(values["ise"]), files_read=frozenset(read))


def template_variables(kernel: TemplatedKernel, values: Values) -> dict[str, object]:
    return {
        **kernel.constants,
        **values,
        "name": kernel.prefix,
        "uses": {role: use.kernel.prefix for role, use in kernel.uses.items()},
        "has": features(values["ise"]).__contains__,
    }


def _render_assembly(
    file: str, kernel: TemplatedKernel, values: Values, platform: Platform, read: set[str]
) -> str:
    xlen = int(values["xlen"])
    decoder = decoder_for(InstructionSet.of(platform, xlen))
    helpers = AssemblyHelpers(xlen)
    variables = {"table": tables.assembly_table, **helpers.variables(), **template_variables(kernel, values)}
    filters = {"schedule": partial(schedule, decoder=decoder)}
    text = render(file, kernel.files, variables, platform.shared, filters, read)
    return tidy(favour_compressible(text, helpers.given_out, decoder) if values["c"] else text)
