from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dse.cli import options as flag
from dse.cli.output import PlotFormat, emit, remark, remark_on_written
from dse.design.technology import Technology
from dse.measure.request import Options
from dse.report.tables import Table
from dse.reproducing.comparison import Comparison
from dse.reproducing.papers import Paper
from dse.reproducing.steps import reproductions
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    name: Annotated[
        str | None, Argument(metavar="PAPER", help="A shipped paper or a file. Default: every shipped paper.")
    ] = None,
    table: Annotated[
        list[str] | None, Option("--table", metavar="NAME[,NAME]", help="Only these tables.")
    ] = None,
    sources: Annotated[
        Path | None, Option(metavar="DIR", help="The code that a study measured: a folder for each row.")
    ] = None,
    plot: flag.Plot = False,
    plot_as: flag.PlotAs = None,
    best: Annotated[bool, Option(help="Search for our best point beside each implementation.")] = True,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    memory_pj: flag.MemoryPj = None,
    max_cycles: flag.MaxCycles = None,
    workers: flag.Workers = None,
    ray_address: flag.RayAddress = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Measure a paper's tables, and print each published figure beside ours."""
    options = Options(technology=Technology.read(liberty).with_memories(memory_pj), max_cycles=max_cycles)
    wanted, found = flag.split(",".join(table or ())), []
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        for reproduction in reproductions(workspace, name, wanted, sources, best=best):
            found.append(reproduction)
            if drawn_as := flag.plot_format(plot, plot_as):
                remark_on_written(_plot(results, drawn_as, reproduction.paper, reproduction.comparisons))
    rows = [row for each in found for row in each.rows]
    emit(output, rows, *(shown for each in found for shown in each.tables), csv=Table(rows))
    problems = dict.fromkeys(problem for each in found for problem in each.problems)
    for problem in problems:
        remark(f"dse: {problem}")
    if problems:
        raise Exit(1)


def _plot(results: Path, drawn_as: PlotFormat, paper: Paper, comparisons: list[Comparison]) -> list[Path]:
    if drawn_as is PlotFormat.HTML:
        from dse.reproducing.plot import write_figures  # both are slow to import

        write_figures(page := results / f"{paper.name}.html", paper, comparisons)
        return [page]
    from dse.reproducing.printed import print_figures

    return print_figures(results, drawn_as, paper, comparisons)
