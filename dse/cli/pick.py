import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dse.cli import options as flag
from dse.cli.output import PlotFormat, emit, remark, remark_on_written
from dse.design.figures import caveats
from dse.design.settings import parse_flags
from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.request import Options
from dse.picking.measuring import DEFAULT_FORM_POINTS, DEFAULT_POINTS
from dse.picking.steps import NothingFits, pick
from dse.picking.workload import read_workload, requested_figures
from dse.report import pick_tables
from dse.report.pick_page import write_pick_page
from dse.report.tables import Table
from dse.store.picks import Pick, as_json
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
    settings: flag.Set = None,
    plot: flag.Plot = False,
    plot_as: flag.PlotAs = None,
    timing: Annotated[
        bool, Option("--timing", help="Time every rung too, and give energies if the library can.")
    ] = False,
    workers: flag.Workers = None,
    ray_address: flag.RayAddress = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    memory_pj: flag.MemoryPj = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Choose the hardware and the code that run a workload in the least cycles, time or energy."""
    options = Options(
        technology=Technology.read(liberty).with_memories(memory_pj),
        max_cycles=max_cycles,
        requested=requested_figures(file),
    )
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        try:
            workload = read_workload(file, workspace.catalog, parse_flags(settings or ()))
            chosen = pick(workspace, workload, _budget(budget), timing=timing)
        except NothingFits as error:
            remedies = as_json(error.remedies)
            rows = [{"remedy": number, **row} for number, remedy in enumerate(remedies, 1) for row in remedy]
            emit(output, {"id": None, "remedies": remedies}, Table(rows, "Limits to relax"))
            raise
    emit(output, chosen.to_answer(), *pick_tables.tables(chosen), csv=Table(pick_tables.flat_rows(chosen)))
    for warning in pick_tables.warnings(chosen):
        remark(f"warning: {warning}")
    for caveat in caveats(chosen.figures):
        remark(caveat)
    remark(f"{workspace.measured} points measured; {_coverage(chosen)}")
    if drawn_as := flag.plot_format(plot, plot_as):
        remark_on_written(_plot(results, drawn_as, chosen))


def _plot(results: Path, drawn_as: PlotFormat, chosen: Pick) -> list[Path]:
    if drawn_as is PlotFormat.HTML:
        write_pick_page(page := results / "pick.html", chosen)
        return [page]
    from dse.report.printed_pick import print_pick  # Matplotlib is slow to import

    return print_pick(results, drawn_as, chosen)


def _coverage(chosen: Pick) -> str:
    rows = chosen.explanation.coverage if chosen.explanation else ()
    seen, total = sum(row.seen for row in rows), sum(row.variants for row in rows)
    text = f"the store has {seen} of the {total} variants"
    return f"{text} (--budget N measures more)" if seen < total else text


def _budget(text: str | None) -> float | None:
    if text is None:
        return None
    if text.lower() == "all":
        return math.inf
    if not text.replace("_", "").isdecimal():
        raise InputError(f"--budget {text}: give a number of points, or all; 0 picks from the store as it is")
    return int(text.replace("_", ""))
