"""Renders a kernel's sources for one choice of knob values."""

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
from dse.render.source import Source, compiler_extensions


def render_sources(kernel: TemplatedKernel, values: Values, platform: Platform) -> Iterator[Source]:
    """The kernel's own sources, without those of the kernels that it uses."""
    for file, when in kernel.sources.items():
        if not when(values):
            continue
        name = f"{kernel.prefix}-{file.removesuffix('.j2')}"
        if file.endswith((".S.j2", ".s.j2")):
            yield Source(name[:-1] + "s", _render_assembly(file, kernel, values, platform), {})
            continue
        text = _render_c(file, kernel, values, platform)
        yield Source(
            name,
            text,
            _headers(text, kernel, values, platform),
            (f"-{values.get('opt', 'O2')}",),
            compiler_extensions(values["ise"]),
        )


def _variables(kernel: TemplatedKernel, values: Values) -> dict[str, object]:
    return {
        **kernel.constants,
        **values,
        "name": kernel.prefix,
        "uses": {role: use.kernel.prefix for role, use in kernel.uses.items()},
        "has": features(values["ise"]).__contains__,
    }


def _render_assembly(file: str, kernel: TemplatedKernel, values: Values, platform: Platform) -> str:
    xlen = int(values["xlen"])
    decoder = decoder_for(InstructionSet.of(platform, xlen))
    helpers = AssemblyHelpers(xlen)
    variables = {"table": tables.assembly_table, **helpers.variables(), **_variables(kernel, values)}
    filters = {"schedule": partial(schedule, decoder=decoder)}
    text = render(file, kernel.files, variables, platform.shared, filters)
    return tidy(favour_compressible(text, helpers.given_out, decoder) if values["c"] else text)


def _render_c(file: str, kernel: TemplatedKernel, values: Values, platform: Platform) -> str:
    return render(
        file, kernel.files, {"table": tables.c_table, **_variables(kernel, values)}, platform.shared
    )


def _headers(text: str, kernel: TemplatedKernel, values: Values, platform: Platform) -> dict[str, str]:
    """The headers that the text includes, directly or not, and the intrinsics that any of them uses."""
    available = {name: f"c/{name}" for name in platform.shared.under("c/")}
    available |= {name: name for name in kernel.files.texts}
    headers: dict[str, str] = {}
    unread = [text]
    while unread:
        including = unread.pop()
        for spelling, file in available.items():
            name = spelling.removesuffix(".j2")
            if name not in headers and (f'"{name}"' in including or f"<{name}>" in including):
                headers[name] = _render_c(file, kernel, values, platform)
                unread.append(headers[name])
    used = mnemonics.mentioned(platform.instructions(int(values["xlen"])), [text, *headers.values()])
    return {**headers, "intrinsics.h": mnemonics.intrinsics_header(used, platform.stateful_units)}
