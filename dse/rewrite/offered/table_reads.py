"""Loads that read a constant table, and so are a function of eight adjacent bits of an earlier value."""

from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from dse.asm.mnemonics import LOAD_BYTES
from dse.asm.rodata import ConstantTable
from dse.rewrite.algebra.matrices import Matrix, affine, image
from dse.rewrite.algebra.operations import MEMO, address_parts, signed, substituted
from dse.rewrite.algebra.words import SYMBOLIC, Word, ones
from dse.rewrite.offered.frame import FRAME, symbol_and_offset
from dse.rewrite.offered.network import Network, Tables, Value
from dse.rewrite.offered.repertoire import TABLE_SIZE, Entries

MAX_STEPS = 8  # from the byte to the load
INDEX_BITS = range(4, 9)


class ByteRead(NamedTuple):
    entries: Entries
    source: Value
    low: int  # the lowest of the source's eight bits
    steps: tuple[Value, ...]  # the load, and the instructions between it and the source


def table_reads(load: Value, tables: Tables) -> list[ByteRead]:
    """The ways to see the load, from the nearest source to the farthest."""
    reads = []
    for address, source, steps in _addresses(load):
        parts = _byte_address(address)
        if parts and load.instruction and (table := tables(parts.symbol)):
            entries = _entries(table, parts, load.instruction.mnemonic, address.xlen)
            reads += [ByteRead(entries, source, parts.low, steps)] if entries else []
    return reads


def indexed_symbol(load: Value) -> str | None:
    """The symbol to whose address the load adds something unknown."""
    for base in load.operands[-1:]:
        for operand in base.operands if not base.is_known and not base.is_load else ():
            if (address := symbol_and_offset(operand.fact)) and address[0] != FRAME:
                return address[0]
    return None


def has_narrow_index(load: Value, bits: Container[int] = INDEX_BITS) -> bool:
    """Whether its address is a sum in which one part has so few bits as an S-box's index."""
    parts = [part for base in load.operands if base.formula == ("add", "a", "b") for part in base.operands]
    return any(not part.is_known and part.support.bit_count() in bits for part in parts)


def byte_indexed_symbols(network: Network) -> list[str]:
    loads = (value for value in network.in_order() if value.is_load and has_narrow_index(value, (8,)))
    return list(filter(None, map(indexed_symbol, loads)))


def loaded(table: ConstantTable, offset: int, mnemonic: str, xlen: int) -> int | None:
    """What the load gives at this distance from the table's symbol."""
    width = LOAD_BYTES[mnemonic]
    entry = None if (table.start + offset) % width else table.entry(offset, width)
    return entry if entry is None or mnemonic.endswith("u") else signed(entry, 8 * width) & ones(xlen)


class _ByteAddress(NamedTuple):
    symbol: str
    offset: int
    constant: int  # the index is this XOR a linear function of the byte
    columns: Matrix
    low: int  # the lowest of the source's eight bits


def _addresses(load: Value) -> Iterator[tuple[Word, Value, tuple[Value, ...]]]:
    """The load's address as a function of one value, for each value on the way back."""
    value, steps, address = load, tuple[Value, ...](), None
    while len(steps) < MAX_STEPS and len(value.unknown_operands) == 1 and (word := value.word()):
        address = substituted(address, (word,)) if address else word
        value, steps = value.unknown_operands[0], (*steps, value)
        yield address, value, steps
        if value.is_load:
            return


@lru_cache(MEMO)
def _byte_address(address: Word) -> _ByteAddress | None:
    parts = address_parts(address) if address.inputs & SYMBOLIC else None
    index = affine(parts[2]) if parts else None
    if parts is None or index is None:
        return None
    bits = [bit for bit, column in enumerate(index.matrices[0]) if column]
    if len(bits) != 8 or bits[-1] != bits[0] + 7:
        return None
    columns = index.matrices[0][bits[0] : bits[0] + 8]
    return _ByteAddress(parts[0], parts[1], index.constant, columns, bits[0])


@lru_cache(1 << 10)
def _entries(table: ConstantTable, address: _ByteAddress, mnemonic: str, xlen: int) -> Entries | None:
    offsets = (address.offset + (address.constant ^ image(address.columns, x)) for x in range(TABLE_SIZE))
    entries = tuple(entry for at in offsets if (entry := loaded(table, at, mnemonic, xlen)) is not None)
    return entries if len(entries) == TABLE_SIZE else None
