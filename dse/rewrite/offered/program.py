"""Goes through a program's functions. Whatever stands in the way in one of them costs that one alone."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from dse.asm.blocks import Line
from dse.asm.compiled import CompiledFile, link_together
from dse.asm.decoding import Decoder
from dse.asm.effects import Effect, MachineInstruction, computing
from dse.asm.functions import Function, NotUnderstood
from dse.asm.registers import NUMBERS, RA
from dse.rewrite.offered.blocks import BlockOutcome, rewrite_block
from dse.rewrite.offered.frame import knowledge_before
from dse.rewrite.offered.leftovers import remove_leftovers
from dse.rewrite.offered.network import Network
from dse.rewrite.offered.repertoire import Repertoire
from dse.rewrite.offered.table_reads import (
    byte_indexed_symbols,
    has_narrow_index,
    indexed_symbol,
    table_reads,
)

# For each XLEN, the routine that GCC calls for __builtin_bswap of a whole register.
BYTE_SWAPS = {32: "__bswapsi2", 64: "__bswapdi2"}
A0 = NUMBERS["a0"]
RETURN = MachineInstruction(Effect.RETURN, "ret", "ret", reads=(RA,))


@dataclass(frozen=True)
class FunctionOutcome:
    name: str
    is_changed: bool
    obstacles: tuple[str, ...] = ()  # each completes the sentence "It ..."
    unproved: tuple[str, ...] = ()  # the mnemonics of each replacement whose proof failed
    foreign_tables: tuple[
        str, ...
    ] = ()  # those that it looks up by a byte, and that no file in sight defines


@dataclass(frozen=True)
class RewrittenProgram:
    texts: dict[str, str]
    functions: tuple[FunctionOutcome, ...] = ()


def rewrite_program(
    texts: Mapping[str, str], compiled: Collection[str], repertoire: Repertoire, decoder: Decoder
) -> RewrittenProgram:
    """Changes only the `compiled` files. The others may hold tables."""
    files = {name: CompiledFile(text, decoder) for name, text in texts.items()}
    link_together(files.values())
    outcomes = tuple(
        _rewrite_function(function, file, repertoire)
        for name, file in files.items()
        if name in compiled
        for function in file.outline.functions
    )
    return RewrittenProgram({name: file.text() for name, file in files.items()}, outcomes)


def _rewrite_function(name: str, file: CompiledFile, repertoire: Repertoire) -> FunctionOutcome:
    try:
        function = file.function(name)
    except NotUnderstood as obstacle:
        return FunctionOutcome(name, False, (str(obstacle),))
    swaps_bytes = _inline_byte_swaps(function, file, repertoire)
    known, live_out = knowledge_before(function, repertoire.xlen), function.live_out()
    blocks = [
        rewrite_block(block, partial(Network, block, live_out[block], known[block], file.table), repertoire)
        for block in function.blocks
        if len(block.body) > 1
    ]
    is_changed = swaps_bytes or any(block.is_changed for block in blocks)
    if is_changed:
        remove_leftovers(function, repertoire.xlen)
        file.keep(function)
    obstacles = dict.fromkeys(obstacle for block in blocks for obstacle in _obstacles(block))
    unproved = dict.fromkeys(sequence for block in blocks for sequence in block.unproved)
    indexed = dict.fromkeys(symbol for block in blocks for symbol in byte_indexed_symbols(block.network))
    foreign = tuple(symbol for symbol in indexed if not file.knows(symbol))
    return FunctionOutcome(name, is_changed, tuple(obstacles), tuple(unproved), foreign)


def _inline_byte_swaps(function: Function, file: CompiledFile, repertoire: Repertoire) -> bool:
    routine = BYTE_SWAPS[repertoire.xlen]
    if "rev8" not in repertoire.mnemonics or file.knows(routine):
        return False
    callers = [(block, block.exit) for block in function.blocks if block.exit and block.target == routine]
    for block, call in callers:
        block.body.append(Line(computing("rev8", A0, (A0,)), above=call.above))
        block.exit, block.target = Line(RETURN) if call.instruction.effect is Effect.JUMP else None, ""
    return bool(callers)


def _obstacles(block: BlockOutcome) -> Iterator[str]:
    if block.lacks_registers:
        yield "has too few free registers for some replacements"
    if block.unproved:
        yield "has replacements that could not be proved"
    tables = block.network.tables
    for load in (value for value in block.network.in_order() if value.is_load and has_narrow_index(value)):
        symbol = indexed_symbol(load)
        if symbol is None:
            yield "looks up a table through a pointer whose value is not certain"
        elif tables(symbol) is None:
            yield f"indexes {symbol}, which is not certain to be constant"
        elif not table_reads(load, tables):
            yield f"indexes {symbol} by something other than eight adjacent bits"
        elif not block.lacks_registers:
            yield f"looks up {symbol}, which no instruction on offer computes"
