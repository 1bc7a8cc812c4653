from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from dse.cli import options as flag
from dse.cli.output import Format, PlotFormat, emit, remark, remark_on_written, resolve
from dse.design.figures import caveats, on_request
from dse.design.job import JobChoice
from dse.design.settings import parse_flags
from dse.design.space import Scope, read_space
from dse.design.technology import GENERIC, Technology
from dse.measure.objectives import parse_limits, parse_objectives
from dse.measure.record import Record
from dse.measure.request import Options
from dse.report import fronts, summary
from dse.report.filtering import RecordFilter, select
from dse.report.records import flat_row, knob_cells, summary_row
from dse.report.tables import Table, with_columns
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
    summarize: Annotated[
        bool, Option("--summary", help="Only the fastest points without units and with them.")
    ] = False,
    columns: flag.Columns = None,
    plot: flag.Plot = False,
    plot_as: flag.PlotAs = None,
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
    if summarize:
        _emit_summary(output, _summaries(workspace, wanted), flag.split(columns))
    else:
        _emit_records(output, shown, figures, flag.split(columns))
    outdated = {record.id for record in selected if record.stale} - {r.id for r in selected if not r.stale}
    if outdated and not stale:
        remark(f"{len(outdated)} stale points are left out: `dse refresh` measures them again")
    for caveat in caveats([*figures, *wanted.limits]):
        remark(caveat)
    for figure in sorted(on_request([*figures, *wanted.limits])):
        _remark_on_unmeasured(workspace, wanted, figure)
    if not records:
        remark(f"no record in {workspace.store.path} fits; run `dse explore`, or loosen the limits")
    if drawn_as := flag.plot_format(plot, plot_as):
        remark_on_written(_plot(workspace, drawn_as, groups, figures, _summaries(workspace, wanted)))


def _emit_records(
    output: Format | None,
    shown: Mapping[fronts.Conditions, Sequence[Record]],
    figures: Sequence[str],
    columns: Sequence[str],
) -> None:
    def row(record: Record) -> dict[str, object]:
        if columns:
            return summary_row(record, figures) | flat_row(record) | knob_cells(record)
        return flat_row(record) if resolve(output) is Format.CSV else summary_row(record, figures)

    if resolve(output) is Format.JSON and not columns:
        emit(output, [record.to_json() for members in shown.values() for record in members])
        return
    views = [Table(list(map(row, members)), str(title)) for title, members in shown.items()]
    views = with_columns(views, columns) if columns else views
    rows = [row for view in views for row in view.rows]
    emit(output, rows, *views, csv=Table(rows))


def _emit_summary(output: Format | None, found: Sequence[summary.Summary], columns: Sequence[str]) -> None:
    rows = [each.to_json() for each in found]
    if columns:
        (table,) = with_columns([Table(rows, summary.TITLE)], columns)
        emit(output, table.rows, table)
    else:
        emit(output, rows, summary.table(found), summary.proposals_table(found), csv=Table(rows))


def _summaries(workspace: Workspace, wanted: RecordFilter) -> list[summary.Summary]:
    """A point that a limit leaves out has been seen all the same."""
    seen = select(workspace, replace(wanted, limits={}, constant_time=False, stale=False))
    space = read_space("default", workspace.catalog)
    return summary.summarize(workspace, seen, space, {record.id for record in select(workspace, wanted)})


def _remark_on_unmeasured(workspace: Workspace, wanted: RecordFilter, figure: str) -> None:
    limits = {name: limit for name, limit in wanted.limits.items() if name != figure}
    records = select(workspace, replace(wanted, limits=limits, stale=False))
    if lacking := sum(record.ok and getattr(record, figure) is None for record in records):
        library = "" if GENERIC.can_give(figure) else ", and give either one your --liberty"
        remark(
            f"{lacking} points have no {figure} yet, and are on no front; run `dse explore` with {figure} "
            f"among its --objectives, or `dse eval --point ID --objectives {figure}`{library}"
        )


def _plot(
    workspace: Workspace,
    drawn_as: PlotFormat,
    groups: Sequence[fronts.Group],
    objectives: Sequence[str],
    summaries: Sequence[summary.Summary],
) -> list[Path]:
    from dse.reproducing.papers import published_points  # these are slow to import
    from dse.reproducing.published import published_figures

    published, path = published_figures(workspace.catalog), workspace.results / f"pareto.{drawn_as}"
    if drawn_as is PlotFormat.HTML:
        from dse.report.pareto_page import write_pareto_page

        methods = {point.id: labels for point, labels in published_points(workspace.catalog).items()}
        write_pareto_page(path, groups, objectives, summaries, methods, published)
        return [path]
    from dse.report.printed_fronts import print_fronts, print_summary

    overview = [path] if print_summary(path, summaries) else []
    return overview + print_fronts(workspace.results, drawn_as, groups, objectives, published)
