"""Describes points by numbers that mean the same in every algorithm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dse.measure.objectives import Matrix
from dse.search.arena import ABSENT, Arena

NUMBER_SPAN = 1.5  # a number's extremes differ about as much as two words do
ZERO_COUNTS_AS = 0.5  # a knob's value 0 has no logarithm, so it stands one halving below 1


class Trait(NamedTuple):
    """Something that a point has more or less of, such as `zba` in its `ise`, or the size of `unroll`."""

    knob: str  # empty for being a point of one particular arena
    word: str  # empty for the size of a number


def describe(arenas: Sequence[Arena]) -> tuple[list[Trait], dict[Arena, Matrix]]:
    """The traits that tell these arenas' points apart, and for each point how much it has of them."""
    columns = {arena: _columns(arena, place) for place, arena in enumerate(arenas)}
    traits = sorted({trait for own in columns.values() for trait in own})
    features = {
        arena: np.column_stack([own.get(trait, np.zeros(len(arena.points))) for trait in traits])
        for arena, own in columns.items()
    }
    varies = np.ptp(np.vstack(list(features.values())), axis=0) > 0
    return (
        [trait for trait, kept in zip(traits, varies, strict=True) if kept],
        {arena: rows[:, varies] for arena, rows in features.items()},
    )


def _columns(arena: Arena, place: int) -> dict[Trait, Matrix]:
    columns = {Trait("", f"{arena.family} {place}"): np.ones(len(arena.points))}
    for (knob, levels), codes in zip(arena.levels.items(), arena.codes.T, strict=True):
        for word, amounts in _amounts(levels).items():
            columns[Trait(knob, word)] = amounts[codes]
    return columns


def _amounts(levels: Sequence[str]) -> dict[str, Matrix]:
    """For each trait of one knob, by its word: how much of it each of the knob's levels has.

    A number counts by its logarithm. A word, or a part of `a+b`, counts 1 where it is present.
    """
    if all(level.isdecimal() or level == ABSENT for level in levels):
        is_given = np.array([level != ABSENT for level in levels])
        sizes = np.log([max(int(level), ZERO_COUNTS_AS) for level in levels if level != ABSENT])
        scaled = np.zeros(len(levels))
        scaled[is_given] = NUMBER_SPAN * (sizes - sizes.min()) / (np.ptp(sizes) or 1)
        return {"": scaled, ABSENT: 1.0 - is_given}
    words = {word for level in levels for word in level.split("+")}
    return {word: np.array([float(word in level.split("+")) for level in levels]) for word in words}
