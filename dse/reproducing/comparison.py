"""Measures a paper's cells, and sets each beside its published value."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dse.design.point import Point
from dse.errors import CycleLimit, InputError, PointFailure
from dse.reproducing.cells import ECHOED, CellKey, PaperCell
from dse.reproducing.formula import CellFormula, FormulaParser
from dse.reproducing.measurables import Unmeasurable
from dse.reproducing.orders import Ordered, Orders
from dse.reproducing.papers import Paper
from dse.workers.workspace import Workspace

LARGE_DIFFERENCE = 0.25  # beyond this share of the published value, a note must give the cause
UNEXPLAINED = "The paper's file gives no cause for this difference."
DECIMALS = 4
SIDES = ("published", "measured")


@dataclass(frozen=True)
class Comparison:
    """A published cell beside what we measure for it."""

    cell: PaperCell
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
        """Why the two values differ, if they differ by much."""
        ours, theirs = self.measured, self.published
        if not isinstance(ours, int | float) or not isinstance(theirs, int | float):
            return ""
        if abs(ours - theirs) <= LARGE_DIFFERENCE * abs(theirs):
            return ""
        return (self.cell.why_higher if ours > theirs else self.cell.why_lower) or UNEXPLAINED

    def speedup(self, side: str) -> float | None:
        """The speed-up over the baseline row, on the side `published` or `measured`."""
        return quotient(getattr(self.baseline, side, None), getattr(self, side))

    def reduction(self, side: str) -> float | None:
        """The saving, in percent of the baseline row."""
        share = quotient(getattr(self, side), getattr(self.baseline, side, None))
        return None if share is None else round(100 * (1 - share), 2)


def quotient(numerator: object, denominator: object) -> float | None:
    if isinstance(numerator, int | float) and isinstance(denominator, int | float) and denominator:
        return numerator / denominator
    return None


def compare(paper: Paper, workspace: Workspace, tables: Sequence[str] = ()) -> list[Comparison]:
    """The cells of these tables, or of all. Every formula is checked before anything is measured."""
    chosen = [cell for cell in paper.cells.values() if cell.key.table in tables or not tables]
    orders = Orders(workspace)
    sheet = _Sheet(paper, orders, chosen)
    workspace.measure((point for f in sheet.formulas.values() for point in f.points), paper.name)
    found: dict[CellKey, Comparison] = {}
    # The cells that the chosen ones refer to are evaluated too, so that their tasks are ordered at once.
    cells = [*chosen, *(paper.cells[key] for key in sheet.formulas)]
    while waiting := {cell.key: cell for cell in cells if cell.key not in found}:
        for key, cell in waiting.items():
            with suppress(Ordered):
                found[key] = sheet.comparison(cell)
        orders.run_open(f"{paper.name}: cells")
    return [_with_baseline(found[cell.key], found) for cell in chosen]


def _with_baseline(comparison: Comparison, found: Mapping[CellKey, Comparison]) -> Comparison:
    key, row = comparison.cell.key, comparison.cell.baseline_row
    return comparison if row in ("", key.row) else replace(comparison, baseline=found[key._replace(row=row)])


class _Sheet:
    """The formulas of some cells and of those that they refer to, each evaluated once."""

    def __init__(self, paper: Paper, orders: Orders, cells: Iterable[PaperCell]) -> None:
        self._paper = paper
        self.formulas: dict[CellKey, CellFormula] = {}
        self._raw = cache(self._evaluate)
        parser, waiting = FormulaParser(paper, orders), list(cells)[::-1]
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

    def comparison(self, cell: PaperCell) -> Comparison:
        formula = self.formulas.get(cell.key)
        found = Comparison(cell, point=next(iter(formula.points), None) if formula else None)
        try:
            found = replace(found, measured=_rounded(self._value(cell.key)))
            counts_cycles = cell.unit.startswith("cycles") and "cycles" in cell.measure
            if formula and counts_cycles and not formula.cells:
                found = replace(found, instructions=_rounded(formula.value(self._value, "instructions")))
        except Unmeasurable as reason:
            return replace(found, problem=str(reason))
        except CycleLimit as error:
            problem = f"Skipped at the cycle limit; raise --max-cycles to measure it ({error})."
            return replace(found, problem=problem)
        except PointFailure as error:
            return replace(found, problem=f"{error}.", failed=True)
        return found

    def _value(self, key: CellKey) -> Any:
        """The cell's value, normalised if it asks for that."""
        peers = self._peers(self._paper.cells[key])
        if not peers:
            return self._raw(key)
        values = [self._raw(peer) for peer in peers]
        if any(isinstance(value, str) for value in values) or not max(values):
            raise Unmeasurable("Its column has no number above 0 to normalise by.")
        return self._raw(key) / max(values)

    def _evaluate(self, key: CellKey) -> Any:
        cell = self._paper.cells[key]
        if cell.empty:
            raise Unmeasurable(cell.empty)
        if cell.basis == ECHOED:
            return cell.published
        value = self.formulas[key].value(self._value)
        if not isinstance(value, int | float | str):
            raise InputError(f"{cell.place}: {cell.measure!r} gives no number or text; add its arguments")
        return value

    def _peers(self, cell: PaperCell) -> list[CellKey]:
        """The cells whose largest value a normalised cell is divided by."""
        if not cell.normalise:
            return []
        column = (cell.block, cell.key.column)
        return [key for key, other in self._paper.cells.items() if (other.block, key.column) == column]


def _rounded(value: Any) -> Any:
    return round(value, DECIMALS) if isinstance(value, float) else value
