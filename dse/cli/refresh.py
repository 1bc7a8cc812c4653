from typing import Annotated

from typer import Exit, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.design.figures import FIGURES
from dse.design.technology import Technology
from dse.measure.objectives import parse_objectives
from dse.measure.request import Options
from dse.refresh import Refreshed, outdated, refresh
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace

COMPARED = ("status", *FIGURES, "constant_time")


def command(
    algs: flag.Algs = None,
    everything: Annotated[bool, Option("--all", help="Every stale record, not only the fronts.")] = False,
    objectives: flag.Objectives = None,
    workers: flag.Workers = None,
    ray_address: flag.RayAddress = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    memory_pj: flag.MemoryPj = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Measure stale records again: those that were on a front, or all. Print what has changed."""
    options = Options(technology=Technology.read(liberty).with_memories(memory_pj), max_cycles=max_cycles)

    def open_workspace() -> Workspace:
        workspace = Workspace(results, options, workers=workers, ray_address=ray_address)
        flag.include(workspace, include)
        return workspace

    figures = parse_objectives(flag.split(objectives))
    outcomes = refresh(open_workspace, outdated(open_workspace(), flag.split(algs), figures, everything))
    rows = list(map(_row, outcomes))
    shown = [
        {**row, "changed": _spelled(_changes(outcome))} for row, outcome in zip(rows, outcomes, strict=True)
    ]
    emit(output, rows, Table(shown))

    measured = [outcome.after for outcome in outcomes if outcome.after]
    remark(f"{len(measured)} stale points measured again" if outcomes else "no record needs refreshing")
    if left := len(outcomes) - len(measured):
        remark(f"{left} could not be measured, and stay stale")
    if spoilt := sum(each.before.ok and each.after is not None and not each.after.ok for each in outcomes):
        remark(f"{spoilt} that were ok are now wrong or failed")
    if outcomes and not any(record.ok for record in measured):
        raise Exit(1)


def _row(outcome: Refreshed) -> dict[str, object]:
    before, after = outcome.before, outcome.after
    return {
        "id": before.id,
        "algorithm": before.algorithm,
        "status": after.status if after else "stale",
        "changed": _changes(outcome),
        "reason": after.reason if after else outcome.obstacle,
    }


def _changes(outcome: Refreshed) -> dict[str, list[object]]:
    """Each field that differs, with its old and its new value."""
    before, after = outcome.before, outcome.after
    if after is None:
        return {}
    pairs = {
        name: [getattr(before, name), getattr(after, name)] for name in (COMPARED if after.ok else ["status"])
    }
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _spelled(changes: dict[str, list[object]]) -> str:
    return ", ".join(f"{name} {old} -> {new}" for name, (old, new) in changes.items())
