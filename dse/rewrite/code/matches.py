"""Finds, for each instruction, the functions of at most two registers that it completes.

This is cut enumeration as in technology mapping. Each node keeps a bounded number of cuts, so the time is
linear in the code's length. A cut's instructions are all that lie between its leaves and its root, so it is
convex.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dse.render.listing import LOAD_BYTES
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import (
    MEMO,
    address_parts,
    index_values,
    masked,
    signed,
    substituted,
    swapped,
    tabulated,
)
from dse.rewrite.algebra.semantics import evaluated
from dse.rewrite.algebra.words import SYMBOLIC, Word, ones
from dse.rewrite.code.flow import is_known
from dse.rewrite.code.graph import ENTRIES, Graph
from dse.rewrite.code.instructions import Kind
from dse.rewrite.code.program import Program
from dse.rewrite.code.rodata import Table

MAX_INSTRUCTIONS = 40
MAX_OPERATIONS = 4  # adders, tables and the like: more make a unit that is neither small nor shallow
MAX_TOTAL_INDEX_BITS = 12  # of all its tables: the SAT solver tries every combination
MAX_CUTS = 12
NARROW_BITS = 16


class Cut(NamedTuple):
    leaves: tuple[int, ...]  # ascending; they stand for rs1 and rs2 in `word`
    word: Word
    cone: frozenset[int]  # its instructions, and the constants that it absorbs


class Match(NamedTuple):
    root: int
    pattern: Word
    sources: tuple[int, ...]  # the nodes for rs1 and rs2
    cut: Cut
    shares: dict[int, float]  # of each node's uses, the share that leads to the root through the cut
    saving: float  # in instructions; one that has other uses counts by its share
    likely_saving: float  # by the square of its share: it goes only if those uses are replaced too


def find_matches(graph: Graph, program: Program) -> list[Match]:
    rs1 = words.register(0, program.xlen)
    offers = [_offers(node, graph, rs1, []) for node in range(ENTRIES)]
    matches: list[Match] = []
    for node in graph.nodes:
        cuts = _cuts(node, graph, offers, program)
        offers.append(_offers(node, graph, rs1, cuts))
        for cut in cuts:
            if len(cut.cone) > 1 and cut.word.inputs and not cut.word.inputs & SYMBOLIC:
                matches += _matches(node, cut, graph)
    return matches


@lru_cache(MEMO)
def oriented(word: Word) -> tuple[Word, tuple[int, ...]]:
    """One of the two ways to name the registers, always the same; and the old name of each."""
    other = swapped(word)
    if word.inputs != 0b11:
        return (word, (0,)) if word.inputs == 0b01 else (other, (1,))
    keep = word.shape < other.shape if word.shape != other.shape else word.order >= other.order
    return (word, (0, 1)) if keep else (other, (1, 0))


def _offers(node: int, graph: Graph, rs1: Word, cuts: list[Cut]) -> list[Cut]:
    """The ways in which a later instruction can see this node."""
    itself = Cut((node,), rs1, frozenset())
    if not is_known(graph.facts[node]):
        return [itself, *cuts]
    parts = (part for part in graph.operands[node] if is_known(graph.facts[part]))
    absorbed = Cut((), graph.facts[node], frozenset((node, *parts)))
    return [absorbed, itself] if node else [absorbed]


def _cuts(node: int, graph: Graph, offers: list[list[Cut]], program: Program) -> list[Cut]:
    instruction, operands = graph.instruction(node), graph.operands[node]
    formula = instruction.formula
    if (
        instruction.kind is Kind.EFFECT
        or formula is None
        or instruction.target
        or is_known(graph.facts[node])
    ):
        return []
    if (
        formula == ("or", "a", "b")
        and not graph.facts[operands[0]].support & graph.facts[operands[1]].support
    ):
        formula = ("xor", "a", "b")
    found: dict[tuple[int, ...], Cut] = {}
    for leaves, a, b, cone in _pairs(offers[operands[0]], offers[operands[-1]], len(set(operands)) == 1):
        if leaves in found or len(cone) >= MAX_INSTRUCTIONS:
            continue
        word: Word | None = evaluated(formula, a, b)
        if word and instruction.kind is Kind.LOAD:
            word = _loaded(word, instruction.mnemonic, leaves, graph, program)
        if word and _is_viable(word):
            found[leaves] = Cut(leaves, word, cone | {node})
    cuts = list(found.values())
    if len(cuts) > MAX_CUTS:  # the middling ones are parts of something larger
        cuts.sort(key=lambda cut: (-len(cut.leaves), len(cut.cone)))
        cuts = cuts[: MAX_CUTS // 3] + cuts[-2 * MAX_CUTS // 3 :]
    return cuts


def _pairs(
    left: list[Cut], right: list[Cut], same: bool
) -> Iterator[tuple[tuple[int, ...], Word, Word, frozenset[int]]]:
    for a in left:
        if same:
            yield a.leaves, a.word, a.word, a.cone
            continue
        for b in right:
            union = {*a.leaves, *b.leaves}
            if len(union) <= 2 and a.cone.isdisjoint(b.leaves) and b.cone.isdisjoint(a.leaves):
                leaves = tuple(sorted(union))
                yield leaves, _placed(a, leaves), _placed(b, leaves), a.cone | b.cone


def _placed(cut: Cut, leaves: tuple[int, ...]) -> Word:
    return swapped(cut.word) if cut.leaves and cut.leaves[0] != leaves[0] else cut.word


@lru_cache(MEMO)
def _is_viable(word: Word) -> bool:
    if word.operations > MAX_OPERATIONS or _index_bits(word) > MAX_TOTAL_INDEX_BITS:
        return False
    return not word.inputs & SYMBOLIC or _address(word) is not None


def _index_bits(word: Word) -> int:
    own = sum(len(atom.table).bit_length() - 1 for atom in word.atoms if atom.table)
    return own + sum(_index_bits(arg) for atom in word.atoms for arg in atom.args)


_address = lru_cache(MEMO)(address_parts)


def _loaded(
    address: Word, mnemonic: str, leaves: tuple[int, ...], graph: Graph, program: Program
) -> Word | None:
    """The load as a function of its index, if every address that it can have lies in a read-only table."""
    parts = _address(address) if address.inputs & SYMBOLIC else None
    table = parts and program.table(graph.block.file, parts[0])
    if not parts or not table:
        return None
    _, offset, index = parts
    if index_values(index) is None:
        index = _narrowed(index, [graph.facts[leaf].support for leaf in leaves])
    return looked_up(table, offset, index, mnemonic)


@lru_cache(1 << 12)
def looked_up(table: Table, offset: int, index: Word, mnemonic: str) -> Word | None:
    width, values, entries = LOAD_BYTES[mnemonic], index_values(index), []
    for value in values or []:
        entry = table.entry(offset + value, width)
        if entry is None or (table.start + offset + value) % width:
            return None
        entries.append(entry if mnemonic.endswith("u") else signed(entry, 8 * width) & ones(index.xlen))
    return tabulated(index, entries) if entries else None


def _narrowed(word: Word, supports: list[int]) -> Word:
    rs1, rs2 = (masked(words.register(n, word.xlen), bits) for n, bits in enumerate([*supports, -1, -1][:2]))
    return substituted(word, rs1, rs2)


def _matches(root: int, cut: Cut, graph: Graph) -> Iterator[Match]:
    shares, saving, likely = {root: 1.0}, -1.0, -1.0
    for node in sorted(cut.cone, reverse=True):
        if node >= ENTRIES:
            share = shares.get(node, 0.0)
            saving, likely = saving + share, likely + share**2
            for operand in graph.operands[node]:
                shares[operand] = shares.get(operand, 0.0) + share / graph.uses[operand]
    if saving <= 0:
        return
    readings = [cut.word]
    widths = [graph.facts[leaf].support.bit_length() for leaf in cut.leaves]
    if min(widths) <= NARROW_BITS and saving > 1:
        # Code that keeps bytes in whole registers needs a unit for bytes only.
        narrow = _narrowed(cut.word, [ones(-(-n // 8) * 8) if n <= NARROW_BITS else -1 for n in widths])
        readings += [narrow] if narrow.inputs and narrow is not cut.word else []
    for word in readings:
        pattern, order = oriented(word)
        yield Match(root, pattern, tuple(cut.leaves[n] for n in order), cut, shares, saving, likely)
