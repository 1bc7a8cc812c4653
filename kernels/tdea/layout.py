"""Where the bits of DES lie in registers and tables.

Blocks and keys are loaded as two little-endian words. A half block has its bit 1 on top. A subkey is two
words, with one S-box's six bits at the top of each byte: there they are a word table's offset already.
"""

from .fips46 import IP, PC1, PC2, SHIFTS, P, sbox

Field = tuple[int, int, int]  # source bit, target bit, width

# The S-box that each byte of a subkey's two words belongs to.
BOXES = ((7, 5, 3, 1), (6, 4, 2, 0))
# A half block rotated left this far has the inputs of BOXES[0] in place, and those of BOXES[1] 4 bits higher.
ROTATION = 3
# Bit n is set if round n rotates the key halves by two.
DOUBLE_SHIFTS = sum((shift - 1) << n for n, shift in enumerate(SHIFTS))
# From a word of the key read by columns to a strand of D: PC-1 takes D's columns in the opposite order.
D_STRAND = [(4, 10, 4), (8, 6, 4), (12, 2, 4), (16, 0, 2)]
# To transpose eight rows of eight bits: each pair of rows, and the bit of the index in which they differ.
TRANSPOSITION = [(row, row | 1 << bit, bit) for bit in range(3) for row in range(8) if not row >> bit & 1]


def _loaded(number: int) -> int:
    return (number - 1) ^ 7


def initial_permutation(half: int) -> list[Field]:
    """From the loaded block to L (0) or R (1)."""
    return [(_loaded(number), 31 - n, 1) for n, number in enumerate(IP[32 * half :][:32])]


def final_permutation(word: int) -> list[Field]:
    """From [L, R] to a word of the block to store."""
    moves = [(n ^ 31, _loaded(number)) for n, number in enumerate(IP)]
    return [(source, target % 32, 1) for source, target in moves if target // 32 == word]


def expansion(box: int) -> list[Field]:
    """From R to an S-box's input, in bits 7 to 2. The outer boxes wrap round."""
    if box == 0:
        return [(27, 2, 5), (0, 7, 1)]
    if box == 7:
        return [(0, 3, 5), (31, 2, 1)]
    return [(27 - 4 * box, 2, 6)]


def p_permutation(box: int, lowest: int = 0) -> list[Field]:
    """From an S-box's output, in the four bits from `lowest` up, to f's result."""
    return [(lowest + bit, 31 - P.index(4 * box + 4 - bit), 1) for bit in range(4)]


def permuted_choice_1(half: int) -> list[Field]:
    """From the loaded key to C (0) or D (1), in bits 27 to 0."""
    return [(_loaded(number), 27 - n, 1) for n, number in enumerate(PC1[28 * half :][:28])]


def _chosen(box: int, bit: int) -> tuple[int, int]:
    """The key half, and the place in it counted from its top, that PC-2 puts in `bit` of a box's byte."""
    return divmod(PC2[6 * box + 7 - bit] - 1, 28)


def permuted_choice_2(word: int) -> list[Field]:
    """From [C, D] to a word of the subkey."""
    return [
        (32 * half + 27 - place, 8 * byte + bit, 1)
        for byte, box in enumerate(BOXES[word])
        for bit in range(2, 8)
        for half, place in [_chosen(box, bit)]
    ]


def windows(word: int, bit: int) -> list[tuple[int, int]]:
    """For `bit` of each byte of a subkey word: where its values in eight rounds lie, as (strand, lowest bit).

    The strands are the bits at even and at odd places of C, then of D: 14 bits, first on top, written twice.
    """
    chosen = [_chosen(box, bit) for box in BOXES[word]]
    return [(2 * half + place % 2, (6 - place // 2) % 14) for half, place in chosen]


def _through_p(box: int, output: int) -> int:
    return sum((output >> source & 1) << (target + ROTATION) % 32 for source, target, _ in p_permutation(box))


def outputs(box: int) -> int:
    """The bits of a rotated half block that an S-box reaches."""
    return _through_p(box, 15)


def merged() -> list[int]:
    """Each S-box followed by P, for rotated half blocks."""
    return [_through_p(box, sbox(box, x)) for box in range(8) for x in range(64)]


def overlaid() -> list[int]:
    """The merged tables in one: no two S-boxes reach the same bit."""
    return [sum(_through_p(box, sbox(box, x)) for box in range(8)) for x in range(64)]


def packed() -> list[int]:
    """For each input, the eight S-boxes' outputs as nibbles, the first lowest."""
    return [sum(sbox(box, x) << 4 * box for box in range(8)) for x in range(64)]


def sources(fields: list[Field]) -> list[int]:
    """Where each bit of a word comes from, lowest first, for a loop to follow. Unused bits take bit 0."""
    source_of = {target: source for source, target, _ in fields}
    return [source_of.get(target, 0) for target in range(32)]


def packed_to_f() -> list[Field]:
    """P, from the eight S-boxes' outputs as `packed` has them."""
    return [field for box in range(8) for field in p_permutation(box, 4 * box)]


def row_of_windows(word: int, bit: int) -> str:
    """The C expression that puts this bit's four windows side by side, one in each byte."""
    calls = (
        f"window(strand[{strand}], {low}, {byte})" for byte, (strand, low) in enumerate(windows(word, bit))
    )
    return " | ".join(calls)
