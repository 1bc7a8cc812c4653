"""Xoodoo's round constants."""


def _round_constant(index: int) -> int:
    """(t^3 + t^index mod (t^3 + t + 1)) * t^(3^index mod 7). Rounds are numbered up to 0."""
    power = 1
    for _ in range(index % 7):
        power = power << 1 ^ (0b1011 if power & 0b100 else 0)
    return (0b1000 | power) << pow(3, index, 7)


ROUND_CONSTANTS = [_round_constant(index) for index in range(-11, 1)]
