"""Writes the table reads of a sum as a chain of instructions that each look up one byte.

Code may keep its words rotated, or in the other byte order. Then the sources are turned to suit the
instructions, and the chain's result is turned back.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from dse.rewrite.algebra.matrices import Matrix, composed, identity, image
from dse.rewrite.offered.network import Network, Value
from dse.rewrite.offered.repertoire import ByteLookup, Entries, Opcode, Repertoire
from dse.rewrite.offered.table_reads import ByteRead, table_reads

SHARED_COST = 0.3  # of an instruction that turns a source, whose other bytes mostly need the same


class ByteTurn(NamedTuple):
    """A permutation of a word's bytes, and the instructions that make it."""

    operations: tuple[Opcode, ...]
    matrix: Matrix


class Link(NamedTuple):
    """One instruction of a chain."""

    read: ByteRead
    source_turn: tuple[Opcode, ...]
    operation: Opcode

    @property
    def cost(self) -> tuple[float, int]:
        """Among equals, the farthest source saves most."""
        return len(self.source_turn) * SHARED_COST, -len(self.read.steps)


class Chain(NamedTuple):
    links: dict[Value, Link]  # by the load that each replaces
    turn: ByteTurn

    @property
    def merit(self) -> tuple[int, float, int]:
        turned_sources = {(link.read.source, link.source_turn) for link in self.links.values()}
        cost = sum(len(turn) * SHARED_COST for _, turn in turned_sources) + len(self.turn.operations)
        steps = sum(len(link.read.steps) for link in self.links.values())
        return len(self.links), steps - cost, -len(self.turn.operations)


def chains_for(terms: Mapping[Value, Matrix], network: Network, repertoire: Repertoire) -> list[Chain]:
    """Chains for as many of the terms as instructions can look up."""
    links: dict[ByteTurn, dict[Value, Link]] = {}
    for load, matrix in terms.items():
        for turn, link in _links(load, matrix, network, repertoire) if load.is_load else ():
            best = links.setdefault(turn, {}).setdefault(load, link)
            links[turn][load] = min(best, link, key=lambda each: (each.cost[0] + each.cost[1], each.cost))
    chains = []
    while any(links.values()):
        chains.append(max((Chain(each, turn) for turn, each in links.items()), key=lambda chain: chain.merit))
        done = chains[-1].links
        links = {turn: {k: v for k, v in each.items() if k not in done} for turn, each in links.items()}
    return chains


def _links(
    load: Value, matrix: Matrix, network: Network, repertoire: Repertoire
) -> Iterator[tuple[ByteTurn, Link]]:
    for read in table_reads(load, network.tables) if repertoire.lookups else ():
        for turn, lookup in _lookups(read.entries, matrix, repertoire):
            source_turn = _source_turn(read.low, 8 * lookup.byte, turn, repertoire)
            if source_turn is not None:
                yield turn, Link(read, source_turn, lookup.operation)


@lru_cache(1 << 10)
def _source_turn(low: int, wanted: int, turn: ByteTurn, repertoire: Repertoire) -> tuple[Opcode, ...] | None:
    """At most one instruction that moves the eight bits at `low` to `wanted`."""
    if low == wanted:
        return ()
    # A source that is turned as the result is will serve its other bytes too.
    turns = [turn, *(ByteTurn((each,), matrix) for matrix, each in repertoire.rotations.items())]
    moved = identity(repertoire.xlen)[wanted : wanted + 8]
    fitting = (each.operations for each in turns if each.matrix[low : low + 8] == moved)
    return next((operations for operations in fitting if len(operations) == 1), None)


@lru_cache(1 << 10)
def _lookups(entries: Entries, matrix: Matrix, repertoire: Repertoire) -> list[tuple[ByteTurn, ByteLookup]]:
    wanted = tuple(image(matrix, entry) for entry in entries)
    return _turned_tables(repertoire).get(wanted, [])


@lru_cache(8)
def _turned_tables(repertoire: Repertoire) -> dict[Entries, list[tuple[ByteTurn, ByteLookup]]]:
    tables: dict[Entries, list[tuple[ByteTurn, ByteLookup]]] = {}
    for turn, (entries, lookups) in product(_turns(repertoire), repertoire.lookups.items()):
        turned = tuple(image(turn.matrix, entry) for entry in entries)
        tables.setdefault(turned, []).extend((turn, lookup) for lookup in lookups)
    return tables


@lru_cache(8)
def _turns(repertoire: Repertoire) -> list[ByteTurn]:
    """No turn; each instruction that moves whole bytes; and a reversal with a rotation."""

    def moving_bytes(operations: Mapping[Matrix, Opcode]) -> list[ByteTurn]:
        return [ByteTurn((each,), matrix) for matrix, each in operations.items() if _moves_bytes(matrix)]

    reversals, rotations = moving_bytes(repertoire.mixers), moving_bytes(repertoire.rotations)
    both = [
        ByteTurn(a.operations + b.operations, composed(b.matrix, a.matrix))
        for a in reversals
        for b in rotations
    ]
    return [ByteTurn((), identity(repertoire.xlen)), *reversals, *rotations, *both]


def _moves_bytes(matrix: Matrix) -> bool:
    lowest_bits = identity(len(matrix))[::8]
    keeps_bytes_whole = all(column == matrix[bit & ~7] << bit % 8 for bit, column in enumerate(matrix))
    return keeps_bytes_whole and sorted(matrix[::8]) == list(lowest_bits)
