"""The symbols that an assembly file defines."""

from collections.abc import Iterator

from dse.asm.syntax import Statement, lines_of, parse_line

ASSIGNMENTS = (".set", ".equ", ".equiv", ".eqv")
GLOBALS = (".globl", ".global")


def defines(text: str, symbol: str) -> bool:
    """Whether the text defines the symbol. This parses only the lines that hold it, so it is cheap."""
    lines = (line for line in lines_of(text) if symbol in line)
    return symbol in text and any(symbol in _defined_by(s) for line in lines for s in parse_line(line))


def _defined_by(statement: Statement) -> Iterator[str]:
    if statement.label:
        yield statement.label
    if statement.mnemonic in ASSIGNMENTS:
        yield from statement.arguments[:1]
