"""The constants of SM3 (GB/T 32905-2016, section 4)."""

INITIAL_VALUE = [
    0x7380166F,
    0x4914B2B9,
    0x172442D7,
    0xDA8A0600,
    0xA96F30BC,
    0x163138AA,
    0xE38DEE4D,
    0xB0FB0E4E,
]

# P0 and P1 are the xor of a word and of two left rotations of it.
PERMUTATIONS = {"p0": (9, 17), "p1": (15, 23)}


def _round_constant(j: int) -> int:
    """T[j], rotated left by j as the round uses it."""
    t = 0x79CC4519 if j < 16 else 0x7A879D8A
    return (t << j % 32 | t >> 32 - j % 32) % 2**32


ROUND_CONSTANTS = [_round_constant(j) for j in range(64)]
