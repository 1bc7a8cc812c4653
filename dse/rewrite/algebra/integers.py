"""The values of formulas and words on plain numbers, and samples that tell two functions apart."""

import operator
import random
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from dse.rewrite.algebra.operations import MEMO, signed
from dse.rewrite.algebra.semantics import SOURCES, Address, Formula, Lookup
from dse.rewrite.algebra.words import REGISTERS, Atom, Word, ones, rotated

RANDOM_SAMPLES = 4
Sample = tuple[int, ...]  # a value for each register


def formula_value(formula: Formula, sources: Sequence[int], xlen: int) -> int:
    seen: dict[int, int] = {}  # a formula may use one part many times

    def value(part: Formula) -> int:
        if isinstance(part, str):
            return sources[SOURCES.index(part)]
        if isinstance(part, int):
            return part & ones(xlen)
        if isinstance(part, Address):
            raise ValueError("only the linker knows an address")
        if isinstance(part, Lookup):
            return part.entry(value(part.index)) & ones(xlen)
        if id(part) not in seen:
            seen[id(part)] = _operations(xlen)[part[0]](*map(value, part[1:])) & ones(xlen)
        return seen[id(part)]

    return value(formula)


def value_of(word: Word, *registers: int) -> int:
    xlen, seen = word.xlen, dict[Atom, int]()

    def of_word(part: Word) -> int:
        value = part.constant
        for atom, rotation, mask in part.terms:
            if atom not in seen:
                seen[atom] = of_atom(atom)
            value ^= rotated(seen[atom], rotation, xlen) & mask
        return value

    def of_atom(atom: Atom) -> int:
        if not atom.args:
            return registers[REGISTERS.index(atom.op)]
        args = map(of_word, atom.args)
        return atom.table[next(args)] if atom.table else _operations(xlen)[atom.op](*args) & ones(xlen)

    return of_word(word)


@cache
def samples(xlen: int) -> list[Sample]:
    """Random words, then numbers of every length, then the words at which comparisons and carries turn."""
    rng, half = random.Random(xlen), 1 << xlen - 1
    edges = (0, 1, half - 1, half, ones(xlen))
    found = [tuple(rng.getrandbits(xlen) for _ in REGISTERS) for _ in range(RANDOM_SAMPLES)]
    for bits in range(1, xlen + 1):
        found.append(tuple(rng.getrandbits(bits) ^ rng.choice((0, ones(xlen))) for _ in REGISTERS))
    return found + [(a, b, rng.choice(edges)) for a in edges for b in edges]


@lru_cache(MEMO)
def look_alike(first: Word, second: Word) -> bool:
    """Whether they agree on every sample. Only a proof tells that they agree on every input."""
    return first is second or all(
        value_of(first, *sample) == value_of(second, *sample) for sample in samples(first.xlen)
    )


@cache
def _operations(xlen: int) -> dict[str, Callable[..., int]]:
    return {
        "add": operator.add,
        "sub": operator.sub,
        "and": operator.and_,
        "or": operator.or_,
        "xor": operator.xor,
        "sll": lambda a, b: a << b % xlen,
        "srl": lambda a, b: a >> b % xlen,
        "sra": lambda a, b: signed(a, xlen) >> b % xlen,
        "ror": lambda a, b: rotated(a, b, xlen),
        "slt": lambda a, b: signed(a, xlen) < signed(b, xlen),
        "sltu": operator.lt,
        "mul": operator.mul,
        "mulh": lambda a, b: signed(a, xlen) * signed(b, xlen) >> xlen,
        "mulhu": lambda a, b: a * b >> xlen,
        "sign": lambda a: -(a & 1),
        "select": lambda condition, a, b: a if condition else b,
    }
