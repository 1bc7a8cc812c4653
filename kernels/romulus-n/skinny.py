"""Constants of Skinny-128-384+."""

ROUNDS = 40

# For each bit of the result, from bit 0 up, the bit that it comes from.
SBOX_SHUFFLE = [5, 3, 0, 4, 6, 7, 1, 2]
SBOX_LAST_SHUFFLE = [0, 2, 1, 3, 4, 5, 6, 7]


def _sbox_circuit() -> tuple[list[tuple[int, int, int]], list[int]]:
    """The gates x[a] ^= nor(x[b], x[c]) with the shuffles folded in, and where each result bit then is."""
    gates = []
    x = list(range(8))
    for shuffle in [SBOX_SHUFFLE] * 3 + [SBOX_LAST_SHUFFLE]:
        gates += [(x[0], x[2], x[3]), (x[4], x[6], x[7])]
        x = [x[source] for source in shuffle]
    return gates, x


SBOX_GATES, SBOX_RESULT = _sbox_circuit()


def _substitute(cell: int) -> int:
    x = [cell >> bit & 1 for bit in range(8)]
    for a, b, c in SBOX_GATES:
        x[a] ^= 1 ^ (x[b] | x[c])
    return sum(x[source] << bit for bit, source in enumerate(SBOX_RESULT))


SBOX = [_substitute(cell) for cell in range(256)]
