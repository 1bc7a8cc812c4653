"""Multiplication by constants modulo 3329.

If 0 <= ab < 2^32 and t = ab / q mod 2^32, then tq = ab + 2^32 k. So k, the high word of tq, is -ab / 2^32
mod q. That is Montgomery's reduction, with nothing left to add. Plantard (IEEE TETC, 2021) stores b / q,
which leaves two multiplications.
"""

from .passes import Arithmetic
from .rings import N, Ring

RING = Ring(q=3329, root=17, layers=7)
Q = RING.q
Q_INVERSE = pow(Q, -1, 2**32)
UNDO_REDUCTION = -(2**32) % Q
# Above any sum in the inverse transform, so that a difference plus this is never negative.
DIFFERENCE_BIAS = Q << RING.layers


def montgomery(factor: int) -> int:
    return factor * UNDO_REDUCTION % Q


def plantard(factor: int) -> int:
    return montgomery(factor) * Q_INVERSE % 2**32


def lanes(low: int, high: int) -> int:
    return low | high << 16


def reciprocal(shift: int) -> int:
    """2**shift / q, rounded up."""
    return -(-(2**shift) // Q)


def gammas(ise: str) -> list[int]:
    """For coefficients 4i and 4i + 1, the value of X^2. For the next two it is the negative of that."""
    roots = RING.zetas[N // 4 :]
    return [montgomery(root) if ise == "base" else lanes(1, root) for root in roots]


def arithmetic(ise: str, reduction: str) -> Arithmetic:
    if ise != "base":
        return Arithmetic(RING, lambda z: (lanes(z, z),), {}, elements=N // 2, exchanges=ise == "butterfly")
    constants, factor = {"q": Q, "bias": DIFFERENCE_BIAS}, pow(UNDO_REDUCTION, -1, Q)
    if reduction == "plantard":
        return Arithmetic(RING, lambda z: (plantard(z),), constants, factor, element_bytes=2)
    constants["q_inverse"] = Q_INVERSE
    return Arithmetic(RING, lambda z: (montgomery(z),), constants, factor, element_bytes=2, word_bytes=2)
