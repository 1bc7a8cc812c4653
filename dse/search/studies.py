"""Asks Optuna for points and tells it their figures, with one study for each front."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import TrialState

from dse.search.arena import Arena
from dse.search.guide import Guide, GuidedSampler

FREE_REPEATS = 3  # a sampler that keeps asking for known points gets the nearest new one
WORST = 50.0  # a logarithm; samplers ignore failed trials, so a wrong point is told as a very bad one
NSGA_POPULATION = 20
# NSGA-II ignores a trial without a generation, so the stored points are its first one.
FIRST_GENERATION = {"NSGAIISampler:generation": 0}


class SamplerName(StrEnum):
    GUIDED = "guided"
    TPE = "tpe"
    NSGA2 = "nsga2"
    RANDOM = "random"


class Studies:
    """The studies of all arenas, which share one budget.

    `scouted` has a copy of each arena that knows estimates too, for the guide to predict from.
    """

    def __init__(
        self,
        arenas: Sequence[Arena],
        sampler: SamplerName,
        seed: int,
        scouted: Mapping[Arena, Arena] | None = None,
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.arenas = arenas
        self._scouted = scouted or {arena: arena for arena in arenas}
        # A search that continues must not ask again for what it asked at first.
        seed = (seed + sum(len(arena.order) for arena in arenas)) % 2**31
        self._rng = np.random.default_rng(seed)
        self._guide = Guide(self._scouted, self._rng) if sampler is SamplerName.GUIDED else None
        self._studies = {arena: _Study(arena, self._sampler(sampler, arena), self._rng) for arena in arenas}

    def ask(self) -> tuple[Arena, int] | None:
        """The next point to measure, or None once the spaces are used up."""
        unfinished = [arena for arena in self.arenas if arena.open.any()]
        if not unfinished:
            return None
        # The guide favours fronts that still move; other samplers share the time evenly.
        arena = (
            self._guide.next_arena(unfinished) if self._guide else min(unfinished, key=_time_with_one_more)
        )
        index = self._studies[arena].ask()
        arena.open[index] = False
        return arena, index

    def tell(
        self, arena: Arena, index: int, values: Sequence[float] | None, cycles: int | None = None
    ) -> None:
        arena.observe(index, values, cycles)
        if index not in (scouted := self._scouted[arena]).order:
            scouted.observe(index, values, cycles)
        self._studies[arena].tell(index)

    def _sampler(self, name: SamplerName, arena: Arena) -> optuna.samplers.BaseSampler:
        if self._guide:
            return GuidedSampler(self._guide, arena)
        seed = int(self._rng.integers(2**31))
        if name is SamplerName.TPE:
            return optuna.samplers.TPESampler(seed=seed)
        if name is SamplerName.NSGA2:
            return optuna.samplers.NSGAIISampler(population_size=NSGA_POPULATION, seed=seed)
        return optuna.samplers.RandomSampler(seed=seed)


def _time_with_one_more(arena: Arena) -> float:
    """The time that the arena will have had, once it gets another point."""
    return (1 + len(arena.points) - int(np.count_nonzero(arena.open))) * arena.cost


class _Study:
    """One arena's Optuna study. Its trials name knob values, and the arena's points go by their index."""

    def __init__(self, arena: Arena, sampler: optuna.samplers.BaseSampler, rng: np.random.Generator) -> None:
        self._arena, self._rng = arena, rng
        self._study = optuna.create_study(
            directions=["minimize"] * arena.logarithms.shape[1], sampler=sampler
        )
        self._knobs: dict[str, BaseDistribution] = {
            name: CategoricalDistribution(levels) for name, levels in arena.levels.items()
        }
        self._running: dict[int, optuna.Trial] = {}
        for index in arena.order:
            self._add(index)

    def ask(self) -> int:
        arena = self._arena
        if isinstance(self._study.sampler, optuna.samplers.RandomSampler):
            # Draw a point, not its knobs: the kernel's rules would make some points likelier than others.
            trial = self._study.ask()
            index = int(np.flatnonzero(arena.open)[trial.suggest_int("place", 0, int(arena.open.sum()) - 1)])
            self._running[index] = trial
            return index
        for repeat in range(FREE_REPEATS + 1):
            trial = self._study.ask(self._knobs)
            index = arena.nearest(trial.params, self._rng, only_open=repeat == FREE_REPEATS)
            if arena.open[index]:
                break
            if index in self._running:
                self._study.tell(trial, state=TrialState.FAIL)
            else:
                self._study.tell(trial, self._values(index))
        self._running[index] = trial
        return index

    def tell(self, index: int) -> None:
        self._study.tell(self._running.pop(index), self._values(index))

    def _add(self, index: int) -> None:
        params, values = self._arena.params[index], self._values(index)
        trial = optuna.create_trial(
            params=params, distributions=self._knobs, values=values, system_attrs=FIRST_GENERATION
        )
        self._study.add_trial(trial)

    def _values(self, index: int) -> list[float]:
        return [float(value) for value in np.nan_to_num(self._arena.logarithms[index], nan=WORST)]
