"""PRESENT's S-box and bit permutation (Bogdanov et al., CHES 2007), and the tables that follow from them."""

from collections.abc import Sequence

SBOX = (0xC, 0x5, 0x6, 0xB, 0x9, 0x0, 0xA, 0xD, 0x3, 0xE, 0xF, 0x8, 0x4, 0x7, 0x1, 0x2)


def sbox(inverse: bool = False, nibbles: int = 1) -> list[int]:
    """The S-box applied to each of `nibbles` adjacent nibbles."""
    box = [SBOX.index(y) for y in range(16)] if inverse else SBOX
    return [sum(box[x >> 4 * n & 15] << 4 * n for n in range(nibbles)) for x in range(16**nibbles)]


def differences(box: Sequence[int]) -> list[int]:
    """What to xor onto each input to substitute it in place."""
    return [x ^ y for x, y in enumerate(box)]


def packed(box: Sequence[int], per_item: int) -> list[int]:
    """A table of nibbles with `per_item` of them to an item, the first lowest."""
    return [sum(box[start + n] << 4 * n for n in range(per_item)) for start in range(0, len(box), per_item)]


def selectable_halves(inverse: bool) -> tuple[int, int]:
    """The S-box's first eight differences in a word, and what to xor onto that for the other eight."""
    lower, upper = packed(differences(sbox(inverse)), 8)
    return lower, lower ^ upper


def merged(tables: int) -> list[int]:
    """sBoxLayer and most of pLayer, for the first `tables` bytes of a word.

    Each of the four bit planes gets a byte, in the order 0, 2, 1, 3: exchanging bytes between the state's
    two words then completes pLayer.
    """
    plane_start = (0, 16, 8, 24)
    return [
        sum((y >> bit & 1) << plane_start[bit % 4] + 2 * byte + bit // 4 for bit in range(8))
        for byte in range(tables)
        for y in sbox(nibbles=2)
    ]


def permutation_fields(word: int, inverse: bool) -> list[tuple[int, int, int]]:
    """(source, target, width) for each bit that pLayer moves into the state's low (0) or high (1) word."""
    moves = [(bit, 16 * (bit % 4) + bit // 4) for bit in range(64)]
    if inverse:
        moves = [(target, source) for source, target in moves]
    return [(source, target % 32, 1) for source, target in moves if target // 32 == word]
