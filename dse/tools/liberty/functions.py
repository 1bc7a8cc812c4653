"""Liberty's Boolean expressions, as `function` and `when` have them."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from types import CodeType
from typing import Literal

Sense = Literal["positive_unate", "negative_unate", "non_unate"]

_NAME = r"[A-Za-z_][\w.]*(?:\[\d+\])?"
_TOKEN = re.compile(rf"{_NAME}|\S")
# From the loosest operator to the tightest. Two operands side by side are an AND too.
_LEVELS = (("|", ("|", "+")), ("&", ("&", "*")), ("^", ("^",)))


def variables(expression: str) -> set[str]:
    return set(re.findall(_NAME, expression))


def holds(expression: str, values: Mapping[str, int]) -> bool:
    """The expression's value. Raises ValueError if it is malformed, and KeyError if a name has no value."""
    return bool(eval(_compiled(expression), {"values": values}))


def truth_table(expression: str, inputs: Sequence[str]) -> str:
    """A digit for each combination of the inputs, counting up from all zeros: a NAND gives `1110`."""
    rows = (dict(zip(inputs, row, strict=True)) for row in product((0, 1), repeat=len(inputs)))
    return "".join("1" if holds(expression, row) else "0" for row in rows)


def sense_of(table: str, place: int) -> Sense:
    """Which way the output can move when the input at this place of the truth table rises."""
    weight = len(table) >> (place + 1)
    moves = {table[row] + table[row + weight] for row in range(len(table)) if not row & weight}
    if ("01" in moves) == ("10" in moves):
        return "non_unate"
    return "positive_unate" if "01" in moves else "negative_unate"


@cache
def _compiled(expression: str) -> CodeType:
    """Python code that is built from checked tokens alone, so nothing of the file's own text runs."""
    tokens = ["", *reversed(_TOKEN.findall(expression))]  # a stack, with an empty token for the end
    try:
        source = _operation(tokens)
        if tokens == [""]:
            return compile(source, "<liberty>", "eval")
    except (IndexError, SyntaxError, RecursionError):
        pass
    raise ValueError(expression)


def _operation(tokens: list[str], level: int = 0) -> str:
    if level == len(_LEVELS):
        return _operand(tokens)
    operator, spellings = _LEVELS[level]
    operands = [_operation(tokens, level + 1)]
    while tokens[-1] in spellings or (operator == "&" and re.match(r"[\w(!]", tokens[-1])):
        if tokens[-1] in spellings:
            tokens.pop()
        operands.append(_operation(tokens, level + 1))
    return f"({operator.join(operands)})"


def _operand(tokens: list[str]) -> str:
    token = tokens.pop()
    if token == "!":
        source = f"(1^{_operand(tokens)})"
    elif token == "(":
        source = _operation(tokens)
        if tokens.pop() != ")":
            raise SyntaxError
    elif token in ("0", "1"):
        source = token
    elif re.fullmatch(_NAME, token):
        source = f"values[{token!r}]"
    else:
        raise SyntaxError
    while tokens[-1] == "'":
        tokens.pop()
        source = f"(1^{source})"
    return source
