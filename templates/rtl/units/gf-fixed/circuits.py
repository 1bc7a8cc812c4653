"""The fields of gf-fixed, the linear maps inside their circuits, and which circuits a rendering needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from . import tower

MODULI = (0x11B, 0x11D, 0x1009, 0x13, 0x1100B)  # by `idx`
SUBFIELDS = {0x1100B: 0x11D, 0x11D: 0x13, 0x11B: 0x13, 0x1009: 0x43, 0x43: 0xB}


@dataclass(frozen=True)
class Field:
    """An element is high * t + low, where high, low and t^2 + t lie in the subfield of half the degree."""

    modulus: int

    @property
    def name(self) -> str:
        return f"{self.modulus:x}"

    @property
    def degree(self) -> int:
        return self.modulus.bit_length() - 1

    @property
    def subfield(self) -> "Field | None":
        return Field(SUBFIELDS[self.modulus]) if self.modulus in SUBFIELDS else None

    def times(self, a: int, b: int) -> int:
        return tower.multiply(a, b, self.modulus)

    def reduced(self, product: int) -> int:
        return self.times(1, product)

    def square(self, x: int) -> int:
        return self.times(x, x)

    def power(self, x: int, exponent: int) -> int:
        result = 1
        for digit in f"{exponent:b}":
            result = self.times(self.square(result), x if digit == "1" else 1)
        return result

    def inverse(self, x: int) -> int:
        return self.power(x, 2**self.degree - 2)

    def from_halves(self, halves: int) -> int:
        return tower.combine(self._basis, halves)

    @cached_property
    def to_halves(self) -> Callable[[int], int]:
        return _inverted(self._basis)

    def norm_term(self, high: int) -> int:
        """(t^2 + t) * high^2, in the subfield."""
        return self.to_halves(self.times(self.square(self._t) ^ self._t, self.square(self.from_halves(high))))

    def _conjugate(self, x: int) -> int:
        return self.power(x, 2 ** (self.degree // 2))

    @cached_property
    def _t(self) -> int:
        """An element whose conjugate is t + 1."""
        return self.times(2, self.inverse(2 ^ self._conjugate(2)))

    @cached_property
    def _basis(self) -> list[int]:
        norms = (self.times(x, self._conjugate(x)) for x in count(2))  # these run through the subfield
        powers = ([self.power(norm, k) for k in range(self.degree // 2 + 1)] for norm in norms)
        *low, _ = next(each for each in powers if tower.combine(each, SUBFIELDS[self.modulus]) == 0)
        return low + [self.times(self._t, element) for element in low]


def _inverted(columns: list[int]) -> Callable[[int], int]:
    """The inverse of a linear map, by Gauss-Jordan elimination."""
    size = len(columns)
    rows = [column | 1 << size + i for i, column in enumerate(columns)]
    for bit in range(size):
        pivot = rows.pop(next(i for i in range(bit, size) if rows[i] >> bit & 1))
        rows = [row ^ pivot if row >> bit & 1 else row for row in rows]
        rows.insert(bit, pivot)
    return lambda x: tower.combine([row >> size for row in rows], x)


class Circuit(NamedTuple):
    operation: str
    field: Field


def selections(instructions: Sequence[str], fields: str) -> dict[Circuit, str]:
    """Each circuit that the instructions reach, and the Verilog condition that selects it."""
    listed = [int(modulus, 16) for modulus in fields.split("+")]
    chosen = {}
    for name in instructions:
        operation, _, modulus = name.partition(".")
        if modulus:
            chosen[Circuit(operation, Field(int(modulus, 16)))] = f"op_{operation}_{modulus}"
        else:
            chosen |= {Circuit(name, Field(m)): f"op_{name} && idx == {MODULI.index(m)}" for m in listed}
    return chosen


def with_parts(circuits: Sequence[Circuit]) -> list[Circuit]:
    """The circuits, after those that they are built from."""
    needed = []
    for circuit in circuits:
        if circuit.operation == "ffinv" and (subfield := circuit.field.subfield):
            needed += with_parts([Circuit("ffmul", subfield), Circuit("ffinv", subfield)])
        needed.append(circuit)
    return list(dict.fromkeys(needed))
