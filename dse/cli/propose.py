from typing import Annotated

from typer import Exit, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.design.job import JobChoice
from dse.design.settings import parse_flags
from dse.design.space import Scope
from dse.design.technology import Technology
from dse.exploration import open_space
from dse.measure.request import Options
from dse.propose import report
from dse.propose.discover import discover
from dse.propose.page import write_proposals_page
from dse.propose.starts import check_start_settings, standings
from dse.rewrite.unit.build import MAX_PROPOSALS
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    algs: flag.Algs = None,
    top: Annotated[
        int, Option(metavar="N", min=1, max=MAX_PROPOSALS, help="How many to propose at most.")
    ] = 5,
    max_area: Annotated[
        float | None, Option(metavar="GE", min=0, help="Limit the sum of their areas.")
    ] = None,
    space: Annotated[
        str, Option(metavar="FILE", help="A space's file, or a shipped space's name.")
    ] = "default",
    plot: flag.Plot = False,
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
    check_start_settings(scope.settings)
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        opened, kernels, unnamed = open_space(workspace, flag.split(algs), space, scope)
        found = discover(workspace, standings(workspace, opened, kernels, unnamed), top, max_area)
    emit(output, report.as_json(found), *report.as_tables(found), csv=report.as_flat_table(found))
    if plot:
        write_proposals_page(results / "proposals.html", found)
        remark(f"wrote {results / 'proposals.html'}")
    if idle := report.without_gain(found):
        limit = "" if max_area is None else f" within {max_area:g} GE"
        remark(f"no proposal{limit} gains on {', '.join(idle)}")
    unmeasured = [standing.algorithm for standing in found.standings if not standing.starts]
    if unmeasured:
        remark(f"dse: no point of {', '.join(unmeasured)} works; `dse pareto --all` gives the reasons")
    for record in found.failures:
        remark(f"dse: {record.algorithm} {record.id} is {record.status}: {record.reason}")
    if unmeasured or found.failures:
        raise Exit(1)
