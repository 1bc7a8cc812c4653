"""Finds, for each instruction, the functions of a few registers that it completes.

This is cut enumeration as in technology mapping. Each node keeps a bounded number of cuts, so the time is
linear in the code's length. A cut's instructions are all that lie between its leaves and its root, so it is
convex.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from dse.asm.listing import TableSource
from dse.asm.mnemonics import LOAD_BYTES
from dse.asm.rodata import ConstantTable
from dse.asm.values import ENTRIES
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import (
    MEMO,
    PRODUCTS,
    address_parts,
    index_values,
    masked,
    renumbered,
    signed,
    substituted,
    tabulated,
)
from dse.rewrite.algebra.patterns import as_pattern, parts_of, simplified
from dse.rewrite.algebra.semantics import evaluated
from dse.rewrite.algebra.words import SYMBOLIC, Word, ones, whole_bytes
from dse.rewrite.code.facts import is_known
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.meaning import required_upper_part

DEFAULT_INPUTS = 2
MAX_INSTRUCTIONS = 96
MAX_OPERATIONS = (
    4  # adders, a product, tables and the like: more make a unit that is neither small nor shallow
)
MAX_SELECTS = 3
MAX_SIGNS = 8  # each may depend on all before it, as in a byte of a CRC
MAX_TABLE_ENTRIES = 320  # of all its tables
MAX_JOINT_INDEX_BITS = 12  # of the tables that meet in one bit: the SAT solver tries every combination
MAX_CUTS = 12  # kept for each node, and as many again with three leaves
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


def find_matches(graph: Graph, listing: TableSource, inputs: int) -> list[Match]:
    rs1 = words.register(0, graph.xlen)
    offers = [_offers(node, graph, rs1, []) for node in range(ENTRIES)]
    matches: list[Match] = []
    for node in graph.nodes:
        cuts = _cuts(node, graph, offers, listing, inputs)
        offers.append(_offers(node, graph, rs1, cuts))
        for cut in cuts:
            if len(cut.cone) > 1 and cut.word.inputs and not cut.word.inputs & SYMBOLIC:
                matches += _matches(node, cut, graph)
    return matches


def _offers(node: int, graph: Graph, rs1: Word, cuts: list[Cut]) -> list[Cut]:
    """The ways in which a later instruction can see this node."""
    itself = Cut((node,), rs1, frozenset())
    if not is_known(graph.facts[node]):
        return [itself, *cuts]
    parts = (part for part in graph.operands[node] if is_known(graph.facts[part]))
    absorbed = Cut((), graph.facts[node], frozenset((node, *parts)))
    return [absorbed, itself] if node else [absorbed]


def _cuts(node: int, graph: Graph, offers: list[list[Cut]], listing: TableSource, inputs: int) -> list[Cut]:
    instruction, operands, formula = graph.instruction(node), graph.operands[node], graph.formulas[node]
    if formula is None or required_upper_part(instruction) or is_known(graph.facts[node]):
        return []
    if formula == ("or", "a", "b"):
        first, second = (graph.facts[operand].support for operand in operands)
        if not first & second:  # an OR of disjoint fields is an XOR, which the normal form dissolves
            formula = ("xor", "a", "b")
    distinct = list(dict.fromkeys(operands))
    found: dict[tuple[int, ...], Cut] = {}
    for leaves, cone, parts in _joined([offers[operand] for operand in distinct], inputs):
        if leaves in found or len(cone) >= MAX_INSTRUCTIONS:
            continue
        sources = tuple(_placed(parts[distinct.index(operand)], leaves) for operand in operands)
        word: Word | None = evaluated(formula, sources, graph.xlen)
        if word and graph.is_load(node):
            word = _loaded(word, instruction.mnemonic, leaves, graph, listing)
        if word and (word := _viable(word)):
            found[leaves] = Cut(leaves, word, cone | {node})
    wide = [found.pop(leaves) for leaves in list(found) if len(leaves) > DEFAULT_INPUTS]
    return _thinned(list(found.values())) + _thinned(wide)


def _thinned(cuts: list[Cut]) -> list[Cut]:
    """The middling ones are parts of something larger."""
    if len(cuts) <= MAX_CUTS:
        return cuts
    cuts.sort(key=lambda cut: (-len(cut.leaves), len(cut.cone)))
    return cuts[: MAX_CUTS // 3] + cuts[-2 * MAX_CUTS // 3 :]


def _joined(
    offers: Sequence[list[Cut]], inputs: int
) -> list[tuple[tuple[int, ...], frozenset[int], tuple[Cut, ...]]]:
    """Each way to take one cut from every operand's offers: the leaves and the cone of all, and the cuts."""
    *others, last = offers
    if not others:
        return [(cut.leaves, cut.cone, (cut,)) for cut in last]
    joined = []
    for leaves, cone, parts in _joined(others, inputs):
        for cut in last:
            union = {*leaves, *cut.leaves}
            if len(union) <= inputs and cone.isdisjoint(cut.leaves) and cut.cone.isdisjoint(leaves):
                joined.append((tuple(sorted(union)), cone | cut.cone, (*parts, cut)))
    return joined


