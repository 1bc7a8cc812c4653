"""Measures a paper's cells, and sets each beside its published value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dse.design.point import Point
from dse.errors import CycleLimit, InputError, PointFailure
from dse.reproduce.cells import ECHOED, Cell, Key
from dse.reproduce.formula import Formula, Formulas
from dse.reproduce.papers import Paper
from dse.workers.progress import progress
from dse.workers.workspace import Workspace

LARGE_DIFFERENCE = 0.25
UNEXPLAINED = "The paper's file gives no cause for this difference."
DECIMALS = 4
SIDES = ("published", "measured")


@dataclass
class Comparison:
    cell: Cell
    measured: float | str | None = None
    instructions: float | None = None  # the same measure without stalls
    point: Point | None = None
    problem: str = ""  # why there is no measured value
    failed: bool = False
    baseline: "Comparison | None" = None

    @property
    def published(self) -> float | str | None:
        return self.cell.published

    @property
    def ratio(self) -> float | None:
        return None if self.cell.basis == ECHOED else quotient(self.measured, self.published)

    @property
    def note(self) -> str:
        return " ".join(text for text in (self.problem, self.cause, self.cell.note) if text)

    @property
    def cause(self) -> str:
        ours, theirs = self.measured, self.published
        if not isinstance(ours, int | float) or not isinstance(theirs, int | float):
            return ""
        if abs(ours - theirs) <= LARGE_DIFFERENCE * abs(theirs):
            return ""
        return (self.cell.why_higher if ours > theirs else self.cell.why_lower) or UNEXPLAINED

    def speedup(self, side: str) -> float | None:
        """Over the baseline row, on the side `published` or `measured`."""
        return quotient(getattr(self.baseline, side, None), getattr(self, side))

    def reduction(self, side: str) -> float | None:
        """In percent of the baseline row."""
        share = quotient(getattr(self, side), getattr(self.baseline, side, None))
        return None if share is None else round(100 * (1 - share), 2)


def quotient(numerator: object, denominator: object) -> float | None:
    if isinstance(numerator, int | float) and isinstance(denominator, int | float) and denominator:
        return numerator / denominator
    return None


def compare(paper: Paper, workspace: Workspace, tables: Sequence[str] = ()) -> list[Comparison]:
    """The cells of these tables, or of all. Every formula is checked before anything is measured."""
    chosen = [cell for cell in paper.cells.values() if cell.key.table in tables or not tables]
    sheet = _Sheet(paper, workspace, chosen)
    workspace.measure((point for f in sheet.formulas.values() for point in f.points), paper.name)
    found: dict[Key, Comparison] = {}
    with progress(f"{paper.name}: cells", len(chosen), quiet=workspace.quiet) as advance:
        for cell in chosen:
            found[cell.key] = sheet.comparison(cell)
            advance(f"table {cell.key.table}")
    for key, comparison in found.items():
        if comparison.cell.baseline_row not in ("", key.row):
            comparison.baseline = found[key._replace(row=comparison.cell.baseline_row)]
    return list(found.values())


class _Empty(Exception):
    """A formula needs a cell that stays empty."""


class _Sheet:
    """The formulas of some cells and of those that they refer to, each evaluated once."""

    def __init__(self, paper: Paper, workspace: Workspace, cells: Iterable[Cell]) -> None:
        self._paper = paper
        self.formulas: dict[Key, Formula] = {}
        self._raw = cache(self._evaluate)
        parser, waiting = Formulas(paper, workspace), list(cells)[::-1]
        while waiting:
            cell = waiting.pop()
            if cell.key not in self.formulas and not cell.empty and cell.basis != ECHOED:
                formula = parser.of(cell)
                self.formulas[cell.key] = formula
                waiting += [paper.cells[key] for key in (*formula.cells, *self._peers(cell))]
        try:
            TopologicalSorter({key: formula.cells for key, formula in self.formulas.items()}).prepare()
        except CycleError as error:
            place = paper.cells[error.args[1][0]].place
            raise InputError(f"{place}: this cell depends on itself; correct its measure") from None

    def comparison(self, cell: Cell) -> Comparison:
        formula = self.formulas.get(cell.key)
        found = Comparison(cell, point=next(iter(formula.points), None) if formula else None)
        try:
            found.measured = _rounded(self._value(cell.key))
            if formula and cell.unit.startswith("cycles") and "cycles" in cell.measure and not formula.cells:
                found.instructions = _rounded(formula.value(self._value, "instructions"))
        except _Empty as reason:
            found.problem = str(reason)
        except CycleLimit as error:
            found.problem = f"Skipped at the cycle limit; raise --max-cycles to measure it ({error})."
        except PointFailure as error:
            found.problem, found.failed = f"{error}.", True
        return found

    def _value(self, key: Key) -> Any:
        peers = self._peers(self._paper.cells[key])
        if not peers:
            return self._raw(key)
        values = [self._raw(peer) for peer in peers]
        if any(isinstance(value, str) for value in values) or not max(values):
            raise _Empty("Its column has no number above 0 to normalise by.")
        return self._raw(key) / max(values)

    def _evaluate(self, key: Key) -> Any:
        cell = self._paper.cells[key]
        if cell.empty:
            raise _Empty(cell.empty)
        if cell.basis == ECHOED:
            return cell.published
        value = self.formulas[key].value(self._value)
        if not isinstance(value, int | float | str):
            raise InputError(f"{cell.place}: {cell.measure!r} gives no number or text; add its arguments")
        return value

    def _peers(self, cell: Cell) -> list[Key]:
        """The cells whose largest value a normalised cell is divided by."""
        if not cell.normalise:
            return []
        column = (cell.block, cell.key.column)
        return [key for key, other in self._paper.cells.items() if (other.block, key.column) == column]


def _rounded(value: Any) -> Any:
    return round(value, DECIMALS) if isinstance(value, float) else value
