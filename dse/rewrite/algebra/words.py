"""A normal form for functions of the registers that an instruction reads.

A word is the XOR of a constant and of terms, and a term is an atom, rotated and masked. Shifts, masks,
rotations, XORs and the ORs and sums of disjoint fields all dissolve into that form, so that any two spellings
of one of them give the same word. Whatever is not linear is an atom. Equal words are one object.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

REGISTERS = ("rs1", "rs2", "rs3")  # the sources that a proposed instruction may have
SYMBOLIC = 1 << len(REGISTERS)  # in `inputs`: the value depends on where the linker puts a symbol


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Atom:
    op: str  # a register, an operation, "lookup", "sign" (every bit equals bit 0 of its argument) or "symbol"
    args: tuple["Word", ...]
    table: tuple[int, ...]
    symbol: str
    support: int  # the bits that can be 1
    inputs: int  # one bit for each of REGISTERS that it depends on, and SYMBOLIC
    operations: int
    shape: str  # what is left without constants, tables and wiring
    order: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """An atom that arrives from another process becomes this process's one object for it."""
        return _atom, (self.op, self.args, self.table, self.symbol, self.support)


class Term(NamedTuple):
    atom: Atom
    rotation: int  # to the right
    mask: int  # applied after the rotation


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Word:
    xlen: int
    terms: tuple[Term, ...]
    constant: int
    support: int
    inputs: int
    operations: int
    shape: str
    order: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """A word that arrives from another process becomes this process's one object for it."""
        return _word, (self.xlen, self.terms, self.constant)

    @property
    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(term.atom for term in self.terms))

    @property
    def registers(self) -> tuple[int, ...]:
        """The places in REGISTERS of those that it depends on."""
        return tuple(place for place in range(len(REGISTERS)) if self.inputs >> place & 1)

    @property
    def varying(self) -> int:
        """The bits that are not constant."""
        bits = 0
        for term in self.terms:
            bits |= term.mask
        return bits

    @property
    def sole_atom(self) -> Atom | None:
        """The atom, if the word is nothing more."""
        if len(self.terms) != 1 or self.constant:
            return None
        atom, rotation, mask = self.terms[0]
        return atom if rotation == 0 and mask == atom.support else None


_atoms: WeakValueDictionary[tuple[Any, ...], Atom] = WeakValueDictionary()
_words: WeakValueDictionary[tuple[Any, ...], Word] = WeakValueDictionary()


def ones(width: int) -> int:
    return (1 << width) - 1


