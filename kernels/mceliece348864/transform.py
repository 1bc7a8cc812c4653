"""Constants of the additive FFT.

The rows of one lane differ by the elements of a subspace. At level k, the subspace polynomial s_k has as its
roots the first 2^k rows of lane 0. Polynomial j of the transform's basis is the product of s_k / s_k(row 2^k)
over the bits k of j.
"""

from collections.abc import Sequence
from functools import cache, reduce

from .goppa import FIELD, element_at

LEVELS = 7
ROWS = 2**LEVELS
LANES = 32


@cache
def _subspace_polynomial(level: int) -> list[int]:
    return FIELD.with_roots([element_at(LANES * row) for row in range(2**level)])


def _value(level: int, row: int, lane: int = 0) -> int:
    return FIELD.evaluate(_subspace_polynomial(level), element_at(LANES * row + lane))


def subspace_terms() -> list[int]:
    """Level by level, the coefficients of x, x^2, x^4 and so on below the leading term. No others exist."""
    return [_subspace_polynomial(level)[-1 - 2**i] for level in range(LEVELS) for i in range(level)]


def basis_scales() -> list[int]:
    steps = [_value(level, 2**level) for level in range(LEVELS)]
    return [reduce(FIELD.times, (s for k, s in enumerate(steps) if j >> k & 1), 1) for j in range(ROWS)]


@cache
def twiddles() -> list[int]:
    """A vector for each block of butterflies, from the top level down."""
    return [
        FIELD.times(_value(level, row, lane), FIELD.inverses[_value(level, 2**level)])
        for level in reversed(range(LEVELS))
        for row in range(0, ROWS, 2 << level)
        for lane in range(LANES)
    ]


def sliced(elements: Sequence[int]) -> list[int]:
    return [
        sum((elements[start + lane] >> bit & 1) << lane for lane in range(LANES))
        for start in range(0, len(elements), LANES)
        for bit in range(FIELD.degree)
    ]
