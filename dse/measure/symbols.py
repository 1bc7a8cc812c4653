"""Sizes as `nm` gives them: every symbol of a kernel's own code, used or not, before any link."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dse.errors import PointFailure
from dse.measure.request import Request
from dse.render.source import Source
from dse.tools.elf import Elf


def symbol_sizes(request: Request, opt: str) -> Counter[str]:
    """The point's code, compiled at the level `opt`. A clone, such as `f.part.0`, counts towards `f`.

    Its C files are compiled as one, unless their definitions clash.
    """
    build = request.build()
    values = request.point.values(request.kernel, request.platform) | {"opt": opt}
    own = build.subject.sources(values, request.platform)
    try:
        assemblies = build.builder.compile(_as_one_file(own))
    except PointFailure:
        assemblies = build.builder.compile(own)
    sizes: Counter[str] = Counter()
    for path in build.builder.assemble(assemblies):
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
