"""Measures how many points a second the driver could serve on a cluster, and prints a Markdown table.

Usage: python -m benchmarks.driver FOLDER    (a results folder; it gets the default space if it lacks that)
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.stand_in import StandIn
from dse.design.space import Scope
from dse.exploration import open_space
from dse.measure.record import Record
from dse.report.tables import Table, as_markdown
from dse.search.explore import Plan, explore
from dse.workers.workspace import Workspace

WORKERS = 8
GUIDED_BUDGET = 2000


def search(workspace: Workspace, budget: int | None) -> None:
    space, kernels, unnamed = open_space(workspace, (), "default", Scope())
    explore(workspace, space, kernels, Plan(budget, unnamed=unnamed))


def row(records: dict[str, Record], budget: int | None) -> dict[str, object]:
    """Here the workers share the driver's cores. On a cluster, its own processor time sets the ceiling."""
    stand_ins = patch(
        "dse.search.explore.Evaluation", lambda request: StandIn(request, records[request.point.id])
    )
    with stand_ins, TemporaryDirectory() as empty, Workspace(Path(empty), workers=WORKERS) as workspace:
        workspace.pool_for(1)
        began, used = time.perf_counter(), time.process_time()
        search(workspace, budget)
        seconds, own_seconds = time.perf_counter() - began, time.process_time() - used
    return {
        "Search": f"`--budget {budget} --no-scout`" if budget else "`--budget all`",
        "Points a second here": round(workspace.measured / seconds),
        "Points for each second of the driver's processor time": round(workspace.measured / own_seconds),
    }


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with Workspace(Path(sys.argv[1])) as workspace:
        search(workspace, None)
        records = {record.id: record for record in workspace.records()}
    print(as_markdown(Table([row(records, budget) for budget in (None, GUIDED_BUDGET)])).replace("\\`", "`"))


if __name__ == "__main__":
    main()
