"""Adds up columns of words and products, as on paper. Only this module knows the instruction set."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import zip_longest

from .steps import ZERO, Program, Word

Product = tuple[Word, Word]
Term = Word | Product
Column = list[Term]


class Sum(ABC):
    """One long addition or subtraction, from the lowest column up. Only one is under way at a time."""

    adds_in_one_step = False  # two words and a carry

    def __init__(self, program: Program) -> None:
        self.program = program

    @abstractmethod
    def add(self, terms: Sequence[Term]) -> Word:
        """Adds the terms to the current column, and returns that column's word so far."""

    @abstractmethod
    def carry(self) -> None:
        """Drops the current column's word, and goes on to the next column."""

    @abstractmethod
    def difference(
        self, a: Sequence[Word], b: Sequence[Word], borrow: Word = ZERO
    ) -> tuple[list[Word], Word]:
        """The words of a - b - borrow, and a mask that is all ones if that is negative."""

    @abstractmethod
    def doubled(self, words: Sequence[Word]) -> list[Column]:
        """Columns that add up to twice the number. Its top word must have room for that."""

    def column(self, terms: Sequence[Term]) -> Word:
        word = self.add(terms)
        self.carry()
        return word

    def columns(self, columns: Sequence[Column]) -> list[Word]:
        return [self.column(terms) for terms in columns]


class ComparingSum(Sum):
    """The base instructions have no carry flag: a sum has overflowed if it is less than one of its terms.

    A product plus two words always fits in two words. So each product takes up two words of its column,
    and their carries go straight into its high word.
    """

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._words: list[Word] = []  # of the current column
        self._carried: list[Word] = []  # into the next one

    def add(self, terms: Sequence[Term]) -> Word:
        words, products = _sorted_out(terms)
        words += self._words
        for a, b in [pair for pair in products if _most(pair) <= self.program.ones]:
            products.remove((a, b))
            words.append(self.program.compute("mul", a, b, most=a.most * b.most))
        words = self._small_ones_joined(words)
        for a, b in products:
            low, high = self._multiply_add(a, b, words[:2])
            words[:2] = [low]
            self._carried.append(high)
        total, carries = words[0] if words else ZERO, ZERO
        for word in words[1:]:
            total, carries = self._add_counting(total, word, carries)
        self._carried.append(carries)
        self._words = [total]
        return total

    def carry(self) -> None:
        self._words, self._carried = self._carried, []

    def difference(
        self, a: Sequence[Word], b: Sequence[Word], borrow: Word = ZERO
    ) -> tuple[list[Word], Word]:
        compute, words = self.program.compute, []
        for word, subtrahend in zip(a, b, strict=True):
            borrows = ZERO
            for taken in self._small_ones_joined([subtrahend, borrow]):
                borrows = self._plus(borrows, compute("sltu", word, taken, most=1))
                word = compute("sub", word, taken)
            words.append(word)
            borrow = borrows
        return words, compute("sub", ZERO, borrow)

    def doubled(self, words: Sequence[Word]) -> list[Column]:
        compute, top_bit = self.program.compute, self.program.word_bits - 1
        columns: list[Column] = []
        for below, word in zip([ZERO, *words], words, strict=False):
            shifted = compute("slli", word, 1, most=self.program.ones - 1) if word.most else ZERO
            entering = compute("srli", below, top_bit, most=1) if below.most else ZERO
            columns.append([self._plus(shifted, entering)])
        return columns

    def _multiply_add(self, a: Word, b: Word, addends: Sequence[Word]) -> tuple[Word, Word]:
        """The low and the high word of a * b plus at most two addends."""
        most = sum(map(_most, [(a, b), *addends])) >> self.program.word_bits
        low, high, rest = self._product(a, b, addends, most)
        for word in rest:
            low, high = self._add_counting(low, word, high, most)
        return low, high

    def _product(self, a: Word, b: Word, addends: Sequence[Word], most: int) -> tuple[Word, Word, list[Word]]:
        """A product's two words, and the addends that are not yet in them."""
        return self.program.compute("mul", a, b), self.program.compute("mulhu", a, b, most=most), [*addends]

    def _add_counting(self, a: Word, b: Word, carries: Word, most: int | None = None) -> tuple[Word, Word]:
        """The low word of a + b, and `carries` plus its carry."""
        compute = self.program.compute
        total = compute("add", a, b)
        carry = compute("sltu", total, b, most=1)
        return total, compute("add", carries, carry, most=most or carries.most + 1) if carries.most else carry

    def _small_ones_joined(self, words: Sequence[Word]) -> list[Word]:
        """Adds up the words whose bounds rule out a carry."""
        words = sorted((word for word in words if word.most), key=_most)
        while len(words) > 1 and words[0].most + words[1].most <= self.program.ones:
            words = sorted([self._plus(*words[:2]), *words[2:]], key=_most)
        return words

    def _plus(self, a: Word, b: Word) -> Word:
        if ZERO in (a, b):
            return b if a == ZERO else a
        return self.program.compute("add", a, b, most=a.most + b.most)


