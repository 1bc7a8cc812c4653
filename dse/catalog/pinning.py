"""Keeps the compiler from optimizing away what a program's manifest names. Only dse's copies change.

A timed function must stay a function, or its calls could not be seen. A secret must stay a variable that is
read when the program runs: a test key is a constant, while a device's own key is not known to the compiler.
"""

import re

# GCC needs the first attribute, and Clang the other two.
KEPT_FUNCTION = "__attribute__((noipa, noinline, used)) "
KEPT_VARIABLE = "__attribute__((used)) "

_COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL)
_PARENTHESES = r"\((?:[^;{}()]|\((?:[^;{}()]|\([^;{}()]*\))*\))*\)"


def pin_function(text: str, name: str) -> str:
    """The text is unchanged if it does not define the function."""
    if name not in text:
        return text
    for match in reversed(list(re.finditer(rf"\b{name}\s*{_PARENTHESES}\s*\{{", _code(text)))):
        text = text[: match.start()] + KEPT_FUNCTION + text[match.start() :]
    return text


def pin_variable(text: str, name: str) -> str:
    """The text is unchanged if it declares no global or static variable of that name, or only a pointer."""
    if name not in text:
        return text
    code = _code(text)
    declaration = (
        rf"(?:^|(?<=[;{{}}]))[ \t]*(?P<type>[A-Za-z_](?:[^;{{}}()=*#\n]|{_PARENTHESES})*?[\s,])"
        rf"{name}\s*(?:\[[^\];]*\]\s*)*(?:\w+\s*{_PARENTHESES}\s*)?[=;,]"
    )
    for match in reversed(list(re.finditer(declaration, code, re.MULTILINE))):
        start, end = match.span("type")
        words = set(re.findall(r"\w+", match["type"]))
        is_global = code.count("{", 0, start) == code.count("}", 0, start)
        if "typedef" not in words and (is_global or words & {"static", "extern"}):
            attribute = "" if "extern" in words else KEPT_VARIABLE
            text = text[:start] + attribute + re.sub(r"\bconst\b ?", "", text[start:end]) + text[end:]
    return text


def _code(text: str) -> str:
    """The text with blanks for its comments and literals, so that every position stays."""
    return _COMMENT_OR_LITERAL.sub(lambda match: re.sub(r".", " ", match[0]), text)