def whole_bytes(width: int) -> int:
    """The mask of the bytes that a value of this many bits takes up."""
    return ones((width + 7) // 8 * 8)


def rotated(value: int, amount: int, xlen: int) -> int:
    amount %= xlen
    return (value >> amount | value << xlen - amount) & (1 << xlen) - 1


def runs(mask: int) -> list[tuple[int, int]]:
    """The lowest bit and the length of each run of ones, from the bottom up."""
    found = []
    while mask:
        low = (mask & -mask).bit_length() - 1
        length = (~mask >> low & (mask >> low) + 1).bit_length() - 1
        found.append((low, length))
        mask ^= ones(length) << low
    return found


def constant(value: int, xlen: int) -> Word:
    return _word(xlen, (), value & ones(xlen))


@cache
def register(index: int, xlen: int) -> Word:
    return of_atom(REGISTERS[index], (), ones(xlen), xlen)


def symbol(name: str, xlen: int) -> Word:
    return whole(_atom("symbol", (), (), name, ones(xlen)), xlen)


def whole(atom: Atom, xlen: int) -> Word:
    return _word(xlen, (Term(atom, 0, atom.support),) if atom.support else (), 0)


def of_atom(op: str, args: tuple[Word, ...], support: int, xlen: int) -> Word:
    return whole(_atom(op, args, (), "", support), xlen)


def of_table(table: tuple[int, ...], index: Word) -> Word:
    """`table[index]`, where the index has just as many bits as the table needs. An affine one is wiring."""
    xlen, first = index.xlen, table[0]
    if all(entry == table[i & i - 1] ^ table[i & -i] ^ first for i, entry in enumerate(table)):
        parts = [
            rewired(index, source - target, 1 << target)
            for source in range(len(table).bit_length() - 1)
            for target in range(xlen)
            if (table[1 << source] ^ first) >> target & 1
        ]
        return xor(constant(first, xlen), *parts)
    support = 0
    for entry in table:
        support |= entry
    return whole(_atom("lookup", (index,), table, "", support), xlen)


def rewired(word: Word, rotation: int, mask: int) -> Word:
    """The word rotated right, then masked."""
    xlen = word.xlen
    terms = [
        Term(atom, 0 if atom.op == "sign" else (turn + rotation) % xlen, rotated(bits, rotation, xlen) & mask)
        for atom, turn, bits in word.terms
    ]
    return _linear(xlen, terms, rotated(word.constant, rotation, xlen) & mask)


def xor(*words: Word) -> Word:
    value = 0
    for word in words:
        value ^= word.constant
    return _linear(words[0].xlen, (term for word in words for term in word.terms), value)


def _linear(xlen: int, terms: Iterable[Term], value: int) -> Word:
    masks: dict[tuple[Atom, int], int] = {}
    for atom, rotation, mask in terms:
        masks[atom, rotation] = masks.get((atom, rotation), 0) ^ mask
    kept = [Term(atom, rotation, mask) for (atom, rotation), mask in masks.items() if mask]
    lookups = [term for term in kept if term.atom.table]
    indexes = {term.atom.args[0] for term in lookups}
    if len(indexes) < len(lookups) or any(t.rotation or t.mask != t.atom.support for t in lookups):
        rest = _linear(xlen, (term for term in kept if not term.atom.table), value)
        return xor(rest, *(_folded(lookups, index) for index in indexes))
    kept.sort(key=_term_order)
    return _word(xlen, tuple(kept), value)


def _folded(lookups: list[Term], index: Word) -> Word:
    """The terms with this index as one table, so that four tables equal one table and its rotations."""
    terms = [term for term in lookups if term.atom.args[0] is index]
    table = [0] * len(terms[0].atom.table)
    for atom, rotation, mask in terms:
        for position, entry in enumerate(atom.table):
            table[position] ^= rotated(entry, rotation, index.xlen) & mask
    return of_table(tuple(table), index)


def _term_order(term: Term) -> tuple[Any, ...]:
    return term.atom.order, term.rotation, -term.mask


def _atom(op: str, args: tuple[Word, ...], table: tuple[int, ...], name: str, support: int) -> Atom:
    key = (op, args, table, name, support)
    if (atom := _atoms.get(key)) is None:
        inputs = SYMBOLIC if name else 0
        if op in REGISTERS:
            inputs = 1 << REGISTERS.index(op)
        for arg in args:
            inputs |= arg.inputs
        operations = sum(arg.operations for arg in args) + (bool(args) and op != "sign")
        shape = f"{op}({','.join(arg.shape for arg in args)})" if args else op
        order = (shape, tuple(arg.order for arg in args), table, name)
        atom = _atoms[key] = Atom(op, args, table, name, support, inputs, operations, shape, order)
    return atom


def _word(xlen: int, terms: tuple[Term, ...], value: int) -> Word:
    key = (xlen, terms, value)
    if (word := _words.get(key)) is None:
        support, inputs = value, 0
        for term in terms:
            support |= term.mask
            inputs |= term.atom.inputs
        atoms = dict.fromkeys(term.atom for term in terms)
        operations = sum(atom.operations for atom in atoms)
        shape = "^".join(atom.shape for atom in atoms)
        order = (shape, tuple(map(_term_order, terms)), value)
        word = _words[key] = Word(xlen, terms, value, support, inputs, operations, shape, order)
    return word
