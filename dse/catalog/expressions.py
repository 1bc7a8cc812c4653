"""The small Python expressions in TOML files: conditions on knobs, and sizes."""

import ast
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from types import CodeType
from typing import Any

from dse import names
from dse.errors import InputError

MAX_DEPTH = 100  # of operations within each other
_ALLOWED = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Call, ast.IfExp),
    *(ast.BoolOp, ast.boolop, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
)


def features(ise: object) -> frozenset[str]:
    """The parts of an `ise` value such as `bitmanip+sboxaddr`."""
    return frozenset(str(ise).split("+"))


def syntax_tree(text: str, place: str) -> ast.Expression:
    too_deep = InputError(f"{place}: the expression has more than {MAX_DEPTH} levels; simplify it")
    try:
        tree = ast.parse(text, mode="eval")
    except (SyntaxError, ValueError) as error:
        cause = error.args[0]
        raise InputError(f"{place}: cannot read {text!r:.200} ({cause}); write it as in Python") from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return tree
    raise too_deep


@dataclass(frozen=True)
class Expression:
    text: str
    place: str
    variables: Mapping[str, str]  # each name in the text, and the key of its value
    constants: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(
        cls, source: object, place: str, variables: Iterable[str], constants: Mapping[str, Any] | None = None
    ) -> "Expression":
        text, constants, variables = " ".join(str(source).split()), constants or {}, list(variables)
        nodes = list(ast.walk(syntax_tree(text, place)))
        if not all(isinstance(node, _ALLOWED) for node in nodes):
            raise InputError(f"{place}: {text!r} may only compare and compute; simplify it")
        used = {"ise" if node.id == "has" else node.id for node in nodes if isinstance(node, ast.Name)}
        if unknown := used - {*variables, *constants}:
            raise names.unknown(min(unknown), [*variables, *constants], "name", place)
        return cls(
            text,
            place,
            {name: name for name in used if name in variables},
            {name: constants[name] for name in used if name not in variables},
        )

    @property
    def needs(self) -> set[str]:
        return set(self.variables.values())

    def renamed(self, keys: Mapping[str, str]) -> "Expression":
        return replace(self, variables={name: keys.get(key, key) for name, key in self.variables.items()})

    def __call__(self, values: Mapping[str, Any]) -> Any:
        scope = {name: values[key] for name, key in self.variables.items()}
        scope.update(self.constants, __builtins__={}, has=lambda feature: feature in features(scope["ise"]))
        try:
            return eval(_compiled(self.text), scope)
        except (TypeError, ValueError, ArithmeticError, MemoryError) as error:
            cause = str(error) or "its value is too large"
            raise InputError(f"{self.place}: {self.text!r} fails ({cause}); correct it") from None

    def whole_number(self, values: Mapping[str, Any], least: int, most: int) -> int:
        """The value, rounded down. It must be a number within these bounds."""
        value = self(values)
        if not isinstance(value, int | float) or not least <= value <= most:
            rule = f"it must be a number from {least} to {most}"
            raise InputError(f"{self.place}: {self.text!r} is {reprlib.repr(value)}; {rule}")
        return int(value)


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<expression>", "eval")
