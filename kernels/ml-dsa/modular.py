"""Multiplication by constants modulo 8380417, on signed words."""

from .passes import Arithmetic
from .rings import Ring

RING = Ring(q=8380417, root=1753, layers=8)
Q = RING.q
Q_INVERSE = pow(Q, -1, 2**32)


def barrett(factor: int) -> tuple[int, int]:
    """The factor, and 2^32 factor / q, whose high product with x is nearly the quotient of factor x by q."""
    centred = RING.centred(factor)
    return centred, ((centred << 32) + Q // 2) // Q


def montgomery(factor: int) -> tuple[int]:
    return (RING.centred(factor << 32),)


def arithmetic(ise: str, reduction: str) -> Arithmetic:
    if ise != "base":
        return Arithmetic(RING, lambda z: (z,), {}, exchanges=ise == "butterfly")
    product_factor = pow(2, -32, Q)  # two variables are always multiplied in Montgomery's way
    if reduction == "barrett":
        return Arithmetic(RING, barrett, {"q": Q}, product_factor)
    return Arithmetic(RING, montgomery, {"q": Q, "q_inverse": Q_INVERSE}, product_factor)
