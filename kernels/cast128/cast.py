"""The structure of CAST-128's rounds and key schedule (RFC 2144, sections 2.2 and 2.4)."""

from typing import NamedTuple

# The operations of each type of round: with the masking key, then with S2, S3 and S4.
ROUND_TYPES = (("add", "xor", "sub", "add"), ("xor", "sub", "add", "xor"), ("sub", "add", "xor", "sub"))


class Line(NamedTuple):
    """S5[a] ^ S6[b] ^ S7[c] ^ S8[d] ^ an extra look-up. Boxes count from S5, and bytes from the top."""

    bytes: list[int]
    extra_box: int
    extra_byte: int


class Phase(NamedTuple):
    """Turns x into z or z into x, and makes four subkeys from the result.

    New word i is old word `sources[i]` XOR `mixing[i]`. The extra look-ups and the first line read old
    bytes; all else reads new ones.
    """

    sources: tuple[int, ...]
    mixing: list[Line]
    subkeys: list[Line]


def _lines(text: str, extra_boxes: tuple[int, ...]) -> list[Line]:
    return [
        Line([int(digit, 16) for digit in digits[:4]], box - 5, int(digits[4], 16))
        for digits, box in zip(text.split(), extra_boxes, strict=True)
    ]


_TO_Z = (0, 2, 3, 1), _lines("DFCE8 0213A 76549 A9B8B", (7, 8, 5, 6))
_TO_X = (2, 0, 1, 3), _lines("57460 02132 76541 A9B83", (7, 8, 5, 6))

# Run twice, these give K1 to K32.
PHASES = [
    Phase(*_TO_Z, _lines("89762 AB546 CD329 EF10C", (5, 6, 7, 8))),
    Phase(*_TO_X, _lines("32CD8 10EFD 76893 54AB7", (5, 6, 7, 8))),
    Phase(*_TO_Z, _lines("32CD9 10EFC 76892 54AB6", (5, 6, 7, 8))),
    Phase(*_TO_X, _lines("89763 AB547 CD328 EF10D", (5, 6, 7, 8))),
]


def script() -> list[int]:
    """The phases as data, for a state of 32 bytes: x, then z. Each line is six bytes: the five that it
    looks up, then its extra box with the old word that it changes, if any, above it."""
    data = []
    for number, phase in enumerate(PHASES):
        old, new = (16, 0) if number % 2 else (0, 16)
        for word, line in enumerate(phase.mixing):
            data += [byte + (new if word else old) for byte in line.bytes]
            data += [line.extra_byte + old, line.extra_box | (phase.sources[word] + old // 4) << 2]
        for line in phase.subkeys:
            data += [*(byte + new for byte in line.bytes), line.extra_byte + new, line.extra_box]
    return data