def _placed(cut: Cut, leaves: tuple[int, ...]) -> Word:
    """The cut's word, with its registers standing for these leaves, which include its own."""
    keeps_places = cut.leaves == leaves[: len(cut.leaves)]
    return cut.word if keeps_places else renumbered(cut.word, tuple(map(leaves.index, cut.leaves)))


@lru_cache(MEMO)
def _viable(word: Word) -> Word | None:
    """The word simplified, unless no unit should compute it."""
    if word.inputs & SYMBOLIC:
        return word if _is_small(word) and _address(word) else None
    return small if _is_small(small := simplified(word)) else None


def _is_small(word: Word) -> bool:
    parts = parts_of(word)
    if len(parts) < 2:
        return True
    counts = Counter(atom.op for atom in parts)
    signs, selects, tables = (counts.pop(op, 0) for op in ("sign", "select", "lookup"))
    # The core's multiplier gives both words of one product.
    products = {atom.args for atom in parts if atom.op in PRODUCTS}
    _, *upper_words = (counts.pop(op, 0) for op in PRODUCTS)
    return (
        counts.total() + bool(tables) + len(products) <= MAX_OPERATIONS
        and max(len(products), sum(upper_words)) <= 1
        and signs <= MAX_SIGNS
        and selects <= MAX_SELECTS
        and sum(len(atom.table) for atom in parts) <= MAX_TABLE_ENTRIES
        and (not tables or _joint_index_bits(word) <= MAX_JOINT_INDEX_BITS)
    )


@lru_cache(MEMO)
def _joint_index_bits(word: Word) -> int:
    tables = [atom for atom in word.atoms if atom.table]
    bits = [len(atom.table).bit_length() - 1 for atom in tables]
    are_apart = not any(a.support & b.support for a, b in combinations(tables, 2))
    own = max(bits, default=0) if are_apart else sum(bits)
    return own + sum(_joint_index_bits(arg) for atom in word.atoms for arg in atom.args)


_address = lru_cache(MEMO)(address_parts)


def _loaded(
    address: Word, mnemonic: str, leaves: tuple[int, ...], graph: Graph, listing: TableSource
) -> Word | None:
    """The load as a function of its index, if every address that it can have lies in a read-only table."""
    parts = _address(address) if address.inputs & SYMBOLIC else None
    table = parts and listing.table(graph.block.file, parts[0])
    if not parts or not table:
        return None
    symbol, offset, index = parts
    if index_values(index) is None:
        index = _narrowed(index, [graph.facts[leaf].support for leaf in leaves])
    entry = looked_up(table, offset, index, mnemonic)
    graph.constants[symbol] = table
    if entry and (atom := entry.sole_atom) and atom.table:
        start = offset + (index.constant & ~index.varying)
        graph.table_places[atom.table] = symbol, start, len(atom.table) * LOAD_BYTES[mnemonic]
    return entry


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
    if min(widths) <= NARROW_BITS and (saving > 1 or not cut.word.operations):
        # Code that keeps bytes in whole registers needs a unit for bytes only.
        narrow = _narrowed(cut.word, [whole_bytes(n) if n <= NARROW_BITS else -1 for n in widths])
        readings += [narrow] if narrow.inputs and narrow is not cut.word else []
    for word in readings:
        pattern, order = as_pattern(word)
        yield Match(root, pattern, tuple(cut.leaves[n] for n in order), cut, shares, saving, likely)
