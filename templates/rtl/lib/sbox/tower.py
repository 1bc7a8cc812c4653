"""The changes of basis that let one inverter serve the AES, inverse AES and SM4 S-boxes.

Each S-box is an inversion in a field of 256 elements between two affine maps. The inverter works in
GF(16)[y] / (y^2 + y + z), where GF(16) is GF(2)[z] / (z^4 + z^3 + z^2 + z + 1), so that z^5 = 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import xor

AES_MODULUS = 0x11B
SM4_MODULUS = 0x1F5
NIBBLE_MODULUS = 0x1F


def multiply(a: int, b: int, modulus: int) -> int:
    product = 0
    for bit in reversed(range(b.bit_length())):
        product = min(product << 1, product << 1 ^ modulus) ^ (a if b >> bit & 1 else 0)
    return product


def combine(basis: list[int], coordinates: int) -> int:
    return reduce(xor, (vector for i, vector in enumerate(basis) if coordinates >> i & 1), 0)


def circulant(taps: int, constant: int) -> Callable[[int], int]:
    """The affine map that adds `constant` to the left rotations of a byte named by `taps`."""
    return lambda byte: multiply(byte, taps, 0x101) ^ constant


NIBBLE_INVERSES = [0] + [
    next(b for b in range(16) if multiply(a, b, NIBBLE_MODULUS) == 1) for a in range(1, 16)
]

# The pairs of bits whose sums a product needs. Bit 4 of a nibble is zero.
PAIRS = ((2, 3), (0, 1), (3, 4), (1, 2), (0, 4), (1, 4), (2, 4), (0, 2), (0, 3), (1, 3))


def pair_sums(nibble: int) -> int:
    return sum(((nibble >> i ^ nibble >> j) & 1) << place for place, (i, j) in enumerate(PAIRS))


def operands(element: int) -> int:
    """The pair sums of both halves, which are the inverter's input."""
    return pair_sums(element >> 4) << 10 | pair_sums(element & 15)


@dataclass(frozen=True)
class SBox:
    """after(1 / before(x)) in the field of `modulus`, as seen from the inverter.

    Any `y` with z = y^2 + y of order five, and any `scale` but zero, give the same S-box. The inverter gets
    x / scale, so its answer is divided by `scale` again.
    """

    modulus: int
    before: Callable[[int], int]
    after: Callable[[int], int]
    y: int
    scale: int

    def times(self, a: int, b: int) -> int:
        return multiply(a, b, self.modulus)

    @cached_property
    def powers_of_z(self) -> list[int]:
        z = self.times(self.y, self.y) ^ self.y
        return [reduce(self.times, [z] * exponent, 1) for exponent in range(5)]

    @cached_property
    def coordinates(self) -> dict[int, int]:
        """For each scale * (high * y + low), the byte {high, low}."""
        factors = (self.scale, self.times(self.scale, self.y))
        basis = [self.times(factor, power) for factor in factors for power in self.powers_of_z[:4]]
        return {combine(basis, byte): byte for byte in range(256)}

    @cached_property
    def quotient_basis(self) -> list[int]:
        """1 / (high * y + low) is (high * (y + 1) + low) / norm."""
        unscale = next(x for x in range(256) if self.times(x, self.scale) == 1)
        factors = (unscale, self.times(unscale, self.y ^ 1))
        return [self.times(factor, power) for factor in factors for power in self.powers_of_z]

    def enter(self, byte: int) -> int:
        """From the S-box's input to the byte {high, low}."""
        return self.coordinates[self.before(byte)]

    def leave(self, quotients: int) -> int:
        """From the inverter's ten output bits to the S-box's."""
        return self.after(combine(self.quotient_basis, quotients))


IDENTITY = circulant(0x01, 0x00)

# Of the 2,040 choices of `y` and `scale`, each S-box has one for which xors.py needs the fewest gates.
SBOXES = {
    "aes": SBox(AES_MODULUS, IDENTITY, circulant(0x1F, 0x63), y=0xA3, scale=0x6E),
    "aes_inverse": SBox(AES_MODULUS, circulant(0x4A, 0x05), IDENTITY, y=0xA3, scale=0x25),
    "sm4": SBox(SM4_MODULUS, circulant(0xCB, 0xD3), circulant(0xCB, 0xD3), y=0xE2, scale=0x11),
}


def entries(names: list[str]) -> list[Callable[[int], int]]:
    return [SBOXES[name].enter for name in names]


def whole_entry(name: str) -> Callable[[int], int]:
    return lambda byte: operands(SBOXES[name].enter(byte))


def entry_with_shares(name: str) -> Callable[[int], int]:
    """Above the pair sums, a byte for each bit of 1 / norm: what that bit adds to the S-box's output."""
    sbox, entry = SBOXES[name], whole_entry(name)

    def share(sums: int, factor: int) -> int:
        high, low = ((sums >> half) & pair_sums(factor) for half in (10, 0))
        return sbox.leave(((high ^ high >> 5) & 31) << 5 | (low ^ low >> 5) & 31) ^ sbox.leave(0)

    return lambda byte: entry(byte) | sum(share(entry(byte), 1 << bit) << 20 + 8 * bit for bit in range(4))


def exits(names: list[str]) -> list[Callable[[int], int]]:
    return [SBOXES[name].leave for name in names]
