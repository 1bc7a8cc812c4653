"""The part that proposals take in `dse explore`."""

import math
from collections import Counter
from collections.abc import Sequence

from dse.catalog.kernels import Kernel
from dse.design.space import Space
from dse.measure.record import Record
from dse.proposing.choose import Allowance
from dse.proposing.discover import prospect
from dse.proposing.starts import stored_standings
from dse.proposing.trials import most_promising, ratified_trial
from dse.store.proposals import KNOB
from dse.workers.workspace import Workspace

ONE_IN = 20  # one in this many points of the budget goes to proposals
PROPOSALS = 3  # are chosen at most
POINTS_PER_ALGORITHM = 4  # one algorithm is mined for this many points of the share


def share_of(budget: int | None) -> int:
    return (budget or 0) // ONE_IN


def spend(workspace: Workspace, space: Space, kernels: Sequence[Kernel], budget: int) -> list[Record]:
    """Proposes instructions, and measures at most `budget` new points with them.

    Only as many algorithms are mined as the budget can serve. Those with the fewest such points so far come
    first, and among them one of each family before a second of any.
    """
    families: Counter[str] = Counter()
    turns = {}
    for kernel in kernels:
        tried = sum(KNOB in record.changes for record in workspace.records(kernel.name))
        turns[kernel.name] = (tried, families[kernel.family])
        families[kernel.family] += 1
    chosen = sorted(kernels, key=lambda kernel: turns[kernel.name])[
        : math.ceil(budget / POINTS_PER_ALGORITHM)
    ]
    standings = stored_standings(workspace, space, chosen)
    trials = prospect(workspace, standings, Allowance(PROPOSALS), may_measure=False).trials
    trials += [ratified_trial(standing, start) for standing in standings for start in standing.contenders]
    new = [trial for trial in trials if workspace.lookup(trial.point) is None]
    return workspace.measure([trial.point for trial in most_promising(new, budget)], "measuring proposals")
