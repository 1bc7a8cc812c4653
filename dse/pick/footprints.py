"""What variants take up in one image: the linked sizes, and each function and table for a lower bound."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from dse import names
from dse.build.image import Image
from dse.design.figures import FIGURES, Combination, combined_by
from dse.design.hardware import Hardware
from dse.measure.request import Request
from dse.pick.candidates import Variant, records_of
from dse.tools.elf import Elf, Span, Symbol
from dse.workers.picks import hardware_of, selection_of
from dse.workers.workspace import Workspace

LINKED_FIGURES = combined_by(Combination.IMAGE)
PADDING_BYTES = 16  # of what no symbol covers, this much may be padding that another layout does without

# What makes up a figure, by name. Where several variants bring a name, an image holds only the largest.
Contents = Mapping[str, float]


@dataclass(frozen=True)
class Footprint:
    totals: dict[str, int]  # by figure
    contents: dict[str, dict[str, int]]  # by figure; only for the image of one variant


@dataclass(frozen=True)
class LinkImage:
    """Links the points into one image, and gives its sizes."""

    identity: object
    hardware: Hardware
    requests: tuple[Request, ...]
    lists_contents: bool

    def run(self) -> Footprint:
        image = Image(self.hardware, [request.build() for request in self.requests])
        totals = {"code_bytes": image.sizes.code, "static_bytes": image.sizes.static}
        return Footprint(totals, _symbol_sizes(image, totals) if self.lists_contents else {})


class Footprints:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._linked: dict[tuple[str, ...], Footprint] = {}
        self.contents = cache(self._contents)

    def link(self, images: Iterable[Sequence[Variant]]) -> None:
        """Has the workers link these images side by side."""
        new = {_key(variants): variants for variants in images if _key(variants) not in self._linked}
        footprints = self._workspace.remembered(list(map(self._task, new.values())), "linking images")
        self._linked.update(zip(new, footprints, strict=True))

    def figure(self, variants: Sequence[Variant], name: str) -> float:
        """A figure of the code of all these variants together."""
        if name in LINKED_FIGURES:
            return self._footprint(variants).totals[name]
        largest: dict[str, float] = {}
        for variant in variants:
            for key, size in self.contents(variant, name).items():
                largest[key] = max(size, largest.get(key, 0))
        return sum(largest.values())

    def _contents(self, variant: Variant, figure: str) -> Contents:
        match FIGURES[figure].combination:
            case Combination.IMAGE:
                return self._footprint([variant]).contents[figure]
            case Combination.MEMORY:
                contexts = sum(record.figure("context_bytes") for record in variant.records)
                stack = max(r.figure(figure) - r.figure("context_bytes") for r in variant.records)
                return {f"contexts of {variant.algorithm}": contexts, "stack and heap": stack}
            case _:
                return {f"calls of {variant.algorithm}": variant.weighted(figure)}

    def _footprint(self, variants: Sequence[Variant]) -> Footprint:
        self.link([variants])
        return self._linked[_key(variants)]

    def _task(self, variants: Sequence[Variant]) -> LinkImage:
        workspace, records = self._workspace, records_of(variants)
        selection = selection_of(workspace, records)
        return LinkImage(
            identity=[len(variants), [(record.id, record.fingerprints) for record in records]],
            hardware=hardware_of(workspace, selection.knobs, selection.groups),
            requests=tuple(map(workspace.request, selection.points)),
            lists_contents=len(variants) == 1,
        )


def _key(variants: Sequence[Variant]) -> tuple[str, ...]:
    return tuple(record.id for record in records_of(variants))


def _symbol_sizes(image: Image, totals: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """The size of each function and table. A global symbol is shared only where its whole file is."""
    owners = {symbol: names.digest(file.assembly)[:8] for file in image.files for symbol in file.exports}
    elf = Elf(image.program.path)
    symbols = {s.address: s for s in sorted(elf.symbols, key=lambda symbol: symbol.name) if s.size}
    tables = [span for span in elf.spans() if span.is_data]  # among the code, they count as static memory
    found: dict[str, dict[str, int]] = {figure: {} for figure in totals}
    for section in elf.sections:
        sizes = found["code_bytes" if section.is_code else "static_bytes"]
        for address, symbol in symbols.items():
            if section.name != ".start" and 0 <= address - section.address < section.size:
                size = symbol.size - sum(_overlap(symbol, table) for table in tables)
                sizes[f"{symbol.name} {owners.get(symbol.name, '')}"] = size
    for figure, sizes in found.items():
        sizes["unnamed"] = max(0, totals[figure] - sum(sizes.values()) - PADDING_BYTES)
    return found


def _overlap(symbol: Symbol, span: Span) -> int:
    end = min(symbol.address + symbol.size, span.address + len(span.data))
    return max(0, end - max(symbol.address, span.address))
