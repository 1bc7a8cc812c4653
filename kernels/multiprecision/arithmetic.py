"""Multi-precision arithmetic, described once for every modulus, word size and instruction set.

A number is a list of words, lowest first. No routine branches, so all take constant time.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from .steps import ZERO, Program, Word
from .sums import Column, Sum

Number = Sequence[Word]


class Integers:
    def __init__(self, program: Program, sum_type: type[Sum]) -> None:
        self.program, self._sum_type = program, sum_type

    def new_sum(self, remark: str) -> Sum:
        self.program.remark = remark
        return self._sum_type(self.program)

    def product(self, a: Number, b: Number, *addends: Number) -> list[Word]:
        """a * b plus the addends, which must fit in as many words as a and b have together."""
        columns: list[Column] = [[] for _ in range(len(a) + len(b))]
        for i, left in enumerate(a):
            for j, right in enumerate(b):
                columns[i + j].append((left, right))
        for addend in addends:
            for column, word in zip(columns, addend, strict=False):
                column.append(word)
        return self.new_sum("The product").columns(columns)

    def square(self, a: Number) -> list[Word]:
        """Each product of two different words occurs twice, and is computed once."""
        mixed: list[Column] = [[] for _ in range(2 * len(a) - 1)]
        for i, left in enumerate(a):
            for j in range(i + 1, len(a)):
                mixed[i + j].append((left, a[j]))
        half = self.new_sum("The products of different words").columns(mixed[1:])
        total = self.new_sum("Twice those, and the squares of the words")
        columns = total.doubled([ZERO, *half, ZERO])
        for i, word in enumerate(a):
            columns[2 * i].append((word, word))
        return total.columns(columns)


class Residues(Integers, ABC):
    """Arithmetic modulo an odd number of `length` words."""

    def __init__(self, program: Program, sum_type: type[Sum], modulus: int, length: int) -> None:
        super().__init__(program, sum_type)
        self.modulus, self.length = modulus, length

    @abstractmethod
    def add(self, a: Number, b: Number) -> list[Word]: ...

    @abstractmethod
    def subtract(self, a: Number, b: Number) -> list[Word]: ...

    @abstractmethod
    def reduce(self, wide: Number) -> list[Word]:
        """Brings a product back to `length` words."""


class Folded(Residues):
    """For a modulus 2^k - c with a small c, where bit k is the top bit of the top word.

    Whatever lies at or above bit k is worth c times as much at bit 0. Any number of `length` words stands
    for its residue. The top column is folded first, so that one pass over the others finishes the job.
    """

    @property
    def c(self) -> int:
        return 2 ** self.modulus.bit_length() - self.modulus

    def add(self, a: Number, b: Number) -> list[Word]:
        return self._folded([[*pair] for pair in zip(a, b, strict=True)])

    def scale_add(self, a: Number, factor: int, b: Number) -> list[Word]:
        """a * factor + b, for a small factor."""
        constant = self.program.constant(factor)
        return self._folded([[(word, constant), addend] for word, addend in zip(a, b, strict=True)])

    def reduce(self, wide: Number) -> list[Word]:
        return self.scale_add(wide[self.length :], 2 * self.c, wide[: self.length])

    def subtract(self, a: Number, b: Number) -> list[Word]:
        """Sets bit k, so that no borrow gets past it, and takes c off for each 2^k that this has added."""
        program, top_bit = self.program, self.program.word_bits - 1
        (top,), negative = self.new_sum("Fold the top word").difference(a[-1:], b[-1:])
        excess = self._excess(top, negative)  # from -2 to 1
        added = program.compute("sub", program.constant(1), excess, most=3)
        borrow = program.compute("mul", added, program.constant(self.c), most=3 * self.c)
        top = program.compute("or", top, program.constant(1 << top_bit))
        return self.new_sum("The difference").difference([*a[:-1], top], [*b[:-1], ZERO], borrow)[0]

    def _folded(self, columns: Sequence[Column]) -> list[Word]:
        program, below_k = self.program, self.program.ones >> 1
        top, above = self.new_sum("Fold the top column").columns([columns[-1], []])
        folded = (self._excess(top, above), program.constant(self.c))
        top = program.compute("and", top, program.constant(below_k), most=below_k)
        total = self.new_sum("The other columns")
        *words, overflow = total.columns([[*columns[0], folded], *columns[1:-1], [top], []])
        if overflow.most:
            raise ValueError(f"a carry may run out of the top word; {self.modulus:#x} cannot be folded so")
        return words

    def _excess(self, top: Word, above: Word) -> Word:
        """The bits from k up."""
        compute = self.program.compute
        bit_k = compute("srli", top, self.program.word_bits - 1)
        return compute("or", compute("slli", above, 1), bit_k, most=2 * above.most + 1)


class Montgomery(Residues):
    """For any odd modulus. `reduce` divides by R, which is 2 to the bits of a number (Montgomery, 1985).

    Residues stay below the modulus. Its words that are 0 or 1 cost no multiplication, so a modulus such as
    that of P-256 gets its special reduction from the general rule.
    """

    def add(self, a: Number, b: Number) -> list[Word]:
        columns: list[Column] = [[*pair] for pair in zip(a, b, strict=True)]
        return self._below_modulus(self.new_sum("The sum").columns([*columns, []]))

    def subtract(self, a: Number, b: Number) -> list[Word]:
        return self._plus_modulus_if(*self.new_sum("The difference").difference(a, b))

    def reduce(self, wide: Number) -> list[Word]:
        """Adds the multiple of the modulus that clears the low half. It needs wide < R * modulus."""
        program, base = self.program, self.program.ones + 1
        inverse = -pow(self.modulus, -1, base) % base
        # If the modulus ends in a word of ones, each factor is the word that it clears. To drop that word and
        # add factor * (modulus + 1) is then the same as to add factor * modulus.
        multiplied = program.constants(self.modulus + 1 if inverse == 1 else self.modulus, self.length)
        total = self.new_sum("Montgomery's reduction")
        columns: list[Column] = [[word] for word in (*wide, ZERO)]
        for i in range(self.length):
            factor = total.add(columns[i])
            if inverse != 1:
                factor = program.compute("mul", factor, program.constant(inverse))
                total.add([(factor, multiplied[0])])
            total.carry()
            for j in range(1, self.length):
                columns[i + j].append((factor, multiplied[j]))
        return self._below_modulus(total.columns(columns[self.length :]))

    def _below_modulus(self, a: Number) -> list[Word]:
        """`a` has one word more than the modulus, and is less than twice as large."""
        total, compute = self.new_sum("Take off the modulus"), self.program.compute
        (*less, _), negative = total.difference(a, self.program.constants(self.modulus, len(a)))
        if total.adds_in_one_step:
            return self._plus_modulus_if(less, negative)
        self.program.remark = "Undo that if the result is negative"
        changes = (compute("and", compute("xor", *pair), negative) for pair in zip(less, a, strict=False))
        return [compute("xor", word, change) for word, change in zip(less, changes, strict=True)]

    def _plus_modulus_if(self, a: Number, mask: Word) -> list[Word]:
        total = self.new_sum("Add the modulus if the result is negative")
        modulus = self.program.constants(self.modulus, self.length)
        return [total.column([word, self._masked(part, mask)]) for word, part in zip(a, modulus, strict=True)]

    def _masked(self, constant: Word, mask: Word) -> Word:
        if constant.most in (0, self.program.ones):
            return mask if constant.most else ZERO
        return self.program.compute("and", constant, mask, most=constant.most)
