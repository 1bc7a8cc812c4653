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
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
# All that comes before a variable's name: its type, or its type and other variables.
_SPECIFIERS = re.compile(rf"\s*([A-Za-z_](?:(?:[^()=*]|{_PARENTHESES})*\s|(?:[^()]|{_PARENTHESES})*,\s*))")
_INNERMOST_INITIALIZER = re.compile(r"(?<=[=,{])\s*\{[^{};]*\}")
_NOT_A_VARIABLE = {"typedef", "return", "goto", "else"}


def pin_function(text: str, name: str) -> str:
    """The text is unchanged if it does not define the function."""
    if name not in text:
        return text
    for match in reversed(list(re.finditer(rf"\b{name}\s*{_PARENTHESES}\s*\{{", _code(text)))):
        text = text[: match.start()] + KEPT_FUNCTION + text[match.start() :]
    return text


def pin_variable(text: str, name: str) -> str:
    """The text is unchanged if it declares no global or static variable of that name, or only a pointer."""
    declarator = re.compile(rf"{name}\b\s*(?:\[[^\];]*\]\s*)*(?:\w+\s*{_PARENTHESES}\s*)*[=;,]")
    if not declarator.search(text):
        return text
    code = _DIRECTIVE.sub(_blank, _code(text))
    while (flatter := _INNERMOST_INITIALIZER.sub(_blank, code)) != code:
        code = flatter
    for match in reversed(list(declarator.finditer(code))):
        statement = max(code.rfind(mark, 0, match.start()) for mark in ";{}") + 1
        if not (specifiers := _SPECIFIERS.fullmatch(code, statement, match.start())):
            continue
        start, words = specifiers.start(1), set(re.findall(r"\w+", specifiers[1]))
        # Both sides of an #if may open a brace, so the first column counts as outside any function too.
        is_global = code.count("{", 0, start) == code.count("}", 0, start) or code[start - 1] == "\n"
        if words & {"static", "extern"} or (is_global and not words & _NOT_A_VARIABLE):
            attribute = "" if "extern" in words else KEPT_VARIABLE
            writable = re.sub(r"\bconst\b ?", "", text[start : match.start()])
            text = text[:start] + attribute + writable + text[match.start() :]
    return text


def _code(text: str) -> str:
    """The text with blanks for its comments and literals, so that every position stays."""
    return _COMMENT_OR_LITERAL.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
