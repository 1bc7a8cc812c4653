"""Constants and tables of the PHOTON-256 permutation: 8 x 8 cells of GF(16)."""

from . import gf

FIELD = gf.field(0x13)
SBOX = [int(digit, 16) for digit in "C56B90AD3EF84712"]  # PRESENT's
SERIAL_ROW = [2, 4, 2, 11, 2, 8, 5, 6]
ROW_CONSTANTS = [0, 1, 3, 7, 15, 14, 12, 8]


def _round_constants() -> list[int]:
    constants = [1]
    while len(constants) < 12:
        last = constants[-1]
        constants.append((last << 1 & 15) | (last >> 3 ^ last >> 2 ^ 1) & 1)
    return constants


def _pack(cells: list[int]) -> int:
    return sum(cell << 4 * index for index, cell in enumerate(cells))


def _mixed_column(row: int, cell: int) -> int:
    """What one cell adds to its column, through SubCells and MixColumnSerial."""
    column = [SBOX[cell] if index == row else 0 for index in range(8)]
    for _ in range(8):
        feedback = 0
        for factor, value in zip(SERIAL_ROW, column, strict=True):
            feedback ^= FIELD.times(factor, value)
        column = [*column[1:], feedback]
    return _pack(column)


ROUND_CONSTANTS = _round_constants()
COLUMN_CONSTANTS = [_pack([constant ^ row for row in ROW_CONSTANTS]) for constant in ROUND_CONSTANTS]
CELL_TABLES = [_mixed_column(row, cell) for row in range(8) for cell in range(16)]


def pair_table(pair: int) -> list[int]:
    """Indexed by the cells of rows 2 * pair and 2 * pair + 1."""
    first, second = CELL_TABLES[32 * pair :], CELL_TABLES[32 * pair + 16 :]
    return [first[byte & 15] ^ second[byte >> 4] for byte in range(256)]


def rows_with_bit(bit: int) -> list[int]:
    """The rows whose factor in the serial matrix has that bit."""
    return [row for row, factor in enumerate(SERIAL_ROW) if factor >> bit & 1]
