"""Binary fields, for tables and constants. Elements and moduli are integers with a bit per coefficient."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import count


class Field:
    def __init__(self, modulus: int) -> None:
        self.modulus = modulus
        self.degree = modulus.bit_length() - 1
        self.order = 2**self.degree - 1  # of the multiplicative group
        self.taps = [bit for bit in range(self.degree) if modulus >> bit & 1]
        self.element_bytes = -(-self.degree // 8)

    @cached_property
    def powers(self) -> list[int]:
        """Those of the smallest generator."""
        return next(cycle for cycle in map(self._cycle, count(2)) if len(cycle) == self.order)

    @cached_property
    def logs(self) -> list[int]:
        """Zero's is so large that any sum with it reaches the zeros of `antilogs`."""
        exponents = {power: exponent for exponent, power in enumerate(self.powers)}
        return [exponents.get(x, 2 * self.order) for x in range(self.order + 1)]

    @cached_property
    def antilogs(self) -> list[int]:
        return 2 * self.powers + [0] * (2 * self.order + 1)

    @cached_property
    def inverses(self) -> list[int]:
        """With 0 for 0."""
        return [0] + [self.powers[-log] for log in self.logs[1:]]

    @property
    def folds(self) -> int:
        """How often the top of a product must be folded down before none is left."""
        return -(-(self.degree - 1) // (self.degree - self.taps[-1]))

    def times(self, a: int, b: int) -> int:
        return self.antilogs[self.logs[a] + self.logs[b]]

    def power(self, x: int, exponent: int) -> int:
        """For a positive exponent, or any x but 0."""
        return self.powers[self.logs[x] * exponent % self.order] if x else 0

    def evaluate(self, polynomial: Sequence[int], x: int) -> int:
        """Polynomials over the field list their highest coefficient first."""
        value = 0
        for coefficient in polynomial:
            value = self.times(value, x) ^ coefficient
        return value

    def with_roots(self, roots: Sequence[int]) -> list[int]:
        """The monic polynomial that has these roots."""
        polynomial = [1]
        for root in roots:
            polynomial = [
                a ^ self.times(b, root) for a, b in zip([*polynomial, 0], [0, *polynomial], strict=True)
            ]
        return polynomial

    def factors(self, elements: Sequence[int], method: str) -> list[int]:
        """The elements as `gf_scale` of field.c.j2 takes them."""
        return [self.logs[x] for x in elements] if method == "log" else list(elements)

    def _cycle(self, base: int) -> list[int]:
        powers = [1]
        while (following := self._long_product(powers[-1], base)) != 1:
            powers.append(following)
        return powers

    def _long_product(self, a: int, b: int) -> int:
        product = 0
        for digit in f"{b:b}":
            product = min(product << 1, product << 1 ^ self.modulus) ^ (a if digit == "1" else 0)
        return product


@cache
def field(modulus: int) -> Field:
    return Field(modulus)


def chain(degree: int) -> list[tuple[int, bool]]:
    """Itoh and Tsujii's steps from x to x^(2^(degree - 1) - 1).

    Each takes x^(2^k - 1) to x^(2^2k - 1). It is given as k, and whether one more 1 joins the exponent.
    """
    digits = f"{degree - 1:b}"
    return [(int(digits[:place], 2), digits[place] == "1") for place in range(1, len(digits))]
