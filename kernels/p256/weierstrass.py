"""The curve P-256 (SP 800-186, section 3.2.1.3): y^2 = x^3 - 3 x + B modulo P, with N points."""

from collections.abc import Iterable

from .multiples import Curve, Point

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
N = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
B = 0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B


class P256(Curve):
    base = (
        0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
        0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
    )

    def add(self, a: Point, b: Point) -> Point:
        """The sum must not be the point at infinity."""
        (x1, y1), (x2, y2) = a, b
        rise, run = (3 * x1 * x1 - 3, 2 * y1) if a == b else (y2 - y1, x2 - x1)
        slope = rise * pow(run, -1, P)
        x3 = (slope * slope - x1 - x2) % P
        return x3, (slope * (x1 - x3) - y1) % P


CURVE = P256()


def coordinates(points: Iterable[Point]) -> list[int]:
    return [coordinate for point in points for coordinate in point]
