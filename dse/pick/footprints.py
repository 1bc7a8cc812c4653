"""What variants take up in one image: their pieces, for a lower bound, and the linked sizes themselves."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from dse import names
from dse.build.image import Image
from dse.pick.candidates import Variant, records_of
from dse.pick.memo import Memo
from dse.tools.elf import Elf, Span, Symbol
from dse.workers.picks import image_of, selection_of
from dse.workers.workspace import Workspace

LINKED_FIGURES = ("code_bytes", "static_bytes")
PADDING_BYTES = 16  # of what no symbol covers, this much may be padding that another layout does without

# Amounts by name. Of the pieces with one name, an image holds only the largest.
Pieces = Mapping[str, float]


class Footprints:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._memo = Memo(workspace.store, "image")
        self.pieces = cache(self._pieces)

    def figure(self, variants: Sequence[Variant], name: str) -> float:
        """A figure of the code of all these variants together."""
        if name in LINKED_FIGURES:
            return float(self._linked(variants)[name])
        total: dict[str, float] = {}
        for variant in variants:
            total |= {key: max(size, total.get(key, 0)) for key, size in self.pieces(variant, name).items()}
        return sum(total.values())

    def _pieces(self, variant: Variant, figure: str) -> Pieces:
        if figure in LINKED_FIGURES:
            return dict(self._linked([variant])["pieces"][figure])
        records, owner = variant.records, variant.records[0].algorithm
        if figure == "ram_bytes":  # jobs keep their contexts, and take turns on the stack and heap
            contexts = [record.figure("context_bytes") for record in records]
            rest = [
                record.figure(figure) - context for record, context in zip(records, contexts, strict=True)
            ]
            return {f"contexts of {owner}": sum(contexts), "stack": max(rest)}
        return {f"calls of {owner}": variant.weighted(figure)}

    def _linked(self, variants: Sequence[Variant]) -> Mapping[str, Any]:
        records = records_of(variants)

        def measure() -> object:
            image = image_of(self._workspace, selection_of(self._workspace, records))
            sizes = dict(zip(LINKED_FIGURES, (image.sizes.code, image.sizes.static), strict=True))
            return {**sizes, "pieces": _symbols(image, sizes)} if len(variants) == 1 else sizes

        inputs = [len(variants), [(record.id, record.fingerprints) for record in records]]
        return dict(self._memo.get(inputs, measure))


def _symbols(image: Image, totals: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """The size of each function and table. A global symbol is shared only where its whole file is."""
    owners = {symbol: names.digest(file.assembly)[:8] for file in image.files for symbol in file.exports}
    elf = Elf(image.program.path)
    symbols = {s.address: s for s in sorted(elf.symbols, key=lambda symbol: symbol.name) if s.size}
    tables = [span for span in elf.spans() if span.is_data]  # among the code, they count as static memory
    found: dict[str, dict[str, int]] = {figure: {} for figure in totals}
    for section in elf.sections:
        pieces = found["code_bytes" if section.is_code else "static_bytes"]
        for address, symbol in symbols.items():
            if section.name != ".start" and 0 <= address - section.address < section.size:
                size = symbol.size - sum(_overlap(symbol, table) for table in tables)
                pieces[f"{symbol.name} {owners.get(symbol.name, '')}"] = size
    for figure, pieces in found.items():
        pieces["unnamed"] = max(0, totals[figure] - sum(pieces.values()) - PADDING_BYTES)
    return found


def _overlap(symbol: Symbol, span: Span) -> int:
    end = min(symbol.address + symbol.size, span.address + len(span.data))
    return max(0, end - max(symbol.address, span.address))
