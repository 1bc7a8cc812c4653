"""All the assembly files of one program, with their symbols resolved as the linker resolves them."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from dse.asm.blocks import AssemblyFile, Block, read_file, spelled
from dse.asm.decoding import Decoder
from dse.asm.rodata import ConstantTable


class TableSource(Protocol):
    def table(self, file: AssemblyFile, symbol: str) -> ConstantTable | None:
        """The read-only bytes at a symbol that this file names."""


class Listing:
    def __init__(self, texts: Mapping[str, str], decoder: Decoder) -> None:
        self.files = {name: read_file(text, decoder) for name, text in texts.items()}
        pieces = (piece for file in self.files.values() for piece in file.pieces)
        self.blocks = [piece for piece in pieces if isinstance(piece, Block)]
        self._tables: dict[tuple[AssemblyFile, str], ConstantTable | None] = {}
        self._exporters: dict[str, list[AssemblyFile]] = {}
        for file in self.files.values():
            for symbol in file.exported & file.defined:
                self._exporters.setdefault(symbol, []).append(file)
        # Where code's address is taken, control may arrive at any distance from it.
        for file in self.files.values():
            for label in file.mentioned:
                for block in self.blocks_at(file, label):
                    block.section.frozen = True

    def blocks_at(self, file: AssemblyFile, label: str) -> list[Block]:
        """Where a label leads. It leads nowhere if it is a library's, and to several places if it is weak."""
        label = file.aliases.get(label, label)
        return [owner.labels[label] for owner in self._owners(file, label) if label in owner.labels]

    def table(self, file: AssemblyFile, symbol: str) -> ConstantTable | None:
        """The read-only bytes at a symbol, if all of its definitions agree."""
        symbol = file.aliases.get(symbol, symbol)
        if (file, symbol) not in self._tables:
            places = [owner.constants.get(symbol) for owner in self._owners(file, symbol)]
            found = {place and ConstantTable(bytes(place[0].data), place[1]) for place in places}
            self._tables[file, symbol] = found.pop() if len(found) == 1 else None
        return self._tables[file, symbol]

    def place_name(self, file: AssemblyFile, symbol: str, offset: int) -> tuple[str, int] | None:
        """The source's name for the read-only data at an address, and the offset from that name."""
        symbol = file.aliases.get(symbol, symbol)
        for owner in self._owners(file, symbol)[:1]:
            section, start = owner.constants[symbol]
            named = ((name, *place) for name, place in owner.constants.items() if not name.startswith(".L"))
            below = [(name, start + offset - at) for name, its, at in named if its is section]
            return min((each for each in below if each[1] >= 0), key=lambda each: each[1], default=None)
        return None

    def texts(self, bodies: Mapping[Block, list[str]], exits: Mapping[Block, list[str]]) -> dict[str, str]:
        """The files as text, with other lines in place of some blocks' bodies and exits."""

        def lines(file: AssemblyFile) -> Iterator[str]:
            for piece in file.pieces:
                if isinstance(piece, str):
                    yield piece
                    continue
                yield from bodies[piece] if piece in bodies else spelled(piece.body)
                yield from piece.below
                if piece.exit:
                    yield from piece.exit.above if piece in exits else spelled([piece.exit])
                yield from exits.get(piece, ())

        return {name: "\n".join(lines(file)) + "\n" for name, file in self.files.items()}

    def _owners(self, file: AssemblyFile, symbol: str) -> list[AssemblyFile]:
        is_local = symbol in file.defined and symbol not in file.exported
        return [file] if is_local else self._exporters.get(symbol, [])
