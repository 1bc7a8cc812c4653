from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.design.figures import on_request
from dse.design.job import JobChoice
from dse.design.settings import parse_flags
from dse.design.space import Scope
from dse.design.technology import Technology
from dse.errors import InputError
from dse.exploration import run_exploration
from dse.measure.objectives import parse_objectives
from dse.measure.request import Options
from dse.report import summary
from dse.report.tables import Table
from dse.search.explore import Outcome
from dse.search.studies import SamplerName
from dse.workers.workspace import DEFAULT_RESULTS, Workspace, results_flag


def command(
    algs: flag.Algs = None,
    budget: Annotated[str, Option(metavar="N|all", help="How many new points to measure.")] = "100",
    space: Annotated[
        str, Option(metavar="FILE", help="A space's file, or a shipped space's name.")
    ] = "default",
    objectives: flag.Objectives = None,
    seed: Annotated[int, Option(metavar="N", help="With one worker, a seed repeats a search exactly.")] = 0,
    sampler: Annotated[SamplerName, Option(case_sensitive=False)] = SamplerName.GUIDED,
    workers: flag.Workers = None,
    ray_address: flag.RayAddress = None,
    propose: Annotated[bool, Option(help="Spend a small share of the budget on new instructions.")] = True,
    scout: Annotated[bool, Option(help="Take a quick look at more points, and measure the best.")] = True,
    settings: flag.Set = None,
    ops: flag.Ops = None,
    length: flag.Bytes = None,
    ad_length: flag.AdBytes = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    memory_pj: flag.MemoryPj = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Measure points that the store does not have yet. Running it again continues the search."""
    figures = parse_objectives(flag.split(objectives))
    options = Options(
        technology=Technology.read(liberty).with_memories(memory_pj),
        max_cycles=max_cycles,
        requested=on_request(figures),
    )
    scope = Scope(parse_flags(settings or ()), JobChoice(flag.split(ops), length, ad_length))
    with Workspace(results, options, workers=workers, ray_address=ray_address) as workspace:
        flag.include(workspace, include)
        exploration = run_exploration(
            workspace,
            flag.split(algs),
            _budget(budget),
            space,
            scope,
            figures,
            sampler,
            seed,
            propose=propose,
            scout=scout,
        )
    outcomes = exploration.outcomes
    rows = [outcome.to_json() for outcome in outcomes]
    found = summary.summarize(workspace, exploration.records(workspace), exploration.space)
    emit(output, rows, summary.table(found), summary.proposals_table(found), csv=Table(rows))
    if not_ok := sum(outcome.not_ok for outcome in outcomes):
        remark(f"{not_ok} points are wrong or failed; `dse pareto --all` gives the reasons")
    if not any(outcome.front for outcome in outcomes):
        remark("dse: no point is ok")
        raise Exit(1)
    remark(f"{workspace.measured} points measured. {_next_step(outcomes, results)}")


def _budget(text: str) -> int | None:
    if text.lower() == "all":
        return None
    if not text.replace("_", "").isdecimal() or int(text.replace("_", "")) == 0:
        raise InputError(f"--budget {text}: give a number of points above 0, or all")
    return int(text.replace("_", ""))


def _next_step(outcomes: Sequence[Outcome], results: Path) -> str:
    step = f"Next, `dse pareto --plot{results_flag(results)}` shows the fronts."
    if all(outcome.seen == outcome.points for outcome in outcomes):
        return step
    return f"{step} Before you quote a speed-up, explore its algorithm with --budget all."
