"""Linear functions of a word as matrices over GF(2), in which all spellings of one are equal."""

from functools import cache, lru_cache
from typing import NamedTuple

from dse.rewrite.algebra.operations import MEMO
from dse.rewrite.algebra.words import REGISTERS, Word, ones, rotated

Matrix = tuple[int, ...]  # for each bit of the argument, the bits of the result that it flips


class Affine(NamedTuple):
    """The XOR of a constant and a linear function of each of two registers."""

    constant: int
    matrices: tuple[Matrix, ...]


@cache
def identity(xlen: int) -> Matrix:
    return tuple(1 << bit for bit in range(xlen))


@cache
def placement(width: int, low: int, xlen: int) -> Matrix:
    """Takes the argument's lowest bits, and moves them up to bit `low`."""
    return tuple(1 << low + bit if bit < width else 0 for bit in range(xlen))


def image(matrix: Matrix, value: int) -> int:
    result = 0
    while value:
        lowest = value & -value
        result ^= matrix[lowest.bit_length() - 1]
        value ^= lowest
    return result


@lru_cache(MEMO)
def composed(outer: Matrix, inner: Matrix) -> Matrix:
    return tuple(image(outer, column) for column in inner)


@lru_cache(MEMO)
def summed(first: Matrix, second: Matrix) -> Matrix:
    return tuple(a ^ b for a, b in zip(first, second, strict=True))


@lru_cache(MEMO)
def restricted(matrix: Matrix, support: int) -> Matrix:
    """The matrix for an argument in which only these bits can be 1."""
    return tuple(column if support >> bit & 1 else 0 for bit, column in enumerate(matrix))


@lru_cache(MEMO)
def diagonals(matrix: Matrix) -> int:
    """How many shifts of the argument it takes to write the function."""
    span = range(len(matrix))
    return len({to - bit for bit, column in enumerate(matrix) if column for to in span if column >> to & 1})


@lru_cache(MEMO)
def affine(word: Word) -> Affine | None:
    xlen, constant = word.xlen, word.constant
    columns = [[0] * xlen for _ in REGISTERS[:2]]
    for atom, rotation, mask in word.terms:
        if atom.op in REGISTERS:
            for bit in range(xlen):
                columns[REGISTERS.index(atom.op)][bit] ^= rotated(1 << bit, rotation, xlen) & mask
        elif atom.op == "sign" and (spread := affine(atom.args[0])):
            constant ^= mask & -(spread.constant & 1)
            for own, theirs in zip(columns, spread.matrices, strict=True):
                for bit, column in enumerate(theirs):
                    own[bit] ^= mask & -(column & 1)
        else:
            return None
    return Affine(constant & ones(xlen), tuple(map(tuple, columns)))
