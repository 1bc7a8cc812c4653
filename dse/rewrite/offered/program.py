"""Goes through a program's functions. Whatever stands in the way in one of them costs that one alone."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from dse.asm.blocks import Line
from dse.asm.decoding import Decoder
from dse.asm.effects import Effect, computing
from dse.asm.functions import Function, NotUnderstood
from dse.asm.outline import Outline
from dse.asm.registers import NUMBERS
from dse.asm.rodata import ConstantTable
from dse.asm.syntax import Statement
from dse.rewrite.offered.blocks import BlockOutcome, rewrite_block
from dse.rewrite.offered.frame import knowledge_before
from dse.rewrite.offered.leftovers import remove_leftovers
from dse.rewrite.offered.network import Network
from dse.rewrite.offered.repertoire import Repertoire
from dse.rewrite.offered.table_reads import indexed_symbol, table_reads

# For each XLEN, the routine that compilers call for __builtin_bswap of a whole register.
BYTE_SWAPS = {32: "__bswapsi2", 64: "__bswapdi2"}
A0 = NUMBERS["a0"]


@dataclass(frozen=True)
class FunctionOutcome:
    name: str
    is_changed: bool
    obstacles: tuple[str, ...] = ()  # each completes the sentence "The function ..."
    unproved: tuple[str, ...] = ()


@dataclass(frozen=True)
class RewrittenProgram:
    texts: dict[str, str]
    functions: tuple[FunctionOutcome, ...]


def rewrite_program(
    texts: Mapping[str, str], compiled: Collection[str], repertoire: Repertoire, decoder: Decoder
) -> RewrittenProgram:
    """Changes only the `compiled` files. The others may hold tables."""
    outlines = {name: Outline(text) for name, text in texts.items()}
    owners: dict[str, list[Outline]] = {}
    for outline in outlines.values():
        for symbol in outline.exported & outline.defined:
            owners.setdefault(symbol, []).append(outline)
    rewritten, outcomes = dict(texts), []
    for name in (name for name in texts if name in compiled):
        file = _File(outlines[name], owners, repertoire, decoder)
        outcomes += [file.rewrite(function) for function in outlines[name].functions]
        rewritten[name] = file.text() if file.new_rows else texts[name]
    return RewrittenProgram(rewritten, tuple(outcomes))


class _File:
    def __init__(
        self, outline: Outline, owners: Mapping[str, list[Outline]], repertoire: Repertoire, decoder: Decoder
    ) -> None:
        self.outline, self.owners, self.repertoire, self.decoder = outline, owners, repertoire, decoder
        self.new_rows: dict[range, list[str]] = {}

    def rewrite(self, name: str) -> FunctionOutcome:
        xlen = self.repertoire.xlen
        try:
            function = Function(name, self.outline, self.decoder)
        except NotUnderstood as obstacle:
            return FunctionOutcome(name, False, (str(obstacle),))
        swaps_bytes = self._inline_byte_swaps(function)
        known, live_out = knowledge_before(function, xlen), function.live_out()
        blocks = [
            rewrite_block(
                block, partial(Network, block, live_out[block], known[block], self._table), self.repertoire
            )
            for block in function.blocks
            if len(block.body) > 1
        ]
        is_changed = swaps_bytes or any(block.is_changed for block in blocks)
        if is_changed:
            remove_leftovers(function, xlen)
            first, *_, last = self.outline.functions[name]
            self.new_rows[range(first.row, last.row + 1)] = list(function.rows())
        obstacles = dict.fromkeys(obstacle for block in blocks for obstacle in self._obstacles(block))
        unproved = dict.fromkeys(sequence for block in blocks for sequence in block.unproved)
        return FunctionOutcome(name, is_changed, tuple(obstacles), tuple(unproved))

    def text(self) -> str:
        rows = list(self.outline.rows)
        for old, new in reversed(self.new_rows.items()):
            rows[old.start : old.stop] = new
        return "\n".join(rows) + "\n"

    def _owner(self, symbol: str) -> Outline | None:
        """The file whose definition the linker takes, if that is certain."""
        if symbol in self.outline.defined and symbol not in self.outline.weak:
            return self.outline
        strong = [outline for outline in self.owners.get(symbol, ()) if symbol not in outline.weak]
        return strong[0] if len(strong) == 1 else None

    def _table(self, symbol: str) -> ConstantTable | None:
        owner = self._owner(symbol)
        return owner.table(symbol) if owner else None

    def _inline_byte_swaps(self, function: Function) -> bool:
        routine = BYTE_SWAPS[self.repertoire.xlen]
        if (
            "rev8" not in self.repertoire.mnemonics
            or routine in self.owners
            or routine in self.outline.defined
        ):
            return False
        callers = [(block, block.exit) for block in function.blocks if block.exit and block.target == routine]
        for block, call in callers:
            block.body.append(Line(computing("rev8", A0, (A0,)), above=call.above))
            is_tail_call = call.instruction.effect is Effect.JUMP
            block.exit = Line(self.decoder.decode(Statement(mnemonic="ret"))) if is_tail_call else None
            block.target = ""
        return bool(callers)

    def _obstacles(self, block: BlockOutcome) -> Iterator[str]:
        if block.lacks_registers:
            yield "has too few free registers for some replacements"
        if block.unproved:
            yield "has replacements that could not be proved"
        for load in (value for value in block.network.in_order() if value.is_load):
            symbol = indexed_symbol(load)
            if symbol is None:
                continue
            if self._table(symbol) is None:
                yield f"indexes {symbol}, which is not certain to be constant"
            elif table_reads(load, self._table) and not block.lacks_registers:
                yield f"looks up {symbol} in a way that no instruction on offer does"
            elif not block.lacks_registers:
                yield f"indexes {symbol} by something other than one whole byte"
