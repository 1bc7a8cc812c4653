"""A whole program is right if `main` returns 0, and it prints what its base point prints."""

from itertools import zip_longest

from dse.catalog.operations import Operation

PRINTED, COUNT = "printed", "count"  # the fields of templates/program/interface.toml
COUNT_BYTES = 4
SHOWN_CHARACTERS = 100


def as_fields(printed: bytes) -> dict[str, bytes]:
    return {PRINTED: printed, COUNT: len(printed).to_bytes(COUNT_BYTES, "little")}


def captured(op: Operation, room: int, received: list[bytes]) -> tuple[bytes, int]:
    """What the program printed, as far as there was room, and how many bytes it printed in all."""
    text, count = received[0], int.from_bytes(received[1][:COUNT_BYTES], "little")
    return text[: min(count, room + op.spare_bytes)], count


def bad_status(status: int, printed: bytes) -> str:
    lines = printed.strip().splitlines()
    return f"main returned {status}, not 0" + (f", after printing {_shown(lines[-1])}" if lines else "")


def first_difference(printed: bytes, expected: bytes) -> str:
    pairs = zip_longest(printed.splitlines(keepends=True), expected.splitlines(keepends=True), fillvalue=b"")
    number, (own, base) = next(row for row in enumerate(pairs, 1) if row[1][0] != row[1][1])
    column = next(index for index, (one, other) in enumerate(zip_longest(own, base)) if one != other)
    start = column // SHOWN_CHARACTERS * SHOWN_CHARACTERS
    own_part, base_part = _shown(own[start:]), _shown(base[start:])
    return f"in line {number} it prints {own_part}, where the base point prints {base_part}"


def _shown(line: bytes) -> str:
    return repr(line[:SHOWN_CHARACTERS].decode(errors="replace")) if line else "nothing"
