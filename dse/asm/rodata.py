"""The contents of read-only sections, from the directives that fill them."""

import re
from dataclasses import dataclass, field

from dse.asm.numbers import number

WIDTHS = {".byte": 1, ".half": 2, ".short": 2, ".2byte": 2, ".word": 4, ".long": 4, ".4byte": 4}
WIDTHS |= {".dword": 8, ".quad": 8, ".8byte": 8}
ESCAPES = {"b": 8, "t": 9, "n": 10, "f": 12, "r": 13, '"': 34, "\\": 92}
MAX_PADDING = 1 << 16


@dataclass
class SectionBytes:
    """A section's bytes, up to the first directive whose effect is not certain."""

    data: bytearray = field(default_factory=bytearray)
    certain: bool = True

    def add(self, directive: str, operands: str) -> None:
        emitted = _emitted(directive, operands, len(self.data)) if self.certain else None
        self.certain = emitted is not None
        self.data += emitted or b""


@dataclass(frozen=True)
class ConstantTable:
    """The bytes of a read-only section, and where a symbol lies among them."""

    data: bytes
    start: int
    holes: frozenset[int] = frozenset()  # the places of the bytes that only the linker knows

    def entry(self, offset: int, width: int) -> int | None:
        position = self.start + offset
        if not 0 <= position <= len(self.data) - width:
            return None
        if not self.holes.isdisjoint(range(position, position + width)):
            return None
        return int.from_bytes(self.data[position : position + width], "little")


def _emitted(directive: str, operands: str, size: int) -> bytes | None:
    if directive in (".ascii", ".asciz", ".string"):
        text = _string(operands)
        terminator = b"" if directive == ".ascii" else b"\0"
        return None if text is None else text + terminator
    values = [value for operand in operands.split(",") if (value := number(operand.strip())) is not None]
    if len(values) != operands.count(",") + 1:
        return None
    if width := WIDTHS.get(directive):
        return b"".join((value % 256**width).to_bytes(width, "little") for value in values)
    if len(values) > 1 or not 0 <= values[0] <= MAX_PADDING:
        return None
    if directive in (".zero", ".space", ".skip"):
        return bytes(values[0])
    if directive in (".balign", ".align", ".p2align"):
        return bytes(-size % (max(values[0], 1) if directive == ".balign" else 1 << values[0]))
    return None


def _string(operand: str) -> bytes | None:
    piece = r'\\[0-7]{3}|\\[btnfr"\\]|[ !#-\[\]-~]'
    if not re.fullmatch(f'"(?:{piece})*"', operand):
        return None
    return bytes(
        ord(text) if len(text) == 1 else ESCAPES[text[1]] if len(text) == 2 else int(text[1:], 8) & 0xFF
        for text in re.findall(piece, operand[1:-1])
    )
