"""Finds, for each instruction, the functions of a few registers that it completes.

This is cut enumeration as in technology mapping. Each node keeps a bounded number of cuts, so the time is
linear in the code's length. A cut's instructions are all that lie between its leaves and its root, so it is
convex.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from dse.asm.listing import TableSource
from dse.asm.mnemonics import LOAD_BYTES
from dse.asm.rodata import ConstantTable
from dse.asm.values import ENTRIES
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import (
    MEMO,
    address_parts,
    index_values,
    masked,
    renumbered,
    signed,
    substituted,
    tabulated,
)
from dse.rewrite.algebra.semantics import evaluated
from dse.rewrite.algebra.words import REGISTERS, SYMBOLIC, Word, ones, whole_bytes
from dse.rewrite.code.facts import is_known
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.meaning import required_upper_part

MAX_LEAVES = len(REGISTERS)
MAX_INSTRUCTIONS = 40
MAX_OPERATIONS = 4  # adders, tables and the like: more make a unit that is neither small nor shallow
MAX_TOTAL_INDEX_BITS = 12  # of all its tables: the SAT solver tries every combination
MAX_CUTS = 12  # kept for each node
NARROW_BITS = 16  # a source this narrow is also offered to a unit that reads only its low bytes


class Cut(NamedTuple):
    leaves: tuple[int, ...]  # ascending; they stand for rs1, rs2 and so on in `word`
    word: Word
    cone: frozenset[int]  # its instructions, and the constants that it absorbs


class Match(NamedTuple):
    root: int
    pattern: Word
    sources: tuple[int, ...]  # the node for each register of the pattern
    cut: Cut
    shares: dict[int, float]  # of each node's uses, the share that leads to the root through the cut
    saving: float  # in instructions; one that has other uses counts by its share
    likely_saving: float  # by the square of its share: it goes only if those uses are replaced too


def find_matches(graph: Graph, listing: TableSource) -> list[Match]:
    rs1 = words.register(0, graph.xlen)
    offers = [_offers(node, graph, rs1, []) for node in range(ENTRIES)]
    matches: list[Match] = []
    for node in graph.nodes:
        cuts = _cuts(node, graph, offers, listing)
        offers.append(_offers(node, graph, rs1, cuts))
        for cut in cuts:
            if len(cut.cone) > 1 and cut.word.inputs and not cut.word.inputs & SYMBOLIC:
                matches += _matches(node, cut, graph)
    return matches


@lru_cache(MEMO)
def oriented(word: Word) -> tuple[Word, tuple[int, ...]]:
    """Numbers the word's registers from rs1 up, always in the same way. Also gives each one's old place."""
    numberings = []
    for old_places in permutations(word.registers):
        new_places = tuple(old_places.index(n) if n in old_places else 0 for n in range(MAX_LEAVES))
        numberings.append((renumbered(word, new_places), old_places))
    first_shape = min(numbered.shape for numbered, _ in numberings)
    return max((pair for pair in numberings if pair[0].shape == first_shape), key=lambda pair: pair[0].order)


def _offers(node: int, graph: Graph, rs1: Word, cuts: list[Cut]) -> list[Cut]:
    """The ways in which a later instruction can see this node."""
    itself = Cut((node,), rs1, frozenset())
    if not is_known(graph.facts[node]):
        return [itself, *cuts]
    parts = (part for part in graph.operands[node] if is_known(graph.facts[part]))
    absorbed = Cut((), graph.facts[node], frozenset((node, *parts)))
    return [absorbed, itself] if node else [absorbed]


def _cuts(node: int, graph: Graph, offers: list[list[Cut]], listing: TableSource) -> list[Cut]:
    instruction, operands, formula = graph.instruction(node), graph.operands[node], graph.formulas[node]
    if formula is None or required_upper_part(instruction) or is_known(graph.facts[node]):
        return []
    if formula == ("or", "a", "b"):
        first, second = (graph.facts[operand].support for operand in operands)
        if not first & second:  # an OR of disjoint fields is an XOR, which the normal form dissolves
            formula = ("xor", "a", "b")
    distinct = list(dict.fromkeys(operands))
    found: dict[tuple[int, ...], Cut] = {}
    for leaves, cone, parts in _joined([offers[operand] for operand in distinct]):
        if leaves in found or len(cone) >= MAX_INSTRUCTIONS:
            continue
        sources = tuple(_placed(parts[distinct.index(operand)], leaves) for operand in operands)
        word: Word | None = evaluated(formula, sources, graph.xlen)
        if word and graph.is_load(node):
            word = _loaded(word, instruction.mnemonic, leaves, graph, listing)
        if word and _is_viable(word):
            found[leaves] = Cut(leaves, word, cone | {node})
    cuts = list(found.values())
    if len(cuts) > MAX_CUTS:  # the middling ones are parts of something larger
        cuts.sort(key=lambda cut: (-len(cut.leaves), len(cut.cone)))
        cuts = cuts[: MAX_CUTS // 3] + cuts[-2 * MAX_CUTS // 3 :]
    return cuts


def _joined(offers: Sequence[list[Cut]]) -> list[tuple[tuple[int, ...], frozenset[int], tuple[Cut, ...]]]:
    """Each way to take one cut from every operand's offers: the leaves and the cone of all, and the cuts."""
    *others, last = offers
    if not others:
        return [(cut.leaves, cut.cone, (cut,)) for cut in last]
    joined = []
    for leaves, cone, parts in _joined(others):
        for cut in last:
            union = {*leaves, *cut.leaves}
            if len(union) <= MAX_LEAVES and cone.isdisjoint(cut.leaves) and cut.cone.isdisjoint(leaves):
                joined.append((tuple(sorted(union)), cone | cut.cone, (*parts, cut)))
    return joined


