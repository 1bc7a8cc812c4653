import math
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dse.cli import options as flag
from dse.cli.output import Format, PlotFormat, emit, remark, remark_on_written
from dse.design.job import JobChoice
from dse.design.settings import parse_flags
from dse.design.space import Scope
from dse.design.technology import Technology
from dse.errors import InputError
from dse.exploration import open_space
from dse.measure.request import Options
from dse.proposing import report
from dse.proposing.choose import Allowance
from dse.proposing.discover import Discovery, discover
from dse.proposing.page import write_proposals_page
from dse.proposing.starts import check_start_settings, standings
from dse.proposing.summary import summarize
from dse.report.tables import Table
from dse.rewrite.unit.build import MAX_PROPOSALS
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    algs: flag.Algs = None,
    top: Annotated[
        int, Option(metavar="N", min=1, max=MAX_PROPOSALS, help="How many to propose at most.")
    ] = 5,
    max_area: Annotated[
        float | None,
        Option(metavar="GE", min=0, help="Limit their areas together, with any third read port."),
    ] = None,
    inputs: Annotated[
        int, Option(metavar="2|3", min=2, max=3, help="How many registers an instruction may read.")
    ] = 2,
    space: Annotated[
        str, Option(metavar="FILE", help="A space's file, or a shipped space's name.")
    ] = "default",
    summary: Annotated[bool, Option("--summary", help="Print one row for each algorithm instead.")] = False,
    plot: flag.Plot = False,
    plot_as: flag.PlotAs = None,
    workers: flag.Workers = None,
    ray_address: flag.RayAddress = None,
    settings: flag.Set = None,
    ops: flag.Ops = None,
    length: flag.Bytes = None,
    ad_length: flag.AdBytes = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Discover new instructions in the fastest code, build and prove them, and measure the gain."""
    options = Options(technology=Technology.read(liberty), max_cycles=max_cycles)
    scope = Scope(parse_flags(settings or ()), JobChoice(flag.split(ops), length, ad_length))
    drawn_as = flag.plot_format(plot, plot_as)
    if summary and drawn_as:
        raise InputError("--summary measures too few points for --plot; leave one of them out")
    check_start_settings(scope.settings)
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        opened, kernels, unnamed = open_space(workspace, flag.split(algs), space, scope)
        allowance = Allowance(top, math.inf if max_area is None else max_area)
        starts = standings(workspace, opened, kernels, unnamed, inputs)
        if summary:
            rows, records = summarize(workspace, starts, allowance)
            emit(output, rows, Table(rows))
        else:
            found = discover(workspace, starts, allowance)
            records = found.records
            _show(found, output, max_area)
            if drawn_as:
                remark_on_written(_plot(results, drawn_as, found))
    problems = report.problems(starts, records)
    for problem in problems:
        remark(f"dse: {problem}")
    if problems:
        raise Exit(1)


def _plot(results: Path, drawn_as: PlotFormat, found: Discovery) -> list[Path]:
    path = results / f"proposals.{drawn_as}"
    if drawn_as is PlotFormat.HTML:
        write_proposals_page(path, found)
    else:
        from dse.proposing.printed import print_proposals  # Matplotlib is slow to import

        print_proposals(path, found)
    return [path]


def _show(found: Discovery, output: Format | None, max_area: float | None) -> None:
    emit(output, report.as_json(found), *report.as_tables(found), csv=report.as_flat_table(found))
    if found.untried:
        remark(
            f"smaller gains on {', '.join(found.untried)} were not measured; name fewer algorithms for those"
        )
    if idle := report.without_gain(found):
        limit = "" if max_area is None else f" within {max_area:g} GE"
        remark(f"no proposal{limit} gains on {', '.join(idle)}")
