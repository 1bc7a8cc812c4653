from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dse import names
from dse.cli import options as flag
from dse.cli.output import PlotFormat, emit, remark, remark_on_written
from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.request import Options
from dse.report.tables import Table
from dse.reproduce import views
from dse.reproduce.best import contests
from dse.reproduce.comparison import Comparison, compare
from dse.reproduce.papers import Paper, read_paper, shipped_papers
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
    rows: list[dict[str, object]] = []
    shown: list[Table] = []
    failures: list[str] = []
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        papers = [
            read_paper(file, workspace.catalog, sources, has_library=options.technology.has_timing)
            for file in ([name] if name else shipped_papers())
        ]
        if sources and not any(paper.ranked for paper in papers):
            raise InputError(f"--sources: {name} measures no folders of yours; leave the flag out")
        for paper, tables in _chosen_tables(papers, flag.split(",".join(table or ()))):
            comparisons = compare(paper, workspace, tables)
            rivals = contests(paper, comparisons, workspace) if best else []
            rows += views.rows(paper, comparisons, rivals)
            shown += [*views.tables(paper, comparisons), *views.best_tables(paper, rivals)]
            if drawn_as := flag.plot_format(plot, plot_as):
                remark_on_written(_plot(results, drawn_as, paper, comparisons))
            failures += [found.problem for found in comparisons if found.failed]
    emit(output, rows, *shown, csv=Table(rows))
    for failure in dict.fromkeys(failures):
        remark(f"dse: {failure}")
    if failures:
        raise Exit(1)


def _plot(results: Path, drawn_as: PlotFormat, paper: Paper, comparisons: list[Comparison]) -> list[Path]:
    if drawn_as is PlotFormat.HTML:
        from dse.reproduce.plot import write_figures  # both are slow to import

        write_figures(page := results / f"{paper.name}.html", paper, comparisons)
        return [page]
    from dse.reproduce.printed import print_figures

    return print_figures(results, drawn_as, paper, comparisons)


def _chosen_tables(papers: list[Paper], wanted: list[str]) -> list[tuple[Paper, list[str]]]:
    if not wanted:
        return [(paper, list(paper.titles)) for paper in papers]
    if len(papers) > 1:
        raise InputError(f"--table needs a paper; name one of {', '.join(paper.name for paper in papers)}")
    [paper] = papers
    spellings = [table.lower().removeprefix("table").strip() for table in wanted]
    return [(paper, [names.choose(table, paper.titles, "table", paper.name) for table in spellings])]
