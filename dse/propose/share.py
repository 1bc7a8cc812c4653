"""The part that proposals take in `dse explore`."""

from collections import Counter
from collections.abc import Sequence

from dse.catalog.kernels import Kernel
from dse.design.space import Space
from dse.measure.record import Record
from dse.propose.discover import discover
from dse.propose.starts import stored_standings
from dse.store.proposals import KNOB
from dse.workers.workspace import Workspace

ONE_IN = 20  # points of the budget
PROPOSALS = 3
POINTS_PER_ALGORITHM = 3


def share_of(budget: int | None) -> int:
    return (budget or 0) // ONE_IN


def spend(workspace: Workspace, space: Space, kernels: Sequence[Kernel], budget: int) -> list[Record]:
    """Mines only as many algorithms as the budget can measure: those tried least, and unlike each other."""
    families: Counter[str] = Counter()
    turns = {}
    for kernel in kernels:
        tried = sum(KNOB in record.changes for record in workspace.records(kernel.name))
        turns[kernel.name] = (tried, families[kernel.family])
        families[kernel.family] += 1
    chosen = sorted(kernels, key=lambda kernel: turns[kernel.name])[: -(-budget // POINTS_PER_ALGORITHM)]
    standings = stored_standings(workspace, space, chosen)
    return discover(workspace, standings, PROPOSALS, None, budget).records if standings else []
