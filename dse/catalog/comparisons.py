"""Finds a core's knob compared with a value that it never has. Such a condition would quietly never hold."""

import re
from collections.abc import Iterable, Mapping

from dse import names
from dse.catalog.knobs import Value, spell
from dse.errors import InputError

_LITERAL = r"""'[^']*'|"[^"]*"|\d+\b(?!')"""  # not the width of a Verilog number
_COMPARISON = re.compile(
    rf"(?<![\w.])(\w+)(?:\s*[=!]=\s*({_LITERAL})|\s+(?:not\s+)?in\s*[\[(]((?:[\s,]|{_LITERAL})*)[\])])"
)
_JINJA = re.compile(r"\{[{%].*?[%}]\}", re.DOTALL)


def check_condition(text: str, place: str, values: Mapping[str, Iterable[Value]]) -> None:
    """`values` has those of each knob."""
    for knob, one, several in _COMPARISON.findall(text):
        for literal in re.findall(_LITERAL, one or several) if knob in values else ():
            value = int(literal) if literal.isdigit() else literal[1:-1]
            if value in values[knob]:
                continue
            known = {spell(each): each for each in values[knob]}
            if meant := names.find(value, known):
                raise InputError(f"{place}: {knob} is never {literal}; write {known[meant]!r}")
            raise names.unknown(value, known, f"value of {knob}", place)


def check_template(text: str, place: str, values: Mapping[str, Iterable[Value]]) -> None:
    for expression in _JINJA.findall(text):
        check_condition(expression, place, values)
