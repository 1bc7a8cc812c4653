"""The shipped papers' figures that mean the same as a record's, for drawing beside our points."""

import re

from dse.catalog.catalog import Catalog
from dse.design.point import Point
from dse.report.fronts import Published
from dse.reproducing.cells import ECHOED, PaperCell
from dse.reproducing.papers import read_paper, shipped_papers

# An area is left out: a paper's is that of another core, in other cells.
COMPARABLE = ("cycles", "instructions", "code_bytes", "static_bytes")
_OF_ONE_OPERATION = re.compile(r"op_(cycles|instructions)\('(\w+)'\)")
WHOLE_JOB = ""


def published_figures(catalog: Catalog) -> list[Published]:
    found = []
    for path in shipped_papers():
        paper = read_paper(path, catalog)
        parts: dict[Point, dict[tuple[str, str], float]] = {}
        labels: dict[Point, str] = {}
        for cell in paper.cells.values():
            if (part := _part_of(cell)) and isinstance(cell.published, int | float):
                point = paper.targets.resolve(f"{cell.point} {cell.set}", cell.place)
                if isinstance(point, Point):
                    parts.setdefault(point, {})[part] = cell.published
                    labels[point] = f"{paper.name}: {cell.point} {cell.set}".strip()
        for point, values in parts.items():
            if figures := _of_the_job(point, values):
                found.append(Published(labels[point], point, figures))
    return found


def _part_of(cell: PaperCell) -> tuple[str, str] | None:
    """The figure that a cell gives, and the operation that it covers."""
    if cell.basis == ECHOED or cell.normalise:
        return None
    if cell.measure in COMPARABLE:
        return cell.measure, WHOLE_JOB
    match = _OF_ONE_OPERATION.fullmatch(cell.measure)
    return (match[1], match[2]) if match else None


def _of_the_job(point: Point, values: dict[tuple[str, str], float]) -> dict[str, float]:
    figures = {}
    for figure in COMPARABLE:
        if (figure, WHOLE_JOB) in values:
            figures[figure] = values[figure, WHOLE_JOB]
        elif all((figure, op) in values for op in point.job.ops):
            figures[figure] = sum(values[figure, op] for op in point.job.ops)
    return figures
