"""Constants of the Ascon permutation, for each way of keeping a 64-bit lane in registers.

A lane's layout is `whole` (one register), `halves` (low word, high word) or `interleaved` (even bits,
odd bits), where a 64-bit rotation becomes two 32-bit ones.
"""

ROUNDS = 12
ROTATIONS = [(19, 28), (61, 39), (1, 6), (10, 17), (7, 41)]
ROUND_CONSTANTS = [(15 - index) << 4 | index for index in range(ROUNDS)]

Term = tuple[str, int, int]  # a shift instruction, the lane's word that it reads, and the amount


def layout(xlen: int, rotates: bool) -> str:
    if xlen == 64:
        return "whole"
    return "interleaved" if rotates else "halves"


def constant_words(index: int, layout: str) -> list[int]:
    """What round `index` adds to the words of lane 2."""
    constant = ROUND_CONSTANTS[index]
    if layout != "interleaved":
        return [constant]
    return [sum((constant >> (2 * bit + odd) & 1) << bit for bit in range(4)) for odd in (0, 1)]


def constant_table(layout: str) -> list[int]:
    return [word for index in range(ROUNDS) for word in constant_words(index, layout)]


def diffusion_terms(lane: int, word: int, layout: str, rotates: bool) -> list[Term]:
    """What the linear layer xors onto one word of a lane."""
    return [term for amount in ROTATIONS[lane] for term in _rotation(amount, word, layout, rotates)]


def _rotation(amount: int, word: int, layout: str, rotates: bool) -> list[Term]:
    if layout == "interleaved":
        return [("rori", (word + amount) % 2, (word + amount) // 2)]
    if layout == "halves":
        source = (word + amount // 32) % 2
        return [("srli", source, amount % 32), ("slli", 1 - source, -amount % 32)]
    return [("rori", 0, amount)] if rotates else [("srli", 0, amount), ("slli", 0, 64 - amount)]
