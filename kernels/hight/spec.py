"""HIGHT's constants and auxiliary functions (Hong et al., CHES 2006)."""

# F0 and F1 are each the xor of three left rotations of a byte.
ROTATIONS = ((1, 2, 7), (3, 4, 6))


def f_table(function: int) -> list[int]:
    first, second, third = ROTATIONS[function]
    products = (x << first ^ x << second ^ x << third for x in range(256))
    return [(product ^ product >> 8) & 0xFF for product in products]


def f_multiplier(function: int) -> int:
    """The carry-less product of a byte and this has the function's value in its second byte."""
    return sum(0x101 << amount for amount in ROTATIONS[function])


def deltas() -> list[int]:
    """The 128 states of the shift register x^7 + x^3 + 1."""
    states = [0x5A]
    while len(states) < 128:
        state = states[-1]
        states.append(state >> 1 | ((state ^ state >> 3) & 1) << 6)
    return states


def delta_words() -> list[int]:
    """Those states, four to a little-endian word."""
    states = bytes(deltas())
    return [int.from_bytes(states[start : start + 4], "little") for start in range(0, 128, 4)]


def key_byte(subkey: int) -> int:
    """Which byte of the master key goes into a subkey."""
    group, place = divmod(subkey, 16)
    return (place - group) % 8 + (place & 8)
