"""Constants and tables of the Spongent-160 permutation."""

ROUNDS = 80
SBOX = [int(digit, 16) for digit in "EDB0214F7A859C36"]


def _counters() -> list[int]:
    counters = [0x75]
    while len(counters) < ROUNDS:
        last = counters[-1]
        counters.append((last << 1 & 0x7F) | (last >> 6 ^ last >> 5) & 1)
    return counters


def _spread(byte: int) -> int:
    """Byte k holds bit k of both cells, after the S-box."""
    low, high = SBOX[byte & 15], SBOX[byte >> 4]
    return sum(((low >> k & 1) | (high >> k & 1) << 1) << 8 * k for k in range(4))


# For each round, the counter and its mirror image, for the state's first and last byte.
COUNTERS = [byte for counter in _counters() for byte in (counter, int(f"{counter:08b}"[::-1], 2))]
SPREAD = [_spread(byte) for byte in range(256)]
