"""Polynomials modulo X^256 + 1 and a prime, and their number-theoretic transform, on Python's integers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

N = 256
Polynomial = list[int]


@dataclass(frozen=True)
class Ring:
    q: int
    root: int  # of unity, of order 2 ** (layers + 1)
    layers: int

    @cached_property
    def zetas(self) -> list[int]:
        """The twiddle factors. Block j of layer i takes entry 2**i + j."""
        exponents = (int(f"{index:0{self.layers}b}"[::-1], 2) for index in range(1 << self.layers))
        return [pow(self.root, exponent, self.q) for exponent in exponents]

    def centred(self, value: int) -> int:
        return (value + self.q // 2) % self.q - self.q // 2

    def sum(self, terms: Iterable[Sequence[int]]) -> Polynomial:
        return [sum(column) % self.q for column in zip(*terms, strict=True)]

    def ntt(self, polynomial: Sequence[int]) -> Polynomial:
        f = list(polynomial)
        for layer in range(self.layers):
            distance = N >> layer + 1
            for block, zeta in enumerate(self._layer(layer)):
                for i in range(2 * distance * block, 2 * distance * block + distance):
                    product = zeta * f[i + distance] % self.q
                    f[i], f[i + distance] = f[i] + product, f[i] - product
        return [value % self.q for value in f]

    def inverse_ntt(self, transformed: Sequence[int]) -> Polynomial:
        f = list(transformed)
        for layer in reversed(range(self.layers)):
            distance = N >> layer + 1
            for block, zeta in enumerate(reversed(self._layer(layer))):
                for i in range(2 * distance * block, 2 * distance * block + distance):
                    f[i], f[i + distance] = f[i] + f[i + distance], (f[i + distance] - f[i]) * zeta % self.q
        scale = pow(2, -self.layers, self.q)
        return [value * scale % self.q for value in f]

    def _layer(self, layer: int) -> list[int]:
        return self.zetas[1 << layer : 2 << layer]


def pack(values: Sequence[int], width: int) -> bytes:
    """Fields of `width` bits, the lowest bit first."""
    number = sum(value << width * index for index, value in enumerate(values))
    return number.to_bytes(len(values) * width // 8, "little")


def unpack(data: bytes, width: int) -> list[int]:
    number = int.from_bytes(data, "little")
    return [number >> start & (1 << width) - 1 for start in range(0, 8 * len(data), width)]
