"""Keeps the compiler from optimizing away what a program's manifest names. Only dse's copies change.

A timed function must stay a function, or its calls could not be seen. A secret must stay a variable that is
read when the program runs: a test key is a constant, while a device's own key is not known to the compiler.
"""

import re
from collections.abc import Iterator

# GCC needs the first attribute, and Clang the other two.
KEPT_FUNCTION = "__attribute__((noipa, noinline, used)) "
KEPT_VARIABLE = "__attribute__((used)) "
# Neither of these is an instruction. After the second, the compiler no longer knows what memory holds.
SIDE_EFFECT = '__asm__ __volatile__("");'
FORGETTING = '__asm__ __volatile__("" ::: "memory");'

_COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL)
_PARENTHESES = r"\((?:[^;{}()]|\((?:[^;{}()]|\([^;{}()]*\))*\))*\)"
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
# All that comes before a variable's name: its type, or its type and other variables.
_SPECIFIERS = re.compile(rf"\s*([A-Za-z_](?:(?:[^()=*]|{_PARENTHESES})*\s|(?:[^()]|{_PARENTHESES})*,\s*))")
_INNERMOST_INITIALIZER = re.compile(r"(?<=[=,{])\s*\{[^{};]*\}")
_NOT_A_VARIABLE = {"typedef", "return", "goto", "else"}
_FUNCTION_HEAD = re.compile(rf"\b(\w+)\s*({_PARENTHESES})\s*\{{")
_BRACE = re.compile("[{}]")
_IN_A_STATEMENT = rf"(?:[^;{{}}()]|{_PARENTHESES})"
# What may stand between the start of a statement and its expression.
_CONTROL = rf"(?:(?:(?:for|if|while)\s*\((?:[^{{}}()]|{_PARENTHESES})*\)|else\b)\s*)*"


def pin_function(text: str, name: str) -> str:
    """The text is unchanged if it does not define the function."""
    if name not in text:
        return text
    for match in reversed(list(re.finditer(rf"\b{name}\s*{_PARENTHESES}\s*\{{", _code(text)))):
        text = text[: match.start()] + KEPT_FUNCTION + text[match.start() :]
    return text


def keep_calls(text: str) -> str:
    """For Clang, which lacks `noipa`. It merges equal calls of a function that has no side effect."""
    if KEPT_FUNCTION not in text:
        return text
    for match in reversed(list(re.finditer(rf"{re.escape(KEPT_FUNCTION)}[^{{]*\{{", _code(text)))):
        text = text[: match.end()] + SIDE_EFFECT + text[match.end() :]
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


def pin_writes(text: str, name: str) -> str:
    """Has the variable read again after each statement that fills it.

    Otherwise the compiler goes on with the value that it stored, which is no secret to the tracker.
    """
    if name not in text:
        return text
    code, statements = _DIRECTIVE.sub(_blank, _code(text)), []
    for head, end in _functions(code):
        if _is_hidden(name, head[2], code[head.end() - 1 : end]):
            continue
        for match in _writing_statement(name, in_main=head[1] == "main").finditer(code, head.end() - 1, end):
            if code.count("(", head.end(), match.start()) == code.count(")", head.end(), match.start()):
                statements.append(match.span(1))
    for start, end in reversed(statements):
        text = f"{text[:start]}{{{text[start:end]}{FORGETTING}}}{text[end:]}"
    return text


def _functions(code: str) -> Iterator[tuple[re.Match[str], int]]:
    """The head of each function, and where its body ends."""
    end = 0
    while head := _FUNCTION_HEAD.search(code, end):
        depth, end = 1, len(code)
        for brace in _BRACE.finditer(code, head.end()):
            depth += 1 if brace[0] == "{" else -1
            # Both sides of an #if may open a brace, so one in the first column ends the function too.
            if depth == 0 or (brace[0] == "}" and code[brace.start() - 1] == "\n"):
                end = brace.end()
                break
        yield head, end


def _is_hidden(name: str, parameters: str, body: str) -> bool:
    """Whether a function has a parameter or a local variable of that name."""
    declarations = re.findall(rf"(?<=[;{{}}])\s*(\w[\w\s*]*[\s*]){name}\s*[\[,;=]", body)
    not_local = {*_NOT_A_VARIABLE, "do", "static", "extern"}
    is_local = any(not_local.isdisjoint(specifiers.split()) for specifiers in declarations)
    return is_local or bool(re.search(rf"\b{name}\b", parameters))


def _writing_statement(name: str, *, in_main: bool) -> re.Pattern[str]:
    """An assignment, or a copy. In `main`, any call whose first argument is the variable may fill it."""
    assignment = rf"\*?{name}\b(?:\s*\[[^;=]*\]|\s*\.\s*\w+)*\s*=(?!=)"
    function = r"(?!(?:for|if|while|return)\b)\w+" if in_main else r"\w*(?:cpy|memset|memmove)"
    cast = rf"(?:{_PARENTHESES}\s*)?"
    call = rf"(?={cast}{function}\s*\(\s*{cast}&?{name}\b)"
    return re.compile(rf"(?<=[;{{}}])\s*{_CONTROL}((?:{assignment}|{call}){_IN_A_STATEMENT}+;)")


def _code(text: str) -> str:
    """The text with blanks for its comments and literals, so that every position stays."""
    return _COMMENT_OR_LITERAL.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
