"""One step of GHASH with carry-less multiplication, as a straight-line program for assembly and for C.

An element of GF(2^128) is a list of words, lowest powers first, with x^0 in bit 0: a block after `brev8`.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from . import straightline

MODULUS_TAIL = 0x87  # x^128 = x^7 + x^2 + x + 1

Words = Sequence[str]


def context_bytes(clmul: bool, window: int, xlen: int) -> int:
    """The key alone, its product with each power of x within a word, or its product with each digit."""
    return 16 * (1 if clmul else xlen if window == 1 else 2**window)


class Program:
    def __init__(self, names: Iterator[str]) -> None:
        self.steps: list[straightline.Step] = []
        self._names = names

    def emit(self, op: str, *operands: str) -> str:
        self.steps.append(straightline.Step(op, next(self._names), operands))
        return self.steps[-1].result

    def add(self, a: Words, b: Words) -> list[str]:
        return [self.emit("xor", x, y) for x, y in zip(a, b, strict=True)]


class Multiplication(NamedTuple):
    key_steps: list[straightline.Step]  # depend on the key alone, so they stand before the loop
    steps: list[straightline.Step]
    results: list[str]


def _halves(words: Words) -> tuple[Words, Words]:
    return words[: len(words) // 2], words[len(words) // 2 :]


def _schoolbook(program: Program, a: Words, key: Words) -> list[str]:
    product: dict[int, str] = {}
    for i, x in enumerate(a):
        for j, y in enumerate(key):
            pair = program.emit("clmul", x, y), program.emit("clmulh", x, y)
            for place, term in enumerate(pair, i + j):
                product[place] = program.emit("xor", product[place], term) if place in product else term
    return list(product.values())


def _karatsuba(program: Program, key_program: Program, a: Words, key: Words) -> list[str]:
    if len(a) == 1:
        return _schoolbook(program, a, key)
    (a_low, a_high), (key_low, key_high) = _halves(a), _halves(key)
    a_sum, key_sum = program.add(a_low, a_high), key_program.add(key_low, key_high)
    low0, low1 = _halves(_karatsuba(program, key_program, a_low, key_low))
    high0, high1 = _halves(_karatsuba(program, key_program, a_high, key_high))
    overlap = program.add(low1, high0)
    middle0, middle1 = _halves(_karatsuba(program, key_program, a_sum, key_sum))
    second = program.add(program.add(middle0, low0), overlap)
    third = program.add(program.add(middle1, high1), overlap)
    return [*low0, *second, *third, *high1]


def _reduce(program: Program, product: list[str], tail: str | None) -> list[str]:
    """Folds each upper word down, times x^128: with `tail`, which holds that, or else by shifts."""
    words = len(product) // 2

    def fold(place: int, term: str) -> None:
        product[place] = program.emit("xor", product[place], term)

    for place in reversed(range(words)):
        top = product.pop()
        if tail:
            low, high = program.emit("clmul", top, tail), program.emit("clmulh", top, tail)
            fold(place, low)
            fold(place + 1, high)
            continue
        fold(place, top)
        for power in (1, 2, 7):
            fold(place, program.emit("slli", top, str(power)))
            fold(place + 1, program.emit("srli", top, str(128 // words - power)))
    return product


def multiplication(
    state: Words, block: Words, key: Words, key_sums: Words, karatsuba: bool, tail: str | None
) -> Multiplication:
    """(state + block) * key, for a block as it was loaded. Karatsuba's sums of key words go to `key_sums`."""
    program, key_program = Program(f"v{number}" for number in count()), Program(iter(key_sums))
    a = program.add(state, [program.emit("brev8", word) for word in block])
    product = _karatsuba(program, key_program, a, key) if karatsuba else _schoolbook(program, a, key)
    return Multiplication(key_program.steps, program.steps, _reduce(program, product, tail))


def on_registers(
    whole: Multiplication, state: Words, block: Words, scratch: Words
) -> list[straightline.Step]:
    """The steps, which leave their result in `state`."""
    inputs = {register: register for register in (*state, *block)}
    return straightline.allocate(whole.steps, inputs, dict(zip(whole.results, state, strict=True)), scratch)
