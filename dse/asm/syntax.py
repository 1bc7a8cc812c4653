"""Splits assembly text into statements, as the GNU assembler does."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from dse.asm.registers import NUMBERS

SYMBOL = r"[A-Za-z_.$][\w.$]*"
NUMBERED_LABEL = r"\d+[fb]"  # as a jump names it: the next or the previous definition of that number

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'\\?.'?"""  # a string, or a character constant
_CODE = re.compile(rf"(?:{_QUOTED}|[^#])*")
_STATEMENT = re.compile(rf"(?:{_QUOTED}|[^;])+")
_BLOCK_COMMENT = re.compile(rf"{_QUOTED}|#.*|/\*(?P<text>(?s:.*?))\*/(?P<ends_line>(?=[ \t\r]*(?:#|\n|\Z)))?")
_LABEL = re.compile(r'\s*([\w.$]+|"[^"]*")\s*:')
_ASSIGNMENT = re.compile(rf"\s*({SYMBOL})\s*=(?!=)")
_NAME = re.compile(rf"{_QUOTED}|(?<![\w.$%@\\])({SYMBOL}|{NUMBERED_LABEL}\b)")


class Statement(NamedTuple):
    """An instruction or a directive, with its label and its comment. Any of the parts may be empty."""

    label: str = ""
    mnemonic: str = ""
    operands: str = ""
    comment: str = ""  # with its `#`

    @property
    def is_instruction(self) -> bool:
        return bool(self.mnemonic) and (self.mnemonic[0] != "." or self.mnemonic == ".insn")

    @property
    def code(self) -> str:
        return f"{self.mnemonic} {self.operands}".rstrip()

    @property
    def arguments(self) -> list[str]:
        """The operands one by one. This is not for a directive that takes text, which may hold commas."""
        return [operand.strip() for operand in self.operands.split(",")] if self.operands else []

    @property
    def names(self) -> list[str]:
        """The symbols and registers in the operands, in order."""
        return [name for name in _NAME.findall(self.operands) if name]

    @property
    def registers(self) -> list[int]:
        """The numbers of the registers in the operands, in order."""
        return [NUMBERS[name] for name in self.names if name in NUMBERS]

    def renamed(self, new_names: Mapping[str, str]) -> "Statement":
        """Replaces names in the label and the operands. Strings, comments and the mnemonic stay."""
        operands = _NAME.sub(lambda found: new_names.get(found[1], found[0]), self.operands)
        return Statement(new_names.get(self.label, self.label), self.mnemonic, operands, self.comment)

    def __str__(self) -> str:
        code = f"    {self.mnemonic:7} {self.operands}".rstrip() if self.mnemonic else ""
        text = (f"{code:39} {self.comment}" if code else f"    {self.comment}").rstrip()
        if not self.label:
            return text
        return f"{self.label}:\n{text}" if text else f"{self.label}:"


def parse(text: str) -> list[Statement]:
    return [statement for line in lines_of(text) for statement in parse_line(line)]


def lines_of(text: str) -> list[str]:
    """The text's lines, in which every comment is a `#` comment."""
    if "/*" in text:
        text = _BLOCK_COMMENT.sub(_as_line_comment, text)
    return text.removesuffix("\n").split("\n")


@lru_cache(1 << 15)  # nested regions and filters each read their lines again
def parse_line(line: str) -> tuple[Statement, ...]:
    """The statements on one line. Each gets the line's comment, which may hold a region's tag."""
    code, comment = split_comment(line)
    pieces = _STATEMENT.findall(code) if ";" in code else [code]
    statements = tuple(
        statement for piece in pieces if piece.strip() for statement in _statements(piece, comment)
    )
    return statements or ((Statement(comment=comment),) if comment else ())


def split_comment(line: str) -> tuple[str, str]:
    """A line's code, and its comment with the `#`."""
    if "#" not in line:
        return line, ""
    code = line.partition("#")[0]
    if ('"' in code or "'" in code) and (found := _CODE.match(line)):
        code = found[0]
    return code, line[len(code) :].rstrip()


def _statements(code: str, comment: str) -> Iterator[Statement]:
    label = ""
    while ":" in code and (found := _LABEL.match(code)):
        if label:
            yield Statement(label)
        label, code = found[1], code[found.end() :]
    if "=" in code and (found := _ASSIGNMENT.match(code)):
        code = f".set {found[1]}, {code[found.end() :].strip()}"
    mnemonic, operands, *_ = *code.split(None, 1), "", ""
    yield Statement(label, mnemonic, operands.strip(), comment)


def _as_line_comment(found: re.Match[str]) -> str:
    if found["text"] is None:
        return found[0]
    # A comment with code after it cannot become a `#` comment, and is dropped.
    return " " if found["ends_line"] is None else "#" + found["text"].replace("\n", "\n#")
