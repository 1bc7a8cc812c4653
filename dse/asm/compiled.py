"""A compiler's output as a file whose functions can be changed one by one."""

from collections.abc import Iterable, Mapping

from dse.asm.decoding import Decoder
from dse.asm.functions import Function
from dse.asm.outline import Outline
from dse.asm.rodata import ConstantTable


class CompiledFile:
    def __init__(self, text: str, decoder: Decoder) -> None:
        self.outline = Outline(text)
        self._text, self._decoder = text, decoder
        self._exporters: Mapping[str, list[Outline]] = {}
        self._new_rows: dict[range, list[str]] = {}

    def function(self, name: str) -> Function:
        """Raises NotUnderstood."""
        return Function(name, self.outline, self._decoder)

    def keep(self, function: Function) -> None:
        """Takes the changed function in place of the one that the file had."""
        first, *_, last = self.outline.functions[function.name]
        self._new_rows[range(first.row, last.row + 1)] = list(function.rows())

    def text(self) -> str:
        rows = list(self.outline.rows)
        for old, new in sorted(self._new_rows.items(), key=lambda item: -item[0].start):
            rows[old.start : old.stop] = new
        return "\n".join(rows) + "\n" if self._new_rows else self._text

    def knows(self, symbol: str) -> bool:
        """Whether this file defines the symbol, or one that it is linked with."""
        return symbol in self.outline.defined or symbol in self._exporters

    def table(self, symbol: str) -> ConstantTable | None:
        """The read-only bytes at a symbol, if it is certain which definition the linker takes."""
        if symbol in self.outline.defined and symbol not in self.outline.weak:
            return self.outline.table(symbol)
        strong = [outline for outline in self._exporters.get(symbol, ()) if symbol not in outline.weak]
        return strong[0].table(symbol) if len(strong) == 1 else None


def link_together(files: Iterable[CompiledFile]) -> None:
    """Lets each file see the tables of the others."""
    exporters: dict[str, list[Outline]] = {}
    for file in files:
        file._exporters = exporters
        for symbol in file.outline.exported & file.outline.defined:
            exporters.setdefault(symbol, []).append(file.outline)
