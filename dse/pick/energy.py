"""Toggles on shared hardware. A job's own record lacks the other jobs' units, which switch while idle."""

from collections.abc import Sequence

from dse.measure.toggles import measure_toggles
from dse.pick.image import Image, Selection
from dse.store.workspace import Workspace


def toggles_with_idle_units(workspace: Workspace, selection: Selection, weights: Sequence[float]) -> int:
    """The weighted sum, with every job on the whole of the selection's hardware."""
    image, total = Image(workspace, selection), 0.0
    for bench, weight in zip(image.benches, weights, strict=True):
        total += weight * sum(measure_toggles(bench.on(image.hardware)).values())
    return round(total)
