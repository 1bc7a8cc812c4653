"""Sizes as `nm` gives them: every symbol of a kernel's own object files, used or not, before any link."""

from collections import Counter

from dse.catalog.submissions import Submission
from dse.design.hardware import Hardware
from dse.measure import program
from dse.measure.request import Request
from dse.render.software import render_sources
from dse.tools.elf import Elf


def symbol_sizes(request: Request, opt: str) -> Counter[str]:
    """The point's code, compiled at the level `opt`. A clone, such as `f.part.0`, counts towards `f`."""
    point, kernel, platform = request.point, request.kernel, request.platform
    hardware = Hardware.of(platform, point.hardware_knobs(kernel))
    sources = render_sources(kernel, point.values(kernel, platform) | {"opt": opt}, platform)
    own = [source for source in sources if source.origin or not isinstance(kernel, Submission)]
    sizes: Counter[str] = Counter()
    for path in program.assemble(program.compile_sources(own, hardware), hardware):
        for symbol in Elf(path).symbols:
            sizes[symbol.name.partition(".")[0]] += symbol.size
    return sizes
