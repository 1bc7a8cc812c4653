"""Puts the parts of a user's Verilog that are not hardware behind `ifndef SYNTHESIS.

Assertions and tasks such as $display make no gates, and neither Yosys nor Verilator reads all of their forms.
Both tools define SYNTHESIS, so both see just the hardware. The code stays in the text, on its own lines, for
the user's simulator to run after an export.
"""

import re
from collections.abc import Iterator

COMMENT = r"//[^\n]*|/\*.*?\*/"
STRING = r'"(?:[^"\\\n]|\\.)*"'

_DEFINITION = r"`define\b(?:[^\\\n]|\\.)*"
_TOKEN = re.compile(rf"({COMMENT})|{STRING}|{_DEFINITION}|\\\S+|[`$]?\w[\w$]*|\S", re.DOTALL)
_TRANSLATE = re.compile(r"(?://|/\*)\s*(?:synopsys|synthesis|pragma|cadence)\s+translate_(off|on)\b")
_TASK = re.compile(
    r"\$(f?(display|write|strobe|monitor)[bho]?|dump\w+|writemem[bh]|info|warning|error|fatal|finish|stop)"
)
_ASSERTIONS = {"assert", "assume", "cover", "restrict"}
_DECLARATIONS = {"property", "sequence", "covergroup"}  # each runs to `end` plus its own name
_CONDITIONALS = {"`ifdef", "`ifndef", "`elsif", "`else", "`endif"}
_CLOSERS = {"(": ")", "begin": "end", "case": "endcase"}


def guard_simulation_code(text: str, *, system_verilog: bool) -> str:
    text = _guard_untranslated(text)
    code = _Code(text)
    for first, last, stand_in in reversed(list(code.simulation_only(system_verilog))):
        start, end = code.tokens[first].start(), code.tokens[last].end()
        otherwise = f" `else {stand_in}" if stand_in else ""
        text = f"{text[:start]}`ifndef SYNTHESIS {text[start:end]}{otherwise} `endif {text[end:]}"
    return text


def code_words(text: str) -> list[str]:
    """The names, strings and punctuation, without the comments."""
    return _Code(text).words


def _guard_untranslated(text: str) -> str:
    """Synthesis tools skip from a comment `translate_off` to the next `translate_on`. Verilator does not."""
    resumed = None
    for token in reversed(list(_TOKEN.finditer(text))):
        pragma = _TRANSLATE.match(token[0])
        if pragma and pragma[1] == "on":
            resumed = token
        elif pragma and resumed:
            inside = text[token.end() : resumed.start()]
            text = f"{text[: token.start()]}`ifndef SYNTHESIS {inside} `endif {text[resumed.end() :]}"
            resumed = None
    return text


class _Code:
    """Each method takes the position of a construct's first token, and returns that of its last."""

    def __init__(self, text: str) -> None:
        self.tokens = [token for token in _TOKEN.finditer(text) if not token[1]]
        self.words = [token[0] for token in self.tokens]

    def simulation_only(self, system_verilog: bool) -> Iterator[tuple[int, int, str]]:
        """The first and last token of each part, and what must stand in its place."""
        position = 0
        while position < len(self.words):
            word, first, stand_in = self.words[position], position, ""
            if (word, self._at(position + 1)) == ("`ifndef", "SYNTHESIS"):
                position = self._end_of_branch(position) + 1
                continue
            if _TASK.fullmatch(word):
                last = self._closing(position + 1) if self._at(position + 1) == "(" else position
            elif system_verilog and word in _ASSERTIONS:
                first, last, stand_in = self._label(position), self._assertion(position), ";"
            elif system_verilog and word in _DECLARATIONS:
                last = self._named_end(self._next(f"end{word}", position))
            else:
                position += 1
                continue
            # What does not end, or ends in another branch of an `ifdef, is left for the tools to judge.
            if last < len(self.words) and _CONDITIONALS.isdisjoint(self.words[first:last]):
                yield first, last, stand_in
                position = last
            position += 1

    def _at(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def _next(self, word: str, position: int) -> int:
        while self._at(position) not in (word, ""):
            position += 1
        return position

    def _closing(self, position: int) -> int:
        opener, depth = self._at(position), 0
        while word := self._at(position):
            depth += (word == opener) - (word == _CLOSERS[opener])
            if depth == 0:
                break
            position += 1
        return position

    def _end_of_branch(self, position: int) -> int:
        depth = 0
        while word := self._at(position := position + 1):
            if depth == 0 and word in ("`elsif", "`else", "`endif"):
                break
            depth += (word in ("`ifdef", "`ifndef")) - (word == "`endif")
        return position

    def _named_end(self, position: int) -> int:
        return position + 2 if self._at(position + 1) == ":" else position

    def _label(self, position: int) -> int:
        """Where an assertion starts. In a `case`, what looks like its label is the item's value."""
        before = self.words[:position]
        in_case = sum(word in ("case", "casez", "casex") for word in before) > before.count("endcase")
        return position - 2 if self._at(position - 1) == ":" and not in_case else position

    def _assertion(self, position: int) -> int:
        """An assertion may have one statement for when it holds, and one after `else` for when it fails."""
        last = self._closing(self._next("(", position))
        if self._at(last + 1) == ";":
            return last + 1
        if self._at(last + 1) != "else":
            last = self._statement(last + 1)
        return self._statement(last + 2) if self._at(last + 1) == "else" else last

    def _statement(self, position: int) -> int:
        word = self._at(position)
        if word in ("begin", "case"):
            return self._named_end(self._closing(position))
        if word == "if":
            last = self._statement(self._closing(self._next("(", position)) + 1)
            return self._statement(last + 2) if self._at(last + 1) == "else" else last
        if word.startswith("`") and self._at(position + 1) == "(":  # a macro may bring its own semicolon
            last = self._closing(position + 1)
            return last + 1 if self._at(last + 1) == ";" else last
        return self._next(";", position)
