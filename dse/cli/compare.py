from typing import Annotated

from typer import Argument, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.report import compare
from dse.report.tables import Table, with_columns
from dse.workers.picks import is_current, stored_pick
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    ids: Annotated[list[str], Argument(metavar="ID ID...", help="Stored points or picks.")],
    columns: flag.Columns = None,
    labels: Annotated[str | None, Option(metavar="A,B", help="A name for each id, in its place.")] = None,
    include: flag.Include = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Put stored points or picks side by side. Speed-ups are over the first."""
    workspace = Workspace(results)
    flag.include(workspace, include)
    entries = compare.compared([_entry(workspace, each) for each in ids])
    if labels is not None:
        entries = compare.labelled(entries, flag.split(labels))
    table = Table(compare.rows(entries))
    if columns:
        (table,) = with_columns([Table(compare.whole_rows(entries))], flag.split(columns))
    emit(output, table.rows if columns else entries, table)
    for caution in compare.cautions(entries):
        remark(f"warning: {caution}")


def _entry(workspace: Workspace, entry_id: str) -> compare.Entry:
    if pick := stored_pick(workspace, entry_id):
        return {**pick.to_json(), "stale": not is_current(workspace, pick)}
    return workspace.stored(entry_id).to_json()