def _placed(cut: Cut, leaves: tuple[int, ...]) -> Word:
    """The cut's word, with its registers standing for these leaves, which include its own."""
    keeps_places = cut.leaves == leaves[: len(cut.leaves)]
    return cut.word if keeps_places else renumbered(cut.word, tuple(map(leaves.index, cut.leaves)))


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
    address: Word, mnemonic: str, leaves: tuple[int, ...], graph: Graph, listing: TableSource
) -> Word | None:
    """The load as a function of its index, if every address that it can have lies in a read-only table."""
    parts = _address(address) if address.inputs & SYMBOLIC else None
    table = parts and listing.table(graph.block.file, parts[0])
    if not parts or not table:
        return None
    _, offset, index = parts
    if index_values(index) is None:
        index = _narrowed(index, [graph.facts[leaf].support for leaf in leaves])
    return looked_up(table, offset, index, mnemonic)


@lru_cache(1 << 12)
def looked_up(table: ConstantTable, offset: int, index: Word, mnemonic: str) -> Word | None:
    width, values, entries = LOAD_BYTES[mnemonic], index_values(index), []
    for value in values or []:
        entry = table.entry(offset + value, width)
        if entry is None or (table.start + offset + value) % width:
            return None
        entries.append(entry if mnemonic.endswith("u") else signed(entry, 8 * width) & ones(index.xlen))
    return tabulated(index, entries) if entries else None


def _narrowed(word: Word, supports: list[int]) -> Word:
    """The word where each register can have only these bits set."""
    operands = (masked(words.register(n, word.xlen), bits) for n, bits in enumerate(supports))
    return substituted(word, tuple(operands))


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
        narrow = _narrowed(cut.word, [whole_bytes(n) if n <= NARROW_BITS else -1 for n in widths])
        readings += [narrow] if narrow.inputs and narrow is not cut.word else []
    for word in readings:
        pattern, order = oriented(word)
        yield Match(root, pattern, tuple(cut.leaves[n] for n in order), cut, shares, saving, likely)
