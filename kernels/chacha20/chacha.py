"""ChaCha's constants."""

import struct

SIGMA = struct.unpack("<4I", b"expand 32-byte k")

# The state words of each quarter round: four columns, then four diagonals.
DOUBLE_ROUND = [
    [4 * row + (column + slope * row) % 4 for row in range(4)] for slope in (0, 1) for column in range(4)
]
