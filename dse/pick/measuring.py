"""Decides which points to measure for a workload, and measures them."""

import math
from collections.abc import Callable, Sequence
from itertools import chain

from dse.catalog.knobs import Values
from dse.design.point import Point
from dse.pick.unit_forms import in_turns
from dse.pick.variant_space import VariantSpace
from dse.workers.workspace import Workspace

DEFAULT_POINTS = 480  # what the search tops the store up to when no budget is given
DEFAULT_FORM_POINTS = 240  # the same, for points on other forms of the units
EARLY_FORMS_DIVISOR = 3  # before the search, the units' forms get at most a third of what is left


class Measuring:
    """Spends a budget of new points on the algorithms of one workload.

    A list "for each space" has a row for each algorithm's space, in the order of `spaces`.
    """

    def __init__(self, workspace: Workspace, spaces: Sequence[VariantSpace], budget: float | None) -> None:
        """With no budget, it tops the store up to the default numbers of points."""
        self._workspace, self._spaces, self._tops_up = workspace, spaces, budget is None
        self._last_point = workspace.measured + (math.inf if budget is None else budget)

    @property
    def _left(self) -> float:
        return self._last_point - self._workspace.measured

    def run(self) -> None:
        spaces = self._spaces
        self._measure([[*s.one_for_each_ise(), *s.one_for_each_value(), *s.unfinished()] for s in spaces])
        sizes = [len(space.searched) for space in spaces]
        seen = [space.count_known(space.searched) for space in spaces]
        if self._tops_up:
            quotas = self._deal_out(DEFAULT_POINTS, sizes)
            self._search([quota - count for quota, count in zip(quotas, seen, strict=True)])
            self._measure_forms(self._promising_forms)
            return
        reserved = 0 if math.isinf(self._left) else self._left - self._left // EARLY_FORMS_DIVISOR
        self._measure_forms(self._promising_forms, reserved)
        unseen = [size - count for size, count in zip(sizes, seen, strict=True)]
        self._search(self._deal_out(self._left, unseen))
        self._measure_forms(self._promising_forms)
        self._measure_forms(lambda: [space.unit_forms.usable(space.known) for space in spaces])

    def _search(self, counts: Sequence[int]) -> None:
        for space, count in zip(self._spaces, counts, strict=True):
            if count > 0:
                space.search(count)

    def _promising_forms(self) -> list[list[Point]]:
        rows = [space.unit_forms.promising(space.known) for space in self._spaces]
        quotas = self._deal_out(DEFAULT_FORM_POINTS, [len(row) for row in rows])
        return [row[:quota] for row, quota in zip(rows, quotas, strict=True)]

    def _measure_forms(self, wanted: Callable[[], list[list[Point]]], reserved: float = 0) -> None:
        """Tries each knob value once before its other points, since the value may not suit the kernel."""
        tried: set[Point] = set()
        while True:
            rows = wanted()
            trials = [s.unit_forms.one_for_each_value(row) for s, row in zip(self._spaces, rows, strict=True)]
            batch = rows if tried.issuperset(chain(*trials)) else trials
            if tried.issuperset(chain(*batch)):
                return
            tried.update(*batch)
            self._measure([[point.changes for point in row] for row in batch], reserved)

    def _measure(self, variants: Sequence[Sequence[Values]], reserved: float = 0) -> None:
        """Measures variants for each space, which take turns, and leaves `reserved` points of the budget."""
        rows = [map(space.missing, row) for space, row in zip(self._spaces, variants, strict=True)]
        points: dict[Point, None] = {}
        for missing in in_turns(rows):
            if len(points.keys() | missing) <= self._left - reserved:
                points |= dict.fromkeys(missing)
        if points:
            self._workspace.measure(points)
            for space in self._spaces:
                space.refresh()

    def _deal_out(self, points: float, room: Sequence[int]) -> list[int]:
        """Gives each space a variant in turn, while the points last and the space has room for more."""
        shares = [0] * len(self._spaces)
        for _ in range(max(room)):
            for index, space in enumerate(self._spaces):
                if shares[index] < room[index] and len(space.calls) <= points:
                    shares[index] += 1
                    points -= len(space.calls)
        return shares
