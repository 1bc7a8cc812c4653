"""The curve of Ed25519 (RFC 8032, section 5.1): y^2 - x^2 = 1 + D x^2 y^2 modulo P. Its base has order L."""

from collections.abc import Iterable

from .multiples import Curve, Point

P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
ROOT_OF_MINUS_ONE = pow(2, (P - 1) // 4, P)


class Edwards25519(Curve):
    base = (0x216936D3CD6E53FEC0A4E231FDD6DC5C692CC7609525A7B2C9562D608F25D51A, 4 * pow(5, -1, P) % P)

    def add(self, a: Point, b: Point) -> Point:
        (x1, y1), (x2, y2) = a, b
        mixed = D * x1 * x2 * y1 * y2
        x3 = (x1 * y2 + x2 * y1) * pow(1 + mixed, -1, P)
        y3 = (y1 * y2 + x1 * x2) * pow(1 - mixed, -1, P)
        return x3 % P, y3 % P


CURVE = Edwards25519()


def addends(points: Iterable[Point]) -> list[int]:
    """The three values of each point that an addition needs."""
    return [value for x, y in points for value in (y + x, y - x, 2 * D * x * y)]
