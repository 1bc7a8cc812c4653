"""Straight-line programs on words, in which each value is assigned once and has a known upper bound."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class Word:
    name: str
    most: int  # no input makes it larger
    is_constant: bool = False  # it always equals `most`


ZERO = Word("zero", 0, is_constant=True)


@dataclass
class Step:
    """One instruction. The last operand of a `load` or `store` is a pointer, and its immediate an index."""

    op: str
    result: Word | None
    operands: tuple[Word, ...]
    immediates: tuple[int, ...] = ()
    remark: str = ""  # the part of the routine that it belongs to


class Program:
    """A routine whose arguments are pointers. An output may be the same array as an input."""

    def __init__(self, word_bits: int) -> None:
        self.word_bits = word_bits
        self.ones = 2**word_bits - 1
        self.remark = ""
        self._steps: list[Step] = []
        self._fetches: dict[Word, Step] = {}  # loads and constants, which wait until a step needs them
        self._stores: dict[Word, list[Step]] = defaultdict(list)
        self._numbers = count()

    def load(self, pointer: str, length: int) -> list[Word]:
        words = [Word(f"{pointer}_{index}", self.ones) for index in range(length)]
        for index, word in enumerate(words):
            self._fetches[word] = Step("load", word, (self.pointer(pointer),), (index,))
        return words

    def store(self, pointer: str, words: Sequence[Word]) -> None:
        for index, word in enumerate(words):
            self._stores[word].append(Step("store", None, (word, self.pointer(pointer)), (index,)))

    def pointer(self, name: str) -> Word:
        return Word(name, self.ones)

    def constant(self, value: int) -> Word:
        if value == 0:
            return ZERO
        word = Word(f"constant_{value:x}", value, is_constant=True)
        self._fetches[word] = Step("li", word, (), (value,))
        return word

    def constants(self, value: int, length: int) -> list[Word]:
        return [self.constant(word) for word in split(value, self.word_bits, length)]

    def compute(self, op: str, *operands: Word | int, most: int | None = None) -> Word:
        """Appends a step. Integers among the operands are its immediates."""
        result = Word(f"t{next(self._numbers)}", self.ones if most is None else min(most, self.ones))
        words = tuple(operand for operand in operands if isinstance(operand, Word))
        immediates = tuple(operand for operand in operands if isinstance(operand, int))
        self._steps.append(Step(op, result, words, immediates, self.remark))
        return result

    @property
    def last_step(self) -> Step:
        return self._steps[-1]

    def finished(self) -> list[Step]:
        """The steps that matter, with loads as late and stores as early as can be, to spare registers."""
        steps = self._useful_steps()
        needed = {operand for step in steps for operand in step.operands}
        waiting = {word: fetch for word, fetch in self._fetches.items() if word in needed}
        ordered: list[Step] = []
        for step in steps:
            # A load goes above the previous step, or its user would have to wait for it.
            ordered[-1:-1] = [waiting.pop(word) for word in step.operands if word in waiting]
            ordered.append(step)
            for store in self._stores.get(step.result or ZERO, ()):
                endangered = [word for word, fetch in waiting.items() if _may_overwrite(store, fetch)]
                ordered += [*map(waiting.pop, endangered), store]
        return ordered

    def _useful_steps(self) -> list[Step]:
        needed, useful = set(self._stores), []
        needs_accumulator = False
        for step in reversed(self._steps):
            accumulates = step.op.startswith("mac.")
            if step.result in needed or (accumulates and needs_accumulator):
                useful.append(step)
                needed.update(step.operands)
                if accumulates:
                    is_fresh, _ = step.immediates
                    needs_accumulator = not is_fresh
        return useful[::-1]


def split(value: int, word_bits: int, length: int) -> list[int]:
    """The words of a number, lowest first."""
    return [value >> word_bits * index & 2**word_bits - 1 for index in range(length)]


def _may_overwrite(store: Step, fetch: Step) -> bool:
    return fetch.op == "load" and fetch.immediates == store.immediates
