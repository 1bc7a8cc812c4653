"""A cell's `measure`: arithmetic on what is measured, here, `at` other points, or in another `cell`."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from dse.catalog.expressions import Expression
from dse.design.point import Point
from dse.errors import InputError
from dse.reproduce.cells import Cell, Key, find_cell
from dse.reproduce.measurables import UNSIMULATED, Measurables, measurables, names_of
from dse.reproduce.papers import Paper
from dse.reproduce.subjects import Subject, split
from dse.workers.workspace import Workspace

_FUNCTIONS = {"min": min, "max": max, "round": round}


@dataclass(frozen=True)
class Formula:
    expression: Expression
    subject: Subject | None
    source: Measurables | None
    parts: dict[str, "Formula | Key"]  # what each `at` and `cell` in it stands for

    def walk(self) -> Iterator["Formula | Key"]:
        yield self
        for part in self.parts.values():
            yield from part.walk() if isinstance(part, Formula) else [part]

    @property
    def points(self) -> list[Point]:
        formulas = [part for part in self.walk() if isinstance(part, Formula)]
        formulas = [formula for formula in formulas if formula.expression.needs - UNSIMULATED]
        return [formula.subject for formula in formulas if isinstance(formula.subject, Point)]

    @property
    def cells(self) -> list[Key]:
        return [part for part in self.walk() if isinstance(part, Key)]

    def value(self, cell_value: Callable[[Key], Any], counting: str = "cycles") -> Any:
        """With `counting="instructions"`, each name of cycles reads the instructions instead."""
        values = {}
        for name in self.expression.needs:
            part = self.parts.get(name)
            if part is None:
                values[name] = getattr(self.source, name.replace("cycles", counting))
            else:
                values[name] = cell_value(part) if isinstance(part, Key) else part.value(cell_value, counting)
        try:
            return self.expression(values)
        except InputError as error:
            place = self.expression.place
            raise error if str(error).startswith(place) else InputError(f"{place}: {error}") from None


class Formulas:
    """Parses a paper's formulas. Those on the same line share their measurements."""

    def __init__(self, paper: Paper, workspace: Workspace) -> None:
        self._paper, self._workspace = paper, workspace
        self._sources: dict[object, Measurables] = {}

    def of(self, cell: Cell) -> Formula:
        return self._parse(cell.measure, f"{cell.point} {cell.set}", cell.place)

    def _parse(self, text: str, line: str, place: str) -> Formula:
        subject = self._paper.subjects.resolve(line, place) if split(line)[0] else None
        source = None
        if subject is not None:
            key = subject if isinstance(subject, Point) else line
            source = self._sources.setdefault(key, measurables(subject, self._workspace))
        text, parts = self._without_references(text, line, place)
        if source is None and not parts:
            raise InputError(f"{place}: there is no point to measure {text!r} on; give `point`")
        expression = Expression.parse(
            text, place, [*(names_of(source) if source else ()), *parts], _FUNCTIONS
        )
        return Formula(expression, subject, source, parts)

    def _without_references(self, text: str, line: str, place: str) -> tuple[str, dict[str, Formula | Key]]:
        """The text with a variable in place of each `at` and `cell`, and what those variables stand for."""
        parts: dict[str, Formula | Key] = {}
        reference = self._reference

        class Replacer(ast.NodeTransformer):
            def visit_Call(self, call: ast.Call) -> ast.AST:
                if ast.unparse(call.func) not in ("at", "cell"):
                    return self.generic_visit(call)
                name = f"part{len(parts)}"
                parts[name] = reference(call, line, place)
                return ast.Name(name)

        try:
            tree = ast.parse(text, mode="eval")
        except SyntaxError:
            return text, {}  # Expression words the error
        return ast.unparse(Replacer().visit(tree)), parts

    def _reference(self, call: ast.Call, line: str, place: str) -> Formula | Key:
        match ast.unparse(call.func), call.args:
            case "at", [ast.Constant(str(other)), inner]:
                return self._parse(ast.unparse(inner), other if split(other)[0] else f"{line} {other}", place)
            case "cell", [ast.Constant(str(table)), ast.Constant(str(row)), ast.Constant(str(column))]:
                return find_cell(self._paper.cells, Key(table, row, column), place).key
        remedy = "write at('POINT', EXPRESSION) or cell('TABLE', 'ROW', 'COLUMN')"
        raise InputError(f"{place}: cannot read {ast.unparse(call)}; {remedy}")
