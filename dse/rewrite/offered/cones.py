"""Finds the instructions that are neither linear nor look-ups, in the few instructions behind a value."""

from collections.abc import Iterator
from itertools import permutations

from dse.rewrite.algebra import words
from dse.rewrite.algebra.semantics import evaluated
from dse.rewrite.algebra.words import Word
from dse.rewrite.offered.network import Substitute, Value, new_value
from dse.rewrite.offered.repertoire import Repertoire

SOURCES = 2  # of the instructions that are sought here
MAX_INSTRUCTIONS = 6
MAX_CONES = 24  # tried for one value


def whole_matches(root: Value, repertoire: Repertoire) -> Iterator[Substitute]:
    for cone, leaves in _cones(root) if repertoire.others else ():
        for sources in permutations(leaves) if len(leaves) == SOURCES and len(cone) > 1 else ():
            if operation := repertoire.others.get(_word(root, sources)):
                yield Substitute(root, new_value(operation, repertoire.xlen, *sources), set(cone))


def _cones(root: Value) -> list[tuple[frozenset[Value], list[Value]]]:
    """Sets of instructions that end in the root, smallest first, each with the values that it reads."""
    cones = [(frozenset((root,)), root.unknown_operands)] if root.is_pure else []
    for cone, leaves in cones:
        for leaf in leaves if len(cone) < MAX_INSTRUCTIONS else ():
            # What has two unknown operands and other readers would stay, and bring a third leaf.
            if leaf.is_pure and (leaf.uses == 1 or len(leaf.unknown_operands) == 1):
                wider = cone | {leaf}
                reads = [
                    each for each in dict.fromkeys((*leaves, *leaf.unknown_operands)) if each not in wider
                ]
                is_new = all(wider != other for other, _ in cones)
                if is_new and len(reads) <= SOURCES + 1 and len(cones) < MAX_CONES:
                    cones.append((wider, reads))
    return cones


def _word(value: Value, sources: tuple[Value, ...]) -> Word:
    xlen = value.fact.xlen
    if value in sources:
        return words.register(sources.index(value), xlen)
    if value.is_known or value.formula is None:
        return value.fact
    return evaluated(value.formula, tuple(_word(operand, sources) for operand in value.operands), xlen)
