"""Sizes as `nm` gives them: every symbol of a kernel's own code, used or not, before any link."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dse.catalog.submissions import Submission
from dse.design.hardware import Hardware
from dse.errors import PointFailure
from dse.measure import program
from dse.measure.request import Request
from dse.render.software import render_sources
from dse.render.source import Source
from dse.tools.elf import Elf


def symbol_sizes(request: Request, opt: str) -> Counter[str]:
    """The point's code, compiled at the level `opt`. A clone, such as `f.part.0`, counts towards `f`.

    Its C files are compiled as one, unless their definitions clash.
    """
    point, kernel, platform = request.point, request.kernel, request.platform
    hardware = Hardware.of(platform, point.hardware_knobs(kernel))
    sources = render_sources(kernel, point.values(kernel, platform) | {"opt": opt}, platform)
    own = [source for source in sources if source.origin or not isinstance(kernel, Submission)]
    try:
        assemblies = program.compile_sources(_as_one_file(own), hardware)
    except PointFailure:
        assemblies = program.compile_sources(own, hardware)
    sizes: Counter[str] = Counter()
    for path in program.assemble(assemblies, hardware):
        for symbol in Elf(path).symbols:
            sizes[symbol.name.partition(".")[0]] += symbol.size
    return sizes


def _as_one_file(sources: Sequence[Source]) -> Sequence[Source]:
    parts = [source for source in sources if source.name.endswith(".c")]
    if len(parts) <= 1:
        return sources
    whole = replace(
        parts[0],
        name="whole.c",
        text="".join(f'#include "{part.name}"\n' for part in parts),
        headers={name: text for part in parts for name, text in part.texts.items()},
    )
    return [whole, *(source for source in sources if source not in parts)]
