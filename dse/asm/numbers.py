"""Constant expressions, with the GNU assembler's precedence: `1 + 2 | 1` is 4."""

import operator
import re
from collections.abc import Callable

LEVELS: list[dict[str, Callable[[int, int], int]]] = [
    {"+": operator.add, "-": operator.sub},
    {"|": operator.or_, "&": operator.and_, "^": operator.xor},
    {"*": operator.mul, "<<": lambda value, count: value << min(count, 64)},
]
PREFIXES: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}
LITERAL = re.compile(r"0[xX][0-9a-fA-F]+|0[bB][01]+|[1-9][0-9]*|0")


def number(text: str) -> int | None:
    """None unless the text is plain arithmetic on literals."""
    if LITERAL.fullmatch(text):
        return int(text, 0)
    tokens = ["", *reversed(re.findall(r"\w+|<<|\S", text))]
    try:
        value = _expression(tokens, 0)
    except ValueError:
        return None
    return value if tokens == [""] else None


def _expression(tokens: list[str], level: int) -> int:
    if level < len(LEVELS):
        value = _expression(tokens, level + 1)
        while tokens[-1] in LEVELS[level]:
            value = LEVELS[level][tokens.pop()](value, _expression(tokens, level + 1))
        return value
    token = tokens.pop()
    if token in PREFIXES:
        return PREFIXES[token](_expression(tokens, level))
    if LITERAL.fullmatch(token):
        return int(token, 0)
    if token == "(":
        value = _expression(tokens, 0)
        if tokens.pop() == ")":
            return value
    raise ValueError(token)
