"""Looks at more points than the budget can measure, so that the budget goes to those that are on a front."""

from collections.abc import Sequence

from dse.search.arena import Arena, open_points
from dse.search.studies import SamplerName, Studies

SCOUTS_PER_POINT = 1.5  # of the budget
LONGEST_SCOUTED = 600_000  # cycles; a longer job has no quick look


class Scouting(Studies):
    """A guided search of its own, on copies of the arenas, which is told estimates in place of records."""

    def __init__(self, arenas: Sequence[Arena], seed: int) -> None:
        self.copies = {arena: arena.copy() for arena in arenas}
        for copy in self.copies.values():
            _close_if_long(copy)
        super().__init__(list(self.copies.values()), SamplerName.GUIDED, seed)

    def tell(
        self, arena: Arena, index: int, values: Sequence[float] | None, cycles: int | None = None
    ) -> None:
        super().tell(arena, index, values, cycles)
        _close_if_long(arena)

    def count_for(self, budget: int) -> int:
        return min(int(SCOUTS_PER_POINT * budget), open_points(self.arenas))


def _close_if_long(arena: Arena) -> None:
    if arena.cycles and arena.cycles[0] > LONGEST_SCOUTED:
        arena.open[:] = False