class ThreeOperandSum(ComparingSum):
    """With the unit `madd`, a product takes up its first word for nothing, and a carry takes one step."""

    def _product(self, a: Word, b: Word, addends: Sequence[Word], most: int) -> tuple[Word, Word, list[Word]]:
        if not addends:
            return super()._product(a, b, addends, most)
        first, *rest = addends
        compute = self.program.compute
        return compute("maddlu", a, b, first), compute("maddhu", a, b, first, most=most), rest

    def _add_counting(self, a: Word, b: Word, carries: Word, most: int | None = None) -> tuple[Word, Word]:
        carries = self.program.compute("cacc", a, b, carries, most=most or carries.most + 1)
        return self.program.compute("add", a, b), carries


class AccumulatorSum(Sum):
    """With the unit `mac`, the column and its carries stay in the unit, and each product is one step."""

    adds_in_one_step = True

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._is_fresh = True
        self._most = 0

    def add(self, terms: Sequence[Term]) -> Word:
        words, products = _sorted_out(terms)
        self._most += sum(map(_most, terms))
        pairs = zip_longest(words[0::2], words[1::2], fillvalue=ZERO)
        steps = [*(("mac.mul", *pair) for pair in products), *(("mac.add", *pair) for pair in pairs)]
        for op, a, b in steps or [("mac.add", ZERO, ZERO)]:
            word = self._accumulate(op, a, b, self._most)
        return word

    def carry(self) -> None:
        is_fresh, _ = self._latest.immediates
        self._latest.immediates = (is_fresh, 1)
        self._most >>= self.program.word_bits

    def difference(
        self, a: Sequence[Word], b: Sequence[Word], borrow: Word = ZERO
    ) -> tuple[list[Word], Word]:
        if borrow.most:
            self._accumulate("mac.sub", ZERO, borrow)
        words = []
        for pair in zip(a, b, strict=True):
            words.append(self._accumulate("mac.sub", *pair))
            self.carry()
        return words, self._accumulate("mac.add", ZERO, ZERO)

    def doubled(self, words: Sequence[Word]) -> list[Column]:
        return [[word, word] for word in words]

    def _accumulate(self, op: str, a: Word, b: Word, most: int | None = None) -> Word:
        word = self.program.compute(op, a, b, int(self._is_fresh), 0, most=most)
        self._latest, self._is_fresh = self.program.last_step, False
        return word


SUMS: dict[str, type[Sum]] = {"base": ComparingSum, "madd": ThreeOperandSum, "mac": AccumulatorSum}


def _most(term: Term) -> int:
    return term.most if isinstance(term, Word) else term[0].most * term[1].most


def _sorted_out(terms: Sequence[Term]) -> tuple[list[Word], list[Product]]:
    """The words and the products. Zeros are left out, and a product with the constant 1 is a word."""
    words, products = [], []
    for term in filter(_most, terms):
        if isinstance(term, Word):
            words.append(term)
        elif term[1].is_constant and term[1].most == 1:
            words.append(term[0])
        else:
            products.append(term)
    return words, products
