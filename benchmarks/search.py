"""Measures two whole spaces once, replays every sampler on them, and prints a Markdown table.

Usage: python -m benchmarks.search FOLDER    (a results folder; only what it lacks is measured)
"""

import math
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

AES_SPACE = Path(__file__).with_name("aes128.toml")
AES_SHARE = 0.05
BUDGET = 500
REFERENCE = 1.1
SECONDS_PER_POINT = 0.2  # of a short kernel, with one worker and its hardware built
MAX_SECONDS = 300  # a dearer algorithm is searched, but left out of the mean
CORNER_CYCLES = 100_000  # corners count for the algorithms whose fastest base point takes fewer cycles
NEAR = 1.05

METHOD = f"""\
Share of the whole space's hypervolume: the mean over the seeds, and in brackets the worst seed. Each
objective is log(1 + figure), scaled to run from 0 to 1 over all points of the algorithm. The reference point
is {REFERENCE} in every objective. The corners are those of the algorithms under
{CORNER_CYCLES:,} cycles. Time is the sampler's own, in core-milliseconds a point."""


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
        self.seconds = SECONDS_PER_POINT * whole.cost * len(arena.points)
        logs = logarithm([values for values, _ in self.results if values])
        self._best, self._range = logs.min(axis=0), np.maximum(np.ptp(logs, axis=0), 1e-9)
        self._whole_volume = self._volume(whole)
        self._has_units = np.array([bool(records[point.id].units) for point in arena.points])
        self.corners = self._corners(whole)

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
    """A space as `explore` opens it on an empty store, with the answer for each point."""

    truths: dict[Arena, Truth]
    max_seconds: float

    @classmethod
    def measure(
        cls, workspace: Workspace, space_file: str | Path, max_seconds: float = math.inf
    ) -> "Problem":
        space, kernels, unnamed = open_space(workspace, (), space_file, Scope())
        plan = Plan(None, unnamed=unnamed, hints=published_points(workspace.catalog))
        explore(workspace, space, kernels, plan)
        with TemporaryDirectory() as empty:
            arenas = open_arenas(Workspace(Path(empty)), space, kernels, plan)
        truths = {arena: Truth(arena, workspace, plan) for arena in arenas}
        return cls(truths, max_seconds)

    @property
    def scored(self) -> int:
        return sum(truth.seconds < self.max_seconds for truth in self.truths.values())

    @property
    def points(self) -> int:
        return sum(len(arena.points) for arena in self.truths)

    def replay(self, sampler: SamplerName, seed: int, budget: int, *, scout: bool) -> Score:
        """What one worker finds with this budget."""
        truths = {arena.copy(): truth for arena, truth in self.truths.items()}
        scouted = None
        if scout:
            scouting = Scouting(list(truths), seed)
            scouted = scouting.copies
            _answer(scouting, {scouted[each]: truths[each] for each in truths}, scouting.count_for(budget))
        _answer(Studies(list(truths), sampler, seed, scouted), truths, budget)
        shares = [
            truth.share_found(arena) for arena, truth in truths.items() if truth.seconds < self.max_seconds
        ]
        short = {arena: truth for arena, truth in truths.items() if truth.corners[0] < CORNER_CYCLES}
        errors = np.concatenate([truth.corner_errors(arena) for arena, truth in short.items()])
        return Score(statistics.mean(shares), float(np.mean(errors <= NEAR)), float(errors.max()))

    def row(self, sampler: SamplerName, seeds: range, budget: int, *, scout: bool) -> dict[str, str]:
        began = time.process_time()
        shares, near, worst = np.array([self.replay(sampler, seed, budget, scout=scout) for seed in seeds]).T
        milliseconds = 1000 * (time.process_time() - began) / len(seeds) / budget
        is_plain = sampler is SamplerName.GUIDED and not scout
        return {
            "Sampler": "guided, `--no-scout`" if is_plain else sampler.value,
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
    """Measures what FOLDER lacks of the two spaces, then replays the samplers."""
    with Workspace(folder, workers=workers) as workspace:
        aes = Problem.measure(workspace, AES_SPACE)
        everything = Problem.measure(workspace, "default", MAX_SECONDS)
    searched = BUDGET - share_of(BUDGET)
    tables = [
        (
            f"`aes128` in `benchmarks/{AES_SPACE.name}`: {AES_SHARE:.0%} of {aes.points:,} points.",
            aes,
            int(AES_SHARE * aes.points),
        ),
        (
            f"`--algs all --budget {BUDGET}`: {everything.points:,} points, averaged over the "
            f"{everything.scored} of {len(everything.truths)} algorithms whose whole space takes "
            f"under {MAX_SECONDS} s (an estimate, from their points and cycles). "
            f"The {BUDGET - searched} points kept for proposals earn nothing here.",
            everything,
            searched,
        ),
    ]
    chosen_seeds = range(first_seed, first_seed + seeds)
    print(f"{METHOD} Seeds {chosen_seeds[0]} to {chosen_seeds[-1]}.\n")
    for caption, problem, budget in tables:
        rows = []
        for name in sampler or SamplerName:
            for scout in (True, False) if name is SamplerName.GUIDED else (False,):
                rows.append(problem.row(name, chosen_seeds, budget, scout=scout))
                print(*rows[-1].values(), file=sys.stderr)
        print(f"{caption}\n\n{as_markdown(Table(rows))}")


if __name__ == "__main__":
    typer.run(main)
