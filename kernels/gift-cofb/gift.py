"""GIFT-128's round constants and bit permutations, on four 32-bit slices.

Fixslicing (Adomnicai, Najm and Peyrin, TCHES 2020) never moves the bits of slice 3. The other slices move
only relative to it, which is cheaper, and the bit order comes back to the usual one every five rounds.
"""

ROUNDS = 40
PERIOD = 5

Permutation = list[int]  # where each bit goes


def slice_permutation(index: int) -> Permutation:
    """PermBits on one slice."""
    return [bit // 4 + 8 * ((index - bit) % 4) for bit in range(32)]


def fixsliced_order(rounds_done: int) -> Permutation:
    """Where each bit of a slice lies after that many rounds."""
    order = list(range(32))
    for _ in range(-rounds_done % PERIOD):
        order = [slice_permutation(3)[place] for place in order]
    return order


def fixsliced_permutation(round_index: int, index: int) -> Permutation:
    """What is left of PermBits on one slice."""
    before, after = fixsliced_order(round_index), fixsliced_order(round_index + 1)
    return [after[slice_permutation(index)[before.index(place)]] for place in range(32)]


def round_constants(fixsliced: bool) -> list[int]:
    """The six-bit LFSR's states; when fixsliced, with bit 31 and in each round's order."""
    states = [0]
    for _ in range(ROUNDS):
        states.append((states[-1] << 1 & 0x3F) | (states[-1] >> 5 ^ states[-1] >> 4 ^ 1) & 1)
    if not fixsliced:
        return states[1:]
    return [
        sum(((1 << 31 | states[done]) >> bit & 1) << place for bit, place in enumerate(fixsliced_order(done)))
        for done in range(1, ROUNDS + 1)
    ]


def rotations(permutation: Permutation) -> list[tuple[int, int]]:
    """A permutation as left rotations, each with the mask of the bits that it brings into place."""
    masks: dict[int, int] = {}
    for bit, place in enumerate(permutation):
        amount = (place - bit) % 32
        masks[amount] = masks.get(amount, 0) | 1 << place
    return sorted(masks.items())


def exchanges(permutation: Permutation) -> list[tuple[int, int]]:
    """The (distance, mask) of each bit swap in a permutation that only reorders and inverts index bits."""
    steps = []
    for low in range(5):
        if not _settled(permutation, low):
            candidates = [_exchange(low, high, invert) for high in range(low + 1, 5) for invert in (0, 1)]
            step = next(step for step in candidates if _settled(_after(permutation, *step), low))
            permutation = _after(permutation, *step)
            steps.append(step)
    return steps


def _settled(permutation: Permutation, index_bit: int) -> bool:
    return not any((bit ^ place) >> index_bit & 1 for bit, place in enumerate(permutation))


def _exchange(low: int, high: int, invert: int) -> tuple[int, int]:
    """The bit swap that exchanges two index bits, and may invert both."""
    mask = sum(1 << bit for bit in range(32) if not bit >> high & 1 and bit >> low & 1 != invert)
    return (1 << high) + (1 << low if invert else -(1 << low)), mask


def _after(permutation: Permutation, distance: int, mask: int) -> Permutation:
    rest = list(permutation)
    for bit in range(32):
        if mask >> bit & 1:
            rest[bit], rest[bit + distance] = rest[bit + distance], rest[bit]
    return rest
