from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from typer import Option

from dse.cli import options as flag
from dse.cli.output import Format, emit, remark, resolve
from dse.design.figures import caveats, on_request
from dse.design.job import JobChoice
from dse.design.settings import parse_flags
from dse.design.space import Scope
from dse.design.technology import GENERIC, Technology
from dse.measure.objectives import parse_limits, parse_objectives
from dse.measure.request import Options
from dse.report import fronts
from dse.report.filtering import RecordFilter, select
from dse.report.records import flat_row, summary_row
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    algs: flag.Algs = None,
    objectives: flag.Objectives = None,
    limit: Annotated[
        list[str] | None, Option(metavar="FIELD=MAX", help="Leave out points above this.")
    ] = None,
    constant_time: Annotated[
        bool, Option("--constant-time", help="Only points that passed that test.")
    ] = False,
    everything: Annotated[bool, Option("--all", help="Every current record, not only the fronts.")] = False,
    stale: Annotated[bool, Option("--stale", help="Like --all, with the stale records too.")] = False,
    plot: flag.Plot = False,
    settings: flag.Set = None,
    ops: flag.Ops = None,
    length: flag.Bytes = None,
    ad_length: flag.AdBytes = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    memory_pj: flag.MemoryPj = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Print the front of each algorithm, job, memory timing and cell library. Limits apply first."""
    figures = parse_objectives(flag.split(objectives))
    workspace = Workspace(results, Options(technology=Technology.read(liberty).with_memories(memory_pj)))
    flag.include(workspace, include)
    scope = Scope(parse_flags(settings or ()), JobChoice(flag.split(ops), length, ad_length))
    wanted = RecordFilter(flag.split(algs), scope, parse_limits(limit or ()), constant_time, stale=True)
    if liberty:  # without it, the fronts of every library are shown
        workspace.options.technology.require([*figures, *wanted.limits])
    selected = select(workspace, wanted)
    groups = fronts.groups((record for record in selected if stale or not record.stale), figures)
    shown = {group.conditions: group.records if everything or stale else group.front for group in groups}
    records = [record for members in shown.values() for record in members]
    if resolve(output) is Format.CSV:
        emit(output, None, csv=Table([flat_row(record) for record in records]))
    else:
        views = [
            Table([summary_row(r, figures) for r in members], str(title)) for title, members in shown.items()
        ]
        emit(output, [record.to_json() for record in records], *views)
    outdated = {record.id for record in selected if record.stale} - {r.id for r in selected if not r.stale}
    if outdated and not stale:
        remark(f"{len(outdated)} stale points are left out: `dse refresh` measures them again")
    for caveat in caveats([*figures, *wanted.limits]):
        remark(caveat)
    for figure in sorted(on_request([*figures, *wanted.limits])):
        _remark_on_unmeasured(workspace, wanted, figure)
    if not records:
        remark(f"no record in {workspace.store.path} fits; run `dse explore`, or loosen the limits")
    if plot:
        _plot(workspace, groups, figures)


def _remark_on_unmeasured(workspace: Workspace, wanted: RecordFilter, figure: str) -> None:
    limits = {name: limit for name, limit in wanted.limits.items() if name != figure}
    records = select(workspace, replace(wanted, limits=limits, stale=False))
    if lacking := sum(record.ok and getattr(record, figure) is None for record in records):
        library = "" if GENERIC.can_give(figure) else ", and give either one your --liberty"
        remark(
            f"{lacking} points have no {figure} yet, and are on no front; run `dse explore` with {figure} "
            f"among its --objectives, or `dse eval --point ID --objectives {figure}`{library}"
        )


def _plot(workspace: Workspace, groups: Sequence[fronts.Group], objectives: Sequence[str]) -> None:
    from dse.report.pareto_page import write_pareto_page
    from dse.reproduce.papers import published_points

    published = {point.id: labels for point, labels in published_points(workspace.catalog).items()}
    path = workspace.results / "pareto.html"
    write_pareto_page(path, groups, objectives, published)
    remark(f"wrote {path}")
