"""The multiples of a base point that are stored in a table, for any group."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

Point = tuple[int, int]

SCALAR_BITS = 256
MOST_TEETH = (
    4  # each entry of a comb is read for every addition, so a second comb is cheaper than a fifth tooth
)


@dataclass(frozen=True)
class Comb:
    """Lim and Lee's method. A comb's teeth pick bits that lie `spacing` apart, and those select an entry."""

    teeth: int
    combs: int

    @property
    def entries(self) -> int:
        """Of each comb. The entry for no bits at all is not stored."""
        return 2**self.teeth - 1

    @property
    def spacing(self) -> int:
        return -(-SCALAR_BITS // (self.teeth * self.combs))


def comb_within(points: int) -> Comb:
    """The fastest combs that store at most so many points."""
    teeth = min(MOST_TEETH, (points + 1).bit_length() - 1)
    return Comb(teeth, points // (2**teeth - 1))


class Curve(ABC):
    """Affine arithmetic on Python's integers, for tables and samples. It is unfit for secrets."""

    base: Point

    @abstractmethod
    def add(self, a: Point, b: Point) -> Point: ...

    def times(self, scalar: int, point: Point) -> Point:
        """The scalar must lie between 1 and the point's order, exclusive."""
        product = point
        for bit in f"{scalar:b}"[1:]:
            product = self.add(product, product)
            if bit == "1":
                product = self.add(product, point)
        return product

    def odd_multiples(self, count: int) -> list[Point]:
        twice = self.add(self.base, self.base)
        return list(accumulate([self.base, *[twice] * (count - 1)], self.add))

    def comb_table(self, comb: Comb) -> list[Point]:
        return _comb_table(self, comb)


@cache
def _comb_table(curve: Curve, comb: Comb) -> list[Point]:
    table, tooth = [], curve.base
    for _ in range(comb.combs):
        entries: list[Point] = []
        for _ in range(comb.teeth):
            entries += [tooth, *[curve.add(entry, tooth) for entry in entries]]
            tooth = curve.times(2**comb.spacing, tooth)
        table += entries
    return table
