"""A cell's `measure`: arithmetic on what is measured, here, `at` other points, or in another `cell`."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from dse.catalog.expressions import Expression, syntax_tree
from dse.design.point import Point
from dse.errors import InputError
from dse.reproducing.cells import CellKey, PaperCell, find_cell
from dse.reproducing.measurables import UNSIMULATED, Measurables, measurables, names_of
from dse.reproducing.orders import Orders
from dse.reproducing.papers import Paper
from dse.reproducing.targets import Target, split

_FUNCTIONS = {"min": min, "max": max, "round": round}


@dataclass(frozen=True)
class CellFormula:
    """A parsed `measure`. Its names are attributes of `source`, or else variables for its `parts`."""

    expression: Expression
    target: Target | None
    source: Measurables | None
    parts: dict[str, "CellFormula | CellKey"]  # what each `at` and `cell` in it stands for

    def walk(self) -> Iterator["CellFormula | CellKey"]:
        yield self
        for part in self.parts.values():
            yield from part.walk() if isinstance(part, CellFormula) else [part]

    @property
    def points(self) -> list[Point]:
        """The points whose records it needs, its own first."""
        formulas = [part for part in self.walk() if isinstance(part, CellFormula)]
        formulas = [formula for formula in formulas if formula.expression.needs - UNSIMULATED]
        return [formula.target for formula in formulas if isinstance(formula.target, Point)]

    @property
    def cells(self) -> list[CellKey]:
        """The other cells that it refers to."""
        return [part for part in self.walk() if isinstance(part, CellKey)]

    def value(self, cell_value: Callable[[CellKey], Any], counting: str = "cycles") -> Any:
        """With `counting="instructions"`, each name of cycles reads the instructions instead."""
        values = {}
        for name in self.expression.needs:
            part = self.parts.get(name)
            if part is None:
                value = getattr(self.source, name.replace("cycles", counting))
                values[name] = self._naming_the_cell(value) if callable(value) else value
            else:
                values[name] = (
                    cell_value(part) if isinstance(part, CellKey) else part.value(cell_value, counting)
                )
        return self.expression(values)

    def _naming_the_cell(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function such as `op_cycles` rejects a wrong argument without knowing where it was written."""

        def call(*arguments: object) -> Any:
            try:
                return function(*arguments)
            except InputError as error:
                raise InputError(f"{self.expression.place}: {error}") from None

        return call


class FormulaParser:
    """Parses a paper's formulas. Those with the same target share their measurements."""

    def __init__(self, paper: Paper, orders: Orders) -> None:
        self._paper, self._orders = paper, orders
        self._sources: dict[object, Measurables] = {}

    def of(self, cell: PaperCell) -> CellFormula:
        return self._parse(cell.measure, f"{cell.point} {cell.set}", cell.place)

    def _parse(self, text: str, line: str, place: str) -> CellFormula:
        target = self._paper.targets.resolve(line, place) if split(line)[0] else None
        source = None
        if target is not None:
            key = target if isinstance(target, Point) else line
            source = self._sources.setdefault(key, measurables(target, self._orders))
        text, parts = self._without_references(text, line, place)
        if source is None and not parts:
            raise InputError(f"{place}: there is no point to measure {text!r} on; give `point`")
        expression = Expression.parse(
            text, place, [*(names_of(source) if source else ()), *parts], _FUNCTIONS
        )
        return CellFormula(expression, target, source, parts)

    def _without_references(
        self, text: str, line: str, place: str
    ) -> tuple[str, dict[str, CellFormula | CellKey]]:
        """The text with a variable in place of each `at` and `cell`, and what those variables stand for."""
        parts: dict[str, CellFormula | CellKey] = {}
        reference = self._reference

        class Replacer(ast.NodeTransformer):
            def visit_Call(self, call: ast.Call) -> ast.AST:
                if ast.unparse(call.func) not in ("at", "cell"):
                    return self.generic_visit(call)
                name = f"part{len(parts)}"
                parts[name] = reference(call, line, place)
                return ast.Name(name)

        tree = syntax_tree(" ".join(text.split()), place)
        return ast.unparse(Replacer().visit(tree)), parts

    def _reference(self, call: ast.Call, line: str, place: str) -> CellFormula | CellKey:
        match ast.unparse(call.func), call.args:
            case "at", [ast.Constant(str(other)), inner]:
                return self._parse(ast.unparse(inner), other if split(other)[0] else f"{line} {other}", place)
            case "cell", [ast.Constant(str(table)), ast.Constant(str(row)), ast.Constant(str(column))]:
                return find_cell(self._paper.cells, CellKey(table, row, column), place).key
        remedy = "write at('POINT', EXPRESSION) or cell('TABLE', 'ROW', 'COLUMN')"
        raise InputError(f"{place}: cannot read {ast.unparse(call)}; {remedy}")
