"""Objectives, limits and dominance. Less is better in every figure."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from dse import names
from dse.design.figures import DEFAULT_OBJECTIVES, FIGURES
from dse.errors import InputError
from dse.measure.record import Record

Matrix = NDArray[np.float64]


def parse_objectives(spellings: Sequence[str], place: str = "--objectives") -> tuple[str, ...]:
    chosen = (names.choose(spelling, FIGURES, "figure", place) for spelling in spellings)
    return tuple(dict.fromkeys(chosen)) or DEFAULT_OBJECTIVES


def parse_limits(flags: Iterable[str]) -> dict[str, float]:
    """Reads flags such as `area_ge=2500` or `area_ge<=2500`. Of two on one figure, the lower counts."""
    limits: dict[str, float] = {}
    for flag in flags:
        name, _, text = flag.partition("=")
        figure = names.choose(name.strip(" <"), FIGURES, "figure", "--limit")
        try:
            limit = float(text)
        except ValueError:
            limit = float("nan")
        if not limit >= 0:
            raise InputError(f"--limit {flag}: write FIELD=MAX with a plain number, such as {figure}=2500")
        limits[figure] = min(limit, limits.get(figure, limit))
    return limits


def figures(records: Sequence[Record], objectives: Sequence[str]) -> Matrix:
    rows = [[getattr(record, objective) for objective in objectives] for record in records]
    return np.array(rows, dtype=np.float64).reshape(len(records), len(objectives))


def non_dominated(values: Matrix) -> NDArray[np.bool_]:
    """Marks the rows that no other row equals or beats in every column while beating it in one.

    Equal rows do not dominate each other, so they are all marked or none is.
    """
    import moocore  # only the commands that find fronts should wait for this import

    return np.asarray(moocore.is_nondominated(values, keep_weakly=True))


def front(records: Iterable[Record], objectives: Sequence[str]) -> list[Record]:
    """The non-dominated among the records that are right and have these figures, best first."""
    usable = [r for r in records if r.ok and all(getattr(r, name) is not None for name in objectives)]
    kept = non_dominated(figures(usable, objectives))
    members = [record for record, keep in zip(usable, kept, strict=True) if keep]
    return sorted(members, key=lambda record: ([getattr(record, name) for name in objectives], record.id))
