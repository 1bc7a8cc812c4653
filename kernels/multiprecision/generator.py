"""What templates ask for: the routines that a choice of knob values generates, and a field's constants."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .arithmetic import Folded, Integers, Montgomery, Residues
from .spelling import Assembly, c_statements
from .steps import Program, split
from .sums import SUMS

FIELD_BITS = 256
LARGEST_FOLD = 2**10  # of c in 2^255 - c
LONGEST_RUN = 5  # `power` keeps the powers whose exponents are runs of 1, 2, 4, ... 2^5 ones


@dataclass(frozen=True)
class Routine:
    """A function whose arguments are arrays of words."""

    name: str
    does: str
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    word_bits: int
    describe: Callable[[Program], None]

    @property
    def arguments(self) -> tuple[str, ...]:
        return (*self.outputs, *self.inputs)

    @property
    def c_parameters(self) -> str:
        return ", ".join(f"{'const ' if name in self.inputs else ''}word *{name}" for name in self.arguments)

    def c_statements(self) -> list[str]:
        return list(c_statements(self._program().finished()))

    def assembly(self) -> Assembly:
        program = self._program()
        return Assembly(program.finished(), [*map(program.pointer, self.arguments)], self.word_bits)

    def _program(self) -> Program:
        program = Program(self.word_bits)
        self.describe(program)
        return program


def multiply_add(name: str, a_words: int, b_words: int, radix: int, ise: str) -> Routine:
    """The step of every looped multiplication. `low` is as long as a, and `high` as b."""

    def describe(program: Program) -> None:
        a, low = program.load("a", a_words), program.load("low", a_words)
        b, high = program.load("b", b_words), program.load("high", b_words)
        words = Integers(program, SUMS[ise]).product(a, b, low, high)
        program.store("low", words[:a_words])
        program.store("high", words[a_words:])

    does = f"(high, low) = a * b + low + high, for {a_words} words of a and {b_words} of b"
    return Routine(name, does, ("low", "high"), ("a", "b"), radix, describe)


@dataclass(frozen=True)
class Field:
    """Arithmetic modulo a prime of up to 256 bits. field.c.j2 has loops for the routines not generated."""

    name: str
    modulus: int
    radix: int
    ise: str = "base"
    unroll: str = "none"
    square: str = "multiply"
    reduction: str = "looped"  # with unroll=rows
    scale: int = 0  # the factor of `scale_add`, in a folded field that needs one

    @property
    def length(self) -> int:
        return FIELD_BITS // self.radix

    @property
    def fold(self) -> int:
        """The c of a modulus 2^255 - c that can be folded. Otherwise 0, and the field is Montgomery's."""
        c = 2 ** (FIELD_BITS - 1) - self.modulus
        return c if 0 < c < LARGEST_FOLD else 0

    @property
    def unit(self) -> int:
        """The number that stands for 1."""
        return 1 if self.fold else 2**FIELD_BITS % self.modulus

    @property
    def negated_inverse(self) -> int:
        return -pow(self.modulus, -1, 2**self.radix) % 2**self.radix

    def words(self, number: int) -> list[int]:
        return split(number, self.radix, self.length)

    def elements(self, values: Iterable[int]) -> list[int]:
        """The words of these values, one after the other, in the form in which the field computes."""
        return [word for value in values for word in self.words(value * self.unit % self.modulus)]

    @property
    def generated(self) -> list[str]:
        if self.unroll == "none":
            return []
        operations = ["add", "subtract", *(["scale_add"] if self.scale else [])]
        if self.unroll == "rows":
            return [*operations, "row", *(["reduce"] if self.reduction == "unrolled" else [])]
        return [*operations, "multiply", *(["square"] if self.square == "own" else [])]

    @property
    def routines(self) -> list[Routine]:
        return [self._routine(operation) for operation in self.generated]

    def _routine(self, operation: str) -> Routine:
        name = f"{self.name}_{operation}"
        if operation == "row":
            return multiply_add(name, self.length, 1, self.radix, self.ise)
        over_r = "" if self.fold else " / R"
        does, inputs, compute = {
            "add": ("a + b", "ab", lambda field, a, b: field.add(a, b)),
            "subtract": ("a - b", "ab", lambda field, a, b: field.subtract(a, b)),
            "scale_add": (f"{self.scale} a + b", "ab", lambda field, a, b: field.scale_add(a, self.scale, b)),
            "multiply": (f"a * b{over_r}", "ab", lambda field, a, b: field.reduce(field.product(a, b))),
            "square": (f"a * a{over_r}", "a", lambda field, a: field.reduce(field.square(a))),
            "reduce": (f"a{over_r}, for an a of double length,", "a", lambda field, a: field.reduce(a)),
        }[operation]
        length = 2 * self.length if operation == "reduce" else self.length

        def describe(program: Program) -> None:
            numbers = [program.load(pointer, length) for pointer in inputs]
            program.store("out", compute(self._residues(program), *numbers))

        does = f"out = {does} modulo {self.modulus:#x}"
        return Routine(name, does, ("out",), tuple(inputs), self.radix, describe)

    def _residues(self, program: Program) -> Residues:
        return (Folded if self.fold else Montgomery)(program, SUMS[self.ise], self.modulus, self.length)


def power_chain(exponent: int) -> list[tuple[int, int]]:
    """The steps of `power`: how often to square, and which power to multiply by then.

    The exponent must be odd, and start with the longest run of ones, which is where the chain starts.
    """
    bits, longest = f"{exponent:b}", "1" * 2**LONGEST_RUN
    if not (bits.startswith(longest) and bits.endswith("1")):
        raise ValueError(f"the exponent {exponent:#x} must be odd, and start with {len(longest)} ones")
    runs = "|".join("1" * 2**size for size in range(LONGEST_RUN, -1, -1))
    pieces = re.finditer(f"0*({runs})", bits.removeprefix(longest))
    return [(len(piece[0]), len(piece[1]).bit_length() - 1) for piece in pieces]
