"""Keccak-f[1600] from its definitions in FIPS 202, and its forms for 32-bit processors.

Lane (x, y) has the index x + 5y.
"""

from itertools import product
from typing import NamedTuple

ROUNDS = 24

# The lane-complementing transform of Bertoni et al., "Keccak implementation overview", section 2.2.
COMPLEMENTED = frozenset({1, 2, 8, 12, 17, 20})
COMPLEMENTED_MASK = sum(1 << lane for lane in COMPLEMENTED)

# No round constant has this bit in either half, plain or interleaved.
SPARE_BIT = 2


class Origin(NamedTuple):
    """The lane that pi brings to some place, and how far rho rotates it to the left."""

    lane: int
    rotation: int

    @property
    def column(self) -> int:
        return self.lane % 5

    def half(self, odd: int) -> tuple[int, int]:
        return interleaved_rotation(self.rotation, odd)


class ChiTerm(NamedTuple):
    """Output x of a row is b[x] ^ (b[x+1] `gate` b[x+2])."""

    x: int
    gate: str


class ChiPlan(NamedTuple):
    """Chi on a row with complemented lanes: some outputs, one NOT in place, then the other outputs."""

    before: list[ChiTerm]
    negate: int
    after: list[ChiTerm]


def origins(y: int) -> list[Origin]:
    lanes = [(x + 3 * y) % 5 + 5 * x for x in range(5)]
    return [Origin(lane, _rho_offsets()[lane]) for lane in lanes]


def interleaved_rotation(amount: int, odd: int) -> tuple[int, int]:
    """For the even (0) or odd (1) bits of a lane rotated left: the half they come from, and its rotation."""
    return (odd - amount) % 2, (amount + 1 - odd) // 2


def round_constants(interleaved: bool) -> list[int]:
    constants = []
    lfsr = 1
    for _ in range(ROUNDS):
        constant = 0
        for j in range(7):
            bit = 2**j - 1
            constant |= (lfsr & 1) << (bit // 2 + bit % 2 * 32 if interleaved else bit)
            lfsr = lfsr << 1 ^ (0x171 if lfsr & 0x80 else 0)
        constants.append(constant)
    return constants


def packed_round_constants(interleaved: bool) -> list[int]:
    """One half of a constant has a single bit that varies. It moves to the other half's spare bit."""
    if interleaved:
        return [constant >> 32 | (constant & 1) << SPARE_BIT for constant in round_constants(True)]
    return [constant % 2**32 | constant >> 63 << SPARE_BIT for constant in round_constants(False)]


def complemented_chi(y: int) -> ChiPlan:
    """Gates for row y that lead from a state with the COMPLEMENTED lanes to another such state."""
    parity = [sum(lane % 5 == x for lane in COMPLEMENTED) % 2 == 1 for x in range(5)]
    inputs = [
        (o.lane in COMPLEMENTED) ^ parity[o.column - 1] ^ parity[(o.column + 1) % 5] for o in origins(y)
    ]
    outputs = [x + 5 * y in COMPLEMENTED for x in range(5)]
    for negate in range(5):
        before = _chi_terms(inputs, outputs)
        after = _chi_terms([flag ^ (x == negate) for x, flag in enumerate(inputs)], outputs)
        if len(before | after) == 5:
            return ChiPlan(list(before.values()), negate, [after[x] for x in after if x not in before])
    raise ValueError(f"row {y} needs more than one NOT")


def _chi_terms(inputs: list[bool], outputs: list[bool]) -> dict[int, ChiTerm]:
    """The outputs that need no NOT, given which lanes are complemented."""
    terms = {}
    for x, gate in product(range(5), ("and", "or")):
        # By De Morgan, b | ~c is the complement of ~b & c.
        inverts = gate == "or"
        needed = (outputs[x] ^ inverts, not inverts, inverts)
        if tuple(inputs[(x + i) % 5] for i in range(3)) == needed:
            terms[x] = ChiTerm(x, gate)
    return terms


def _rho_offsets() -> dict[int, int]:
    offsets = {0: 0}
    x, y = 1, 0
    for t in range(24):
        offsets[x + 5 * y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets
