"""Writes statements as text again."""

import re
from collections.abc import Iterable

from dse.asm.syntax import Statement, lines_of, parse, split_comment

# GCC brackets inline assembly with these, and the preprocessor leaves marks of line numbers.
_COMPILER_MARK = re.compile(r'#(\s*\d+ ".*|APP|NO_APP)')


def text_of(statements: Iterable[Statement]) -> str:
    return "".join(f"{statement}\n" for statement in statements)


def tidy(text: str) -> str:
    """Aligns what macros left ragged, with a blank line before each section and each paragraph's comment."""
    rows: list[str] = []
    previous = Statement()
    for statement in parse(text):
        is_only_comment = not (statement.mnemonic or statement.label)
        if previous.mnemonic and (is_only_comment or statement.mnemonic == ".section"):
            rows.append("")
        rows.append(str(statement))
        previous = statement
    return "\n".join(rows) + "\n"


def for_preprocessor(text: str) -> str:
    """The text with `//` comments. In a `.S` file, the comment `# if it is long` would be a directive."""
    rows = []
    for line in lines_of(text):
        code, comment = split_comment(line)
        if code.strip() or not _COMPILER_MARK.fullmatch(comment):
            remark = comment[1:].rstrip("\\ \t")  # a final backslash would swallow the next line
            rows.append(f"{code}//{remark}" if remark else code.rstrip())
    return "\n".join(rows) + "\n"
