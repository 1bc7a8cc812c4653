from dataclasses import asdict

from dse.advice import Advice, advise, known_signatures
from dse.cli import options as flag
from dse.cli.output import emit
from dse.design.job import JobChoice
from dse.measure.profile import profile
from dse.measure.request import Options
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    name: flag.KernelName = None,
    point_id: flag.PointId = None,
    settings: flag.Set = None,
    ops: flag.Ops = None,
    length: flag.Bytes = None,
    ad_length: flag.AdBytes = None,
    include: flag.Include = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Show where a point's cycles go, by region, function, instruction and stall, and where secrets leak."""
    workspace = Workspace(results, Options(max_cycles=max_cycles))
    flag.include(workspace, include)
    point = flag.chosen_point(
        workspace, name, point_id, settings, JobChoice(flag.split(ops), length, ad_length)
    )
    request = workspace.request(point)
    found = profile(request, known_signatures(workspace, request.kernel))
    with workspace:
        advice = [advise(workspace, point, each) for each in found.recognized]
    shares = {
        "region": [asdict(share) for share in found.by_region],
        "function": [asdict(share) for share in found.by_function],
        "instruction": [asdict(share) for share in found.by_instruction],
        "stall": [{"name": cause, "cycles": cycles} for cause, cycles in found.stalls.items()],
    }
    rows = {
        by: [{**row, "percent": round(100 * row["cycles"] / found.cycles, 1)} for row in rows]
        for by, rows in shares.items()
    }
    head = {
        "id": point.id,
        "algorithm": point.algorithm,
        "cycles": found.cycles,
        "instructions": found.instructions,
    }
    views = [Table([head]), *(Table(rows[by], f"By {by}") for by in rows)]
    for title, leaks in (("Leaks", found.leaks), ("Accepted leaks", found.accepted_leaks)):
        if leaks:
            views.append(Table(leaks, title))
    if found.left_alone:
        views.append(Table([asdict(row) for row in found.left_alone], "Left alone"))
    emit(
        output,
        head | asdict(found) | {"recognized": list(map(asdict, advice))},
        *views,
        *_advice_views(advice, found.cycles),
        csv=Table([{"by": by, **row} for by in rows for row in rows[by]]),
    )


def _advice_views(advice: list[Advice], cycles: int) -> list[Table]:
    shares = [
        {
            "algorithm": each.algorithm,
            "cycles": each.cycles,
            "percent": round(100 * each.cycles / cycles, 1),
            "found_by": ", ".join(each.found_by),
            "functions": ", ".join(each.functions),
        }
        for each in advice
    ]
    costs = [{"algorithm": each.algorithm, **asdict(cost)} for each in advice for cost in each.built_in]
    steps = [{"algorithm": each.algorithm, "how_to_link": each.how_to_link} for each in advice]
    return [Table(shares, "Recognized algorithms"), Table(costs, "Their built-in kernels"), Table(steps)]
