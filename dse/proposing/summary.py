"""A row for each algorithm: the best points with no unit, with ratified instructions, and with new ones."""

from collections.abc import Sequence

from dse.measure.record import Record
from dse.measure.timing import TimeHardware
from dse.proposing.choose import Allowance
from dse.proposing.climb import fastest
from dse.proposing.description import describe
from dse.proposing.discover import measure_trials, prospect
from dse.proposing.starts import Standing
from dse.proposing.trials import most_promising
from dse.rewrite.offers import custom
from dse.workers.picks import hardware_of, selection_of
from dse.workers.workspace import Workspace

Row = dict[str, object]


def summarize(
    workspace: Workspace, standings: Sequence[Standing], allowance: Allowance
) -> tuple[list[Row], list[Record]]:
    """Also gives the records of the points tried. Only each algorithm's most promising one is."""
    agenda = prospect(workspace, standings, allowance)
    trials = [trial for trial in agenda.trials if custom(trial.proposals)]
    own = ([trial for trial in trials if trial.standing is standing] for standing in standings)
    best = [trial for each in own for trial in most_promising(each, 1)]
    standings, gains, records = measure_trials(workspace, standings, best)
    proposed = {
        standing.algorithm: fastest(
            each.record for each in gains if each.record.algorithm == standing.algorithm
        )
        for standing in standings
    }
    shown = list(filter(None, [*(standing.best_ratified for standing in standings), *proposed.values()]))
    ratios = dict(zip((record.id for record in shown), _period_ratios(workspace, shown), strict=True))
    rows = []
    for standing in standings:
        base = standing.best_base
        row: Row = {"algorithm": standing.algorithm, "base_cycles": base and base.cycles}
        for kind, record in (
            ("ratified", standing.best_ratified),
            ("proposed", proposed[standing.algorithm]),
        ):
            row |= {
                f"{kind}_cycles": record and record.cycles,
                f"{kind}_ise_area_ge": record and record.ise_area_ge,
                f"{kind}_period_ratio": record and ratios[record.id],
                f"{kind}_instructions": record and _in_words(workspace, record),
            }
        rows.append(row)
    return rows, list({record.id: record for record in (*agenda.records, *records)}.values())


def _period_ratios(workspace: Workspace, records: Sequence[Record]) -> list[float]:
    selections = (selection_of(workspace, [record]) for record in records)
    hardware = (hardware_of(workspace, each.knobs, each.groups) for each in selections)
    timings = [TimeHardware(each, workspace.options.technology) for each in hardware]
    return [clock.period_ratio for clock in workspace.remembered(timings, "timing")]


def _in_words(workspace: Workspace, record: Record) -> str:
    """Proposals by their labels, and then the built-in units' instructions by their mnemonics."""
    labels = {each.name: f"[{describe(each).label}]" for each in custom(workspace.proposals.of(record.point))}
    names = sorted((each["name"] for each in record.added_instructions), key=lambda name: name not in labels)
    return " ".join(labels.get(name, name) for name in names)
