"""Measures the default space once, replays every sampler on it, and prints a Markdown table.

Usage: python -m benchmarks.search FOLDER    (a results folder; only what it lacks is measured)
"""

import statistics
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import moocore
import numpy as np
import typer

from dse.design.space import Scope
from dse.exploration import open_space
from dse.measure.objectives import Matrix
from dse.proposing.share import share_of
from dse.report.tables import Table, as_markdown
from dse.reproducing.papers import published_points
from dse.search.arena import Arena, logarithm
from dse.search.explore import Plan, cycle_cap, explore, open_arenas, result_of
from dse.search.scouting import Scouting
from dse.search.studies import SamplerName, Studies
from dse.workers.workspace import Workspace

BUDGET = 500
REFERENCE = 1.1
CORNER_CYCLES = 100_000  # corners count for the algorithms whose fastest base point takes fewer cycles
NEAR = 1.05


class Score(NamedTuple):
    hypervolume: float  # the mean share
    near_corners: float  # their share
    worst_corner: float


class Truth:
    """Everything about one arena's points."""

    def __init__(self, arena: Arena, workspace: Workspace, plan: Plan) -> None:
        records = workspace.known(arena.algorithm, cycle_cap(plan, arena.algorithm))
        self.results = [result_of(records[point.id], plan) for point in arena.points]
        whole = arena.copy()
        for index, result in enumerate(self.results):
            whole.observe(index, *result)
        logs = logarithm([values for values, _ in self.results if values])
        self._best, self._range = logs.min(axis=0), np.maximum(np.ptp(logs, axis=0), 1e-9)
        self._whole_volume = self._volume(whole)
        self._has_units = np.array([bool(records[point.id].units) for point in arena.points])
        self.corners = self._corners(whole)
        self.is_short = bool(self.corners[0] < CORNER_CYCLES)

    def share_found(self, arena: Arena) -> float:
        return self._volume(arena) / self._whole_volume

    def corner_errors(self, arena: Arena) -> Matrix:
        """The factor by which each corner that was found lies above the true one."""
        return self._corners(arena) / self.corners

    def _corners(self, arena: Arena) -> Matrix:
        """The cycles of the fastest point without units and of the fastest of all, and the least code."""
        cycles, code = np.expm1(np.nan_to_num(arena.logarithms[:, :2], nan=np.inf, posinf=np.inf)).T
        return np.array([cycles[~self._has_units].min(), cycles.min(), code.min()])

    def _volume(self, arena: Arena) -> float:
        scaled = (arena.logarithms[arena.solved] - self._best) / self._range
        return float(moocore.hypervolume(scaled, ref=REFERENCE)) if len(scaled) else 0.0


@dataclass(frozen=True)
class Problem:
    """The space as `explore` opens it on an empty store, with the answer for each point."""

    truths: dict[Arena, Truth]

    @classmethod
    def measure(cls, workspace: Workspace) -> "Problem":
        space, kernels, unnamed = open_space(workspace, (), "default", Scope())
        plan = Plan(None, unnamed=unnamed, hints=published_points(workspace.catalog))
        explore(workspace, space, kernels, plan)
        with TemporaryDirectory() as empty:
            arenas = open_arenas(Workspace(Path(empty)), space, kernels, plan)
        return cls({arena: Truth(arena, workspace, plan) for arena in arenas})

    def replay(self, sampler: SamplerName, seed: int, budget: int, *, scout: bool) -> Score:
        """What one worker finds with this budget."""
        truths = {arena.copy(): truth for arena, truth in self.truths.items()}
        scouted = None
        if scout:
            scouting = Scouting(list(truths), seed)
            scouted = scouting.copies
            _answer(scouting, {scouted[each]: truths[each] for each in truths}, scouting.count_for(budget))
        _answer(Studies(list(truths), sampler, seed, scouted), truths, budget)
        shares = [truth.share_found(arena) for arena, truth in truths.items()]
        short = {arena: truth for arena, truth in truths.items() if truth.is_short}
        errors = np.concatenate([truth.corner_errors(arena) for arena, truth in short.items()])
        return Score(statistics.mean(shares), float(np.mean(errors <= NEAR)), float(errors.max()))

    def row(self, sampler: SamplerName, seeds: range, budget: int, *, scout: bool) -> dict[str, str]:
        began = time.process_time()
        shares, near, worst = np.array([self.replay(sampler, seed, budget, scout=scout) for seed in seeds]).T
        milliseconds = 1000 * (time.process_time() - began) / len(seeds) / budget
        is_plain = sampler is SamplerName.GUIDED and not scout
        return {
            "Sampler": "guided, without scouting" if is_plain else sampler.value,
            "Hypervolume": f"{shares.mean():.1%} ({shares.min():.1%})",
            "Corners within 5%": f"{near.mean():.1%} ({near.min():.1%})",
            "Worst corner": "not seen" if np.isinf(worst.max()) else f"{worst.max():.2f}x",
            "Time": f"{milliseconds:.1f}",
        }


def _answer(studies: Studies, truths: Mapping[Arena, Truth], count: int) -> None:
    while count and (asked := studies.ask()):
        arena, index = asked
        studies.tell(arena, index, *truths[arena].results[index])
        count -= 1


def main(
    folder: Path,
    seeds: int = 10,
    first_seed: int = 0,
    sampler: Annotated[list[SamplerName] | None, typer.Option(help="Repeatable; all by default.")] = None,
    workers: int | None = None,
) -> None:
    """Measures what FOLDER lacks of the default space, then replays the samplers."""
    with Workspace(folder, workers=workers) as workspace:
        problem = Problem.measure(workspace)
    budget, chosen_seeds = BUDGET - share_of(BUDGET), range(first_seed, first_seed + seeds)
    rows = []
    for name in sampler or SamplerName:
        for scout in (True, False) if name is SamplerName.GUIDED else (False,):
            rows.append(problem.row(name, chosen_seeds, budget, scout=scout))
            print(*rows[-1].values(), file=sys.stderr)
    truths = problem.truths.values()
    print(
        f"{budget} of {sum(len(truth.results) for truth in truths):,} points of {len(truths)} algorithms, "
        f"with seeds {chosen_seeds[0]} to {chosen_seeds[-1]}. Corners count for "
        f"{sum(truth.is_short for truth in truths)} of them.\n\n{as_markdown(Table(rows))}"
    )


if __name__ == "__main__":
    typer.run(main)
