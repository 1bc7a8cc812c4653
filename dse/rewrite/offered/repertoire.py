"""The instructions on offer, sorted by the form of their meanings. No cipher is known here by name."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from dse.catalog.instructions import Instruction
from dse.rewrite.algebra import words
from dse.rewrite.algebra.matrices import (
    Affine,
    Matrix,
    affine,
    diagonals,
    identity,
    placement,
    restricted,
    summed,
)
from dse.rewrite.algebra.meanings import row_formula
from dse.rewrite.algebra.semantics import Formula, evaluated
from dse.rewrite.algebra.words import Word

MAX_OPERATIONS = 2  # of a meaning that is matched as a whole; compilers spell larger ones in endless ways
ROTATION_DIAGONALS = 2
TABLE_SIZE = 256

Entries = tuple[int, ...]  # a function of one byte


class Opcode(NamedTuple):
    mnemonic: str
    immediates: tuple[int, ...] = ()


class ByteLookup(NamedTuple):
    """An instruction that gives rs1 XOR a function of one byte of rs2."""

    operation: Opcode
    byte: int


class Repertoire:
    def __init__(self, rows: Iterable[Instruction], xlen: int) -> None:
        self.xlen = xlen
        self.rotations: dict[Matrix, Opcode] = {}
        self.mixers: dict[Matrix, Opcode] = {}  # the other linear functions of one register
        self.pair_mixers: dict[tuple[Matrix, ...], Opcode] = {}  # linear in each of two registers
        self.packers: dict[int, Opcode] = {}  # by the width of the two fields that they join
        self.lookups: dict[Entries, list[ByteLookup]] = {}
        self.others: dict[Word, Opcode] = {}
        self._shifts = dict(self._base_shifts())
        self._by_support: dict[int, dict[Matrix, Opcode]] = {}
        self.mnemonics: set[str] = set()
        for row in (row for row in rows if row.built_in and row.status == "ratified"):
            self.mnemonics.add(row.name)
            for immediates in product(*(range(field.highest + 1) for field in row.immediates)):
                self._add(Opcode(row.name, immediates), len(row.sources))
        self.halves = {matrix for pair in self.pair_mixers for matrix in pair}

    def single(self, matrix: Matrix, support: int) -> Opcode | None:
        """The one instruction with this matrix, for a source that can have only these bits set."""
        if support not in self._by_support:
            # A later entry wins, so the base instructions are preferred.
            every = (*self.mixers.items(), *self.rotations.items(), *self._shifts.items())
            self._by_support[support] = {restricted(each, support): found for each, found in every}
        return self._by_support[support].get(matrix)

    def is_mixer(self, matrix: Matrix, support: int) -> bool:
        return matrix in self.halves or self.single(matrix, support) in self.mixers.values()

    def contains_mixer(self, matrix: Matrix) -> bool:
        """Whether the function is a mixer's XOR one shift or rotation."""
        smaller = (mixer for mixer in self.mixers if diagonals(mixer) < diagonals(matrix))
        return any(diagonals(summed(matrix, mixer)) <= ROTATION_DIAGONALS for mixer in smaller)

    def is_rotation(self, matrix: Matrix, support: int) -> bool:
        return self.single(matrix, support) in self.rotations.values()

    def _base_shifts(self) -> Iterator[tuple[Matrix, Opcode]]:
        widths = {"w": 32, "": 64} if self.xlen == 64 else {"": 32}
        for (suffix, width), stem in product(widths.items(), ("srai", "srli", "slli")):
            for operation in (Opcode(stem + suffix, (amount,)) for amount in range(width)):
                if (word := self._word(operation, 1)) and (linear := affine(word)):
                    yield linear.matrices[0], operation

    def _word(self, operation: Opcode, sources: int) -> Word | None:
        formula = row_formula(operation.mnemonic, sources, operation.immediates, self.xlen)
        return None if formula is None else self._on_registers(formula)

    def _on_registers(self, formula: Formula) -> Word:
        return evaluated(formula, (words.register(0, self.xlen), words.register(1, self.xlen)), self.xlen)

    def _add(self, operation: Opcode, sources: int) -> None:
        word = self._word(operation, sources)
        if word is None:
            return
        if (linear := affine(word)) and not linear.constant:
            self._add_linear(operation, linear, sources)
        elif found := _as_byte_lookup(word):
            self.lookups.setdefault(found[0], []).append(ByteLookup(operation, found[1]))
        elif word.operations <= MAX_OPERATIONS and not any(atom.table for atom in word.atoms):
            self.others[word] = operation
            self.others |= {
                self._on_registers(each): operation for each in _with_shifts(operation, self.xlen)
            }

    def _add_linear(self, operation: Opcode, linear: Affine, sources: int) -> None:
        first, second = linear.matrices
        width = sum(map(bool, first))
        if sources == 1 and first != identity(self.xlen):
            is_rotation = bool(operation.immediates) or diagonals(first) <= ROTATION_DIAGONALS
            (self.rotations if is_rotation else self.mixers)[first] = operation
        elif linear.matrices == (placement(width, 0, self.xlen), placement(width, width, self.xlen)):
            self.packers[width] = operation
        elif sources == 2 and min(diagonals(first), diagonals(second)) > 1:
            self.pair_mixers[linear.matrices] = operation


@lru_cache(8)
def repertoire_of(rows: tuple[Instruction, ...], xlen: int) -> Repertoire:
    return Repertoire(rows, xlen)


def _as_byte_lookup(word: Word) -> tuple[Entries, int] | None:
    """The table and the byte, if the word is rs1 XOR a table's entry at a byte of rs2."""
    xlen, rest = word.xlen, words.xor(word, words.register(0, word.xlen))
    atom = rest.sole_atom
    if atom and len(atom.table) == TABLE_SIZE:
        for byte in range(xlen // 8):
            if atom.args[0] is words.rewired(words.register(1, xlen), 8 * byte, TABLE_SIZE - 1):
                return atom.table, byte
    return None


def _with_shifts(operation: Opcode, xlen: int) -> Iterator[Formula]:
    """A rotation by a register, as two shifts. The normal form does not see through those."""
    if shifts := {"ror": ("srl", "sll"), "rol": ("sll", "srl")}.get(operation.mnemonic):
        for whole in (0, xlen):
            yield ("or", (shifts[0], "a", "b"), (shifts[1], "a", ("sub", whole, "b")))
