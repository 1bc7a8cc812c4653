"""Shift registers in a loop: the longer its body, the more moves turn into changes of name."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

Word = TypeVar("Word")


class Step(NamedTuple, Generic[Word]):
    """One round's shift. Both lists of places start with the newest value."""

    before: list[Word]
    moves: list[tuple[Word, Word]]  # (to, from), in order; the first overwrites the oldest value
    after: list[Word]  # the round puts its new value in after[0]


def steps(places: Sequence[Word], unroll: int) -> list[Step[Word]]:
    """The shifts of a loop body of `unroll` rounds, after which every name is back in its place.

    `unroll` divides the number of places, or is a multiple of it.
    """
    result = []
    before = list(places)
    for _ in range(unroll):
        *kept, free = before
        moves = []
        for age in range(len(kept) - unroll, -1, -unroll):
            moves.append((free, kept[age]))
            kept[age], free = free, kept[age]
        result.append(Step(before, moves, [free, *kept]))
        before = result[-1].after
    return result
