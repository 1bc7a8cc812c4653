import math
from typing import Annotated

from typer import Argument, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.design.figures import caveats
from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.request import Options
from dse.pick import views
from dse.pick.measuring import DEFAULT_FORM_POINTS, DEFAULT_POINTS
from dse.pick.picking import NothingFits, pick
from dse.pick.workload import read_workload
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace

BUDGET_HELP = (
    f"How many new points to measure. Default: until the store has {DEFAULT_POINTS} for the workload, "
    f"and {DEFAULT_FORM_POINTS} on other forms of their units."
)


def command(
    file: Annotated[
        str, Argument(metavar="WORKLOAD.toml", help="A workload's file, or a shipped one's name.")
    ],
    budget: Annotated[str | None, Option(metavar="N|all", help=BUDGET_HELP)] = None,
    plot: flag.Plot = False,
    workers: flag.Workers = None,
    ray_address: flag.RayAddress = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Choose the hardware and the code that run a workload in the fewest cycles within its limits."""
    options = Options(technology=Technology.read(liberty), max_cycles=max_cycles)
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        try:
            chosen = pick(workspace, read_workload(file, workspace.catalog), _budget(budget))
        except NothingFits as error:
            rows = [{"remedy": n, **row} for n, remedy in enumerate(error.remedies, 1) for row in remedy]
            emit(output, {"id": None, "remedies": error.remedies}, Table(rows, "Limits to relax"))
            raise
    emit(output, chosen, *views.tables(chosen), csv=Table(views.flat_rows(chosen)))
    for warning in views.warnings(chosen):
        remark(f"warning: {warning}")
    for caveat in caveats(chosen):
        remark(caveat)
    seen, total = (sum(row[name] for row in chosen["coverage"]) for name in ("seen", "variants"))
    more = " (--budget N measures more)" * (seen < total)
    remark(f"{workspace.measured} points measured; the store has {seen} of the {total} variants{more}")
    if plot:
        views.write_pick_page(results / "pick.html", chosen)
        remark(f"wrote {results / 'pick.html'}")


def _budget(text: str | None) -> float | None:
    if text is None:
        return None
    if text.lower() == "all":
        return math.inf
    if not text.replace("_", "").isdecimal():
        raise InputError(f"--budget {text}: give a number of points, or all; 0 picks from the store as it is")
    return int(text.replace("_", ""))
