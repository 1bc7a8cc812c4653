"""The flags that commands share, and their translation into the library's terms."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dse.catalog.kernels import Kernel
from dse.cli.output import Format, PlotFormat
from dse.design import variants
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.settings import check_settings, parse_flags
from dse.design.space import Scope
from dse.errors import InputError
from dse.measure.request import MAX_CYCLES_LIMIT
from dse.measure.unit_check import check_own_units
from dse.workers.pool import MAX_WORKERS
from dse.workers.workspace import Workspace

KernelName = Annotated[str | None, Argument(metavar="NAME|DIR", help="An algorithm, or a kernel's folder.")]
Algs = Annotated[str | None, Option("--algs", metavar="all|NAME,...|DIR", help="The algorithms.")]
PointId = Annotated[str | None, Option("--point", metavar="ID", help="A stored point.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KNOB=V[,V]", help="Knob values; may be repeated.")]
Ops = Annotated[str | None, Option("--ops", metavar="A,B", help="The operations to time.")]
Bytes = Annotated[int | None, Option("--bytes", metavar="N", help="The message length.")]
AdBytes = Annotated[int | None, Option("--ad-bytes", metavar="N", help="The length of associated data.")]
Include = Annotated[
    list[Path] | None, Option("--include", metavar="DIR", help="A folder of your own kernels or units.")
]
LibertyFile = Annotated[
    list[Path] | None,
    Option("--liberty", metavar="FILE", help="Your cell library; repeat it for each of its files."),
]
Timing = Annotated[bool, Option("--timing", help="Also find the clock period and the critical path.")]
MemoryPj = Annotated[
    str | None,
    Option(
        "--memory-pj", metavar="fetch=N,read=N,write=N", help="The energy of one access to memory, in pJ."
    ),
]
MaxCycles = Annotated[
    int | None,
    Option("--max-cycles", metavar="N", min=1, max=MAX_CYCLES_LIMIT, help="Stop a call after N cycles."),
]
Output = Annotated[
    Format | None,
    Option("--format", case_sensitive=False, help="Default: table on a terminal, json otherwise."),
]
Results = Annotated[Path, Option("--results", metavar="DIR", help="The folder of the store and reports.")]
Workers = Annotated[
    int | None,
    Option(
        "--workers",
        metavar="N",
        min=1,
        max=MAX_WORKERS,
        help="Default: one for each processor; 1 needs no Ray.",
    ),
]
RayAddress = Annotated[
    str | None, Option("--ray-address", metavar="ADDRESS", help="Use an existing Ray cluster.")
]
Objectives = Annotated[str | None, Option("--objectives", metavar="A,B", help="The figures to minimize.")]
Plot = Annotated[bool, Option("--plot", help="Also draw the result, into the results folder.")]
PlotAs = Annotated[
    PlotFormat | None,
    Option(
        "--plot-format", case_sensitive=False, help="Draw a page (html, the default) or figures for print."
    ),
]
Columns = Annotated[
    str | None, Option("--columns", metavar="A,B", help="The table's columns, in this order.")
]


def split(text: str | None) -> list[str]:
    """The items of a comma-separated flag. A folder's own name may hold commas."""
    if text and "/" in text and Path(text).is_dir():
        return [text]
    return [item.strip() for item in (text or "").split(",") if item.strip()]


def plot_format(plot: bool, chosen: PlotFormat | None) -> PlotFormat | None:
    """None for no plot. Naming a format asks for one."""
    return chosen or (PlotFormat.HTML if plot else None)


def include(workspace: Workspace, folders: Sequence[Path] | None) -> None:
    for folder in folders or ():
        workspace.catalog.include(folder)
    check_own_units(workspace.catalog.platform)


def scope(
    workspace: Workspace, kernels: Sequence[Kernel], flags: Sequence[str] | None, job: JobChoice | None = None
) -> Scope:
    return Scope(
        check_settings(parse_flags(flags or ()), kernels, workspace.catalog.platform), job or JobChoice()
    )


def chosen_point(
    workspace: Workspace, name: str | None, point_id: str | None, flags: Sequence[str] | None, job: JobChoice
) -> Point:
    """A kernel's point by its flags; or a stored point, with whatever the flags change."""
    if (name is None) == (point_id is None):
        raise InputError("give an algorithm's name or folder, or else --point ID")
    base = Scope()
    if point_id is not None:
        record = workspace.stored(point_id)
        point, name = record.point, record.algorithm
        if not flags and job == JobChoice([]):
            return point
        base = Scope({knob: [value] for knob, value in point.changes.items()}, JobChoice.of(point.job))
    kernel = workspace.catalog.kernel(str(name))
    check_own_units(workspace.catalog.platform)  # a kernel's folder may hold one
    wanted = scope(workspace, [kernel], flags, job).over(base)
    return variants.one_point(
        kernel, workspace.catalog.platform, wanted.settings, wanted.job.for_kernel(kernel)
    )
