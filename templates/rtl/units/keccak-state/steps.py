"""The wiring and the constants of Keccak-f[1600], from FIPS 202. Lane (x, y) has the index x + 5y."""


def beside(lane: int, distance: int) -> int:
    """The lane that lies `distance` further along the same row."""
    return lane - lane % 5 + (lane + distance) % 5


def rho_pi() -> list[tuple[int, int]]:
    """For each lane: the one that pi brings there, and how far rho rotates that to the left."""
    origins = {0: (0, 0)}
    x, y = 1, 0
    for t in range(24):
        source = x + 5 * y
        x, y = y, (2 * x + 3 * y) % 5
        origins[x + 5 * y] = (source, (t + 1) * (t + 2) // 2 % 64)
    return [origins[lane] for lane in range(25)]


def round_constants() -> list[int]:
    constants = [0] * 24
    lfsr = 1
    for t in range(7 * 24):
        constants[t // 7] |= (lfsr & 1) << 2 ** (t % 7) - 1
        lfsr = lfsr << 1 ^ (0x171 if lfsr & 0x80 else 0)
    return constants
