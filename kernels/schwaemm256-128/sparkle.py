"""Constants of the Sparkle permutations."""

from math import factorial

# The rotations of y and of x in each of Alzette's four rounds.
ALZETTE_ROTATIONS = [(31, 24), (17, 17), (0, 31), (24, 16)]


def _word_of_e(index: int) -> int:
    """The 32-bit word at `index` in the fraction of e."""
    guard_bits = 32
    one = 1 << (32 * (index + 1) + guard_bits)
    return sum(one // factorial(k) for k in range(200)) >> guard_bits & 0xFFFFFFFF


# The words of e that the designers chose.
CONSTANTS = [_word_of_e(index) for index in (0, 2, 5, 8, 13, 14, 25, 28)]
