"""Decides which points to measure for a workload, and measures them."""

import math
from collections.abc import Callable, Sequence
from itertools import chain

from dse.catalog.knobs import Values
from dse.design.point import Point
from dse.picking.candidates import Variant
from dse.picking.prospects import decisive_forms, hoped_for
from dse.picking.unit_forms import in_turns
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import Workload
from dse.workers.workspace import Workspace

DEFAULT_POINTS = 480  # what the search tops the store up to when no budget is given
DEFAULT_FORM_POINTS = 240  # the same, for points on other forms of the units
DECISIVE_SHARE = 1 / 4  # of a budget, this much is held back for the forms that the limits make decisive
NEIGHBOURS_SHARE = 1 / 2  # of what is left by then, this much may go to the neighbours of the best choice
EARLY_FORMS_SHARE = 1 / 3  # likewise, to the units' forms before the search


class Measuring:
    """Spends a budget of new points on the algorithms of one workload.

    `spaces` has one for each of the workload's algorithms, and then any that only the speed-up needs. A list
    "for each space" has its rows in that order.
    """

    def __init__(self, workspace: Workspace, workload: Workload, spaces: Sequence[VariantSpace]) -> None:
        self._workspace, self._workload, self._spaces = workspace, workload, spaces
        self._own_spaces = spaces[: len(workload.algorithms)]
        self._last_point = math.inf
        self._held_back = 0

    def top_up(self) -> None:
        """Measures until the store has the default numbers of points, so a second call measures nothing."""
        spaces = self._spaces
        self._measure([[*s.one_for_each_ise(), *s.one_for_each_value(), *s.unfinished()] for s in spaces])
        quotas = self._deal_out(DEFAULT_POINTS, [len(space.searched) for space in spaces], by_cost=True)
        self._search([quota - s.count_known(s.searched) for quota, s in zip(quotas, spaces, strict=True)])
        self._measure_forms(self._promising_forms)
        self._measure_decisive_forms()

    def spend(self, budget: float) -> None:
        """Measures `budget` new points, those first that are the most likely to change the choice."""
        spaces = self._spaces
        if math.isinf(budget):
            self._measure([[*(point.changes for point in s.searched), *s.unfinished()] for s in spaces])
            self._measure_forms(self._usable_forms)
            return
        self._last_point = self._workspace.measured + budget
        self._measure([space.one_for_each_ise()[:1] for space in spaces])  # without these there is no choice
        steps: list[Callable[[], None]] = [
            lambda: self._measure([[*space.one_for_each_ise(), *space.unfinished()] for space in spaces]),
            self._measure_neighbours,
            lambda: self._measure([space.one_for_each_value() for space in spaces]),
            lambda: self._measure_forms(self._promising_forms, EARLY_FORMS_SHARE),
            self._search_with_what_is_left,
            lambda: self._measure_forms(self._promising_forms),
            lambda: self._measure_forms(self._usable_forms),
        ]
        for held_back in (int(budget * DECISIVE_SHARE), 0):
            for step in steps:
                self._held_back, before = held_back, self._workspace.measured
                if self._left > 0:
                    step()
                self._held_back = 0
                if self._left > 0 and (step is steps[0] or self._workspace.measured > before):
                    self._measure_decisive_forms()

    def spend_on_decisive_forms(self, budget: float) -> None:
        self._last_point = self._workspace.measured + budget
        self._measure_decisive_forms()

    @property
    def _left(self) -> float:
        return self._last_point - self._workspace.measured - self._held_back

    def _measure_decisive_forms(self) -> None:
        """A form that turns out slower than hoped can make another one decisive, so this goes in rounds."""
        while self._left > 0:
            forms = decisive_forms(self._workspace, self._workload, self._own_spaces)
            if not self._measure_in_order([(form, form.untried.changes) for form in forms if form.untried]):
                return

    def _measure_neighbours(self) -> None:
        """Changes one knob at a time in the best choice so far, mostly where its cycles go."""
        chosen = hoped_for(self._workspace, self._workload, self._own_spaces)
        ranked = [
            (variant.cycles / rank, variant, neighbour)
            for variant, space in zip(chosen, self._own_spaces, strict=False)
            for rank, neighbour in enumerate(space.neighbours(variant.records[0].changes), 1)
        ]
        ranked.sort(key=lambda row: -row[0])
        self._measure_in_order([(variant, neighbour) for _, variant, neighbour in ranked], NEIGHBOURS_SHARE)

    def _search_with_what_is_left(self) -> None:
        unseen = [len(space.searched) - space.count_known(space.searched) for space in self._spaces]
        self._search(self._deal_out(self._left, unseen))

    def _search(self, counts: Sequence[int]) -> None:
        for space, count in zip(self._spaces, counts, strict=True):
            if count > 0:
                space.search(count)

    def _usable_forms(self) -> list[list[Point]]:
        return [space.unit_forms.usable(space.known) for space in self._spaces]

    def _promising_forms(self) -> list[list[Point]]:
        rows = [space.unit_forms.promising(space.known) for space in self._spaces]
        quotas = self._deal_out(DEFAULT_FORM_POINTS, [len(row) for row in rows], by_cost=True)
        return [row[:quota] for row, quota in zip(rows, quotas, strict=True)]

    def _measure_forms(self, wanted: Callable[[], list[list[Point]]], share: float = 1) -> None:
        """Tries each knob value once before its other points, since the value may not suit the kernel."""
        tried: set[Point] = set()
        last_point = self._workspace.measured + self._left * share
        while True:
            rows = wanted()
            trials = [s.unit_forms.one_for_each_value(row) for s, row in zip(self._spaces, rows, strict=True)]
            batch = rows if tried.issuperset(chain(*trials)) else trials
            if tried.issuperset(chain(*batch)):
                return
            tried.update(*batch)
            self._measure(
                [[point.changes for point in row] for row in batch], last_point - self._workspace.measured
            )

    def _measure(self, variants: Sequence[Sequence[Values]], most: float = math.inf) -> None:
        """Measures variants for each space. The spaces take turns, within `most` points and the budget."""
        rows = [map(space.missing, row) for space, row in zip(self._spaces, variants, strict=True)]
        self._measure_whole_variants(in_turns(rows), min(most, self._left))

    def _measure_in_order(self, variants: Sequence[tuple[Variant, Values]], share: float = 1) -> int:
        """Each variant comes with a measured one of its algorithm. Returns the number of new points."""
        space_of = {space.algorithm.kernel.name: space for space in self._own_spaces}
        missing = [space_of[measured.algorithm].missing(changes) for measured, changes in variants]
        return self._measure_whole_variants(missing, self._left * share)

    def _measure_whole_variants(self, missing: Sequence[Sequence[Point]], most: float) -> int:
        """A variant is of use only with all of its points, so it gets all or none."""
        points: dict[Point, None] = {}
        for of_one_variant in missing:
            if len(points.keys() | of_one_variant) <= most:
                points |= dict.fromkeys(of_one_variant)
        if points:
            self._workspace.measure(points)
            for space in self._spaces:
                space.refresh()
        return len(points)

    def _deal_out(self, points: float, room: Sequence[int], *, by_cost: bool = False) -> list[int]:
        """Gives each space a variant in turn, while the points last and the space has room for more.

        `by_cost` counts a point of a long job as several, and lets its space sit out as many turns.
        """
        costs = [space.point_cost if by_cost else 1 for space in self._spaces]
        shares = [0] * len(self._spaces)
        for turn in range(max(most * cost for most, cost in zip(room, costs, strict=True))):
            for index, (space, cost) in enumerate(zip(self._spaces, costs, strict=True)):
                price = cost * len(space.calls)
                if turn % cost == 0 and shares[index] < room[index] and price <= points:
                    shares[index] += 1
                    points -= price
        return shares
