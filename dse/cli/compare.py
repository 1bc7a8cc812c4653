from typing import Annotated

from typer import Argument

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.report import compare
from dse.report.tables import Table
from dse.workers.picks import is_current, stored_pick
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    ids: Annotated[list[str], Argument(metavar="ID ID...", help="Stored points or picks.")],
    include: flag.Include = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Put stored points or picks side by side. Speed-ups are over the first."""
    workspace = Workspace(results)
    flag.include(workspace, include)
    entries = compare.compared([_entry(workspace, each) for each in ids])
    emit(output, entries, Table(compare.rows(entries)))
    for caution in compare.cautions(entries):
        remark(f"warning: {caution}")


def _entry(workspace: Workspace, entry_id: str) -> compare.Entry:
    if pick := stored_pick(workspace, entry_id):
        return {**pick.to_json(), "stale": not is_current(workspace, pick)}
    return workspace.stored(entry_id).to_json()
