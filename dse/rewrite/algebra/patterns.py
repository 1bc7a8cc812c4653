"""Brings a word into the one form in which it counts as a pattern, however the code spelled it."""

from functools import cache, lru_cache
from itertools import pairwise, permutations, product
from typing import NamedTuple

from dse.rewrite.algebra import words
from dse.rewrite.algebra.integers import value_of
from dse.rewrite.algebra.operations import MEMO, rebuilt, renumbered
from dse.rewrite.algebra.semantics import SOURCES, Formula, evaluated
from dse.rewrite.algebra.tables import factors
from dse.rewrite.algebra.words import REGISTERS, Atom, Word, ones

# A truth table has a bit for each row. These are those of rs1, rs2 and rs3 themselves.
COLUMNS = (0b10101010, 0b11001100, 0b11110000)
TRUE = 0b11111111


class Oriented(NamedTuple):
    pattern: Word
    places: tuple[int, ...]  # for each of the pattern's registers, its place in the word


@lru_cache(MEMO)
def as_pattern(word: Word) -> Oriented:
    """Also numbers the word's registers from rs1 up, always in the same way."""
    word, numberings = simplified(word), []
    for places in _orders(word):
        numbers = tuple(places.index(n) if n in places else 0 for n in range(len(REGISTERS)))
        numberings.append(Oriented(_plain_logic(renumbered(word, numbers)), places))
    first_shape = min(each.pattern.shape for each in numberings)
    alike = (each for each in numberings if each.pattern.shape == first_shape)
    return max(alike, key=lambda each: each.pattern.order)


def _orders(word: Word) -> list[tuple[int, ...]]:
    """The orders of its registers to choose among. Of three, most are told apart by what is done to them."""
    orders = list(permutations(word.registers))
    if len(word.registers) < len(REGISTERS) or _is_bitwise(word):
        return orders
    roles = [_role(word, place) for place in word.registers]
    return [order for order in orders if all(roles[a] >= roles[b] for a, b in pairwise(order))]


@lru_cache(MEMO)
def _role(word: Word, place: int) -> str:
    """The operations through which a register reaches the result."""
    reached = (atom for atom in word.atoms if atom.inputs >> place & 1)
    steps = (
        f"{atom.op}({','.join(sorted(_role(arg, place) for arg in atom.args))})" if atom.args else "r"
        for atom in reached
    )
    return "".join(sorted(steps))


@lru_cache(MEMO)
def simplified(word: Word) -> Word:
    """With its tables as narrow, and its logic as short, as they can be."""
    return _plain_logic(_with_narrow_tables(word))


@lru_cache(MEMO)
def parts_of(word: Word) -> frozenset[Atom]:
    """The atoms at every depth, other than registers and symbols."""
    own = [atom for atom in word.atoms if atom.args]
    return frozenset(own).union(*(parts_of(arg) for atom in own for arg in atom.args))


@lru_cache(MEMO)
def _with_narrow_tables(word: Word) -> Word:
    """Splits each table that is the XOR of tables with shorter indexes."""
    if not any(len(factors(atom.table)) > 1 for atom in parts_of(word) if atom.table):
        return word

    def narrow(atom: Atom) -> Word:
        if not atom.args:
            return words.whole(atom, word.xlen)
        args = list(map(_with_narrow_tables, atom.args))
        if not atom.table:
            return rebuilt(atom.op, args, ())
        pieces = factors(atom.table)
        return words.xor(
            *(rebuilt("lookup", [words.rewired(args[0], low, len(each) - 1)], each) for low, each in pieces)
        )

    terms = (words.rewired(narrow(atom), rotation, mask) for atom, rotation, mask in word.terms)
    return words.xor(words.constant(word.constant, word.xlen), *terms)


def truth_table(word: Word) -> int | None:
    """If the word treats all bits alike, and each on its own."""
    return value_of(word, *COLUMNS) & TRUE if _is_bitwise(word) else None


@lru_cache(MEMO)
def _is_bitwise(word: Word) -> bool:
    full = ones(word.xlen)
    return word.constant in (0, full) and all(
        (rotation, mask) == (0, full)
        and atom.op in (*REGISTERS, "and", "or")
        and all(map(_is_bitwise, atom.args))
        for atom, rotation, mask in word.terms
    )


def _plain_logic(word: Word) -> Word:
    """Bitwise logic in its shortest spelling."""
    if not word.operations or (table := truth_table(word)) is None:
        return word
    registers = tuple(words.register(n, word.xlen) for n in range(len(REGISTERS)))
    return evaluated(_shortest_formulas()[table], registers, word.xlen)


@cache
def _shortest_formulas() -> dict[int, Formula]:
    """For each truth table, a formula with the fewest operations."""
    found: dict[int, Formula] = {0: 0, TRUE: -1} | dict(zip(COLUMNS, SOURCES, strict=True))
    by_size = [[*COLUMNS, TRUE]]
    while len(found) <= TRUE:
        size, new = len(by_size), []
        for left in range((size + 1) // 2):
            for a, b in product(by_size[left], by_size[size - 1 - left]):
                for op, table in (("and", a & b), ("or", a | b), ("xor", a ^ b)):
                    if table not in found:
                        found[table] = (op, found[a], found[b])
                        new.append(table)
        by_size.append(new)
    return found
