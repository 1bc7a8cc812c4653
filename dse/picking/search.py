"""Finds the best choice within limits on one core.

The integer program proposes the choice that looks best. The real tools then check it, the cheapest check
first: synthesis, the link, timing, the run of the image, replays. Where it breaks a limit, the program learns
enough to rule it out, and proposes the next. So only contenders are ever built.

The program's figures lie a little below the real ones, and with many jobs, countless choices can fall into
that gap. After `PATIENCE` misses of one limit, the search therefore keeps a growing margin from that limit.
It then ends soon, but may pass over a choice that would have fitted by a hair.

Timing is slow, and its results scatter. So after `TIMING_PATIENCE` misses, the search stops looking for a
gain in time that is smaller than that scatter.
"""

import math
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from dse.errors import PointFailure
from dse.picking.candidates import Domain, Variant
from dse.picking.choice import COPIES, RECORDED_TIME, SUMMED_AREA, TIMES, Choice, ImageFailure, Measurements
from dse.picking.features import Feature, Features, by_unit
from dse.picking.footprints import LINKED_FIGURES
from dse.picking.model import ChoiceModel
from dse.picking.replays import REPLAYED_FIGURES
from dse.picking.subsets import HARDWARE_FIGURES, ISE_DEPTH
from dse.picking.workload import (
    CLOCK_FIGURES,
    CYCLES,
    DEADLINE,
    DEMANDS,
    OBJECTIVES,
    PERIOD,
    SLOWS_CLOCK,
    Limit,
    Limits,
    WorkloadJob,
)

PATIENCE = 12
TIMING_PATIENCE = 4
IMAGES_TO_BLAME_A_VARIANT = 3  # a variant whose job has failed in so many images is not tried in another
STEP = 0.005  # less than any two areas or sizes differ by
SOLVER_ERROR = 1e-6  # relative; times, periods and energies that are closer count as equal
# Synthesis is noisy: a subset can come out this much larger or deeper than one with a feature more.
AREA_NOISE_GE, DEPTH_NOISE = 20, 2
# Where the linker puts code can cost cycles. No better choice is sought for the sake of less than this share.
LAYOUT_NOISE = 0.005


class Checks(IntEnum):
    """How far a search checks what the program proposes. Each step includes the earlier ones."""

    UNITS = 0  # synthesizes the units alone
    BUILD = 1  # synthesizes the port, links the image, and times the hardware
    RUN = 2  # runs the image, and replays its jobs


class ChoiceSearch:
    """Answers one question. `objective` is any limit that is a number."""

    def __init__(
        self,
        measurements: Measurements,
        domains: Sequence[Domain],
        objective: Limit,
        limits: Limits,
        checks: Checks,
    ) -> None:
        self._measurements, self._subsets = measurements, measurements.subsets
        self._objective, self._checks, self._demands = objective, checks, limits
        self._model = ChoiceModel(domains, measurements)
        self._limits: dict[Limit, float] = {}
        self._misses: Counter[Limit | Variant | None] = Counter()
        self._margins: dict[Limit, float] = {}
        self.is_exact = True  # no choice has been passed over untried for the sake of a quick end
        self.failure: str | None = None  # why the last image that did not work failed
        for limit, most in limits.items():
            if limit.name not in DEMANDS:
                self._set_limit(limit, most)

    def run(self) -> Choice | None:
        best, objective = None, self._objective
        while proposal := self._model.best(objective):
            variants, bound = proposal
            if self._is_beyond_the_limit(bound):
                break
            choice = Choice(variants, self._measurements)
            if self._has_dearer_units_than_known(choice) or not self._passes(choice):
                continue
            best = choice
            if not self._is_checked(objective):
                break
            amount = choice.amount(objective)
            if amount <= bound + _negligible_gain(objective, bound):
                break
            # The bound was below the truth, so another choice may yet be better.
            self._set_limit(objective, just_below(objective, amount))
            self._passes(choice)  # it no longer does, which rules it out
        return best

    def _is_beyond_the_limit(self, bound: float) -> bool:
        """The solver's bound on an area or a size is a float with a small error. That on cycles is exact."""
        objective = self._objective
        error = STEP / 2 if _moves_in_steps(objective) else 0
        return bound + self._margins.get(objective, 0) > self._limits.get(objective, math.inf) + error

    def _set_limit(self, limit: Limit, most: float) -> None:
        """The objective's limit stays out of the program, whose best answer simply keeps it or does not."""
        self._limits[limit] = most
        if limit != self._objective:
            self._model.add_limit(limit, most)
        if limit.name in HARDWARE_FIGURES:
            for features in list(self._subsets.areas):
                if (excess := self._subsets.exact(features)[limit.name] - most) > 0:
                    self._model.hardware.forbid(features, and_supersets=excess > _noise(limit))

    def _is_checked(self, limit: Limit) -> bool:
        return _checks_for(limit) <= self._checks

    def _has_dearer_units_than_known(self, choice: Choice) -> bool:
        """Synthesizes the choice's units. If that changes the picture, the program must think again."""
        on_hardware = {limit: most for limit, most in self._limits.items() if _is_on_hardware(limit)}
        if not on_hardware and not _is_on_hardware(self._objective):
            return False
        summed = {**self._subsets.summed(choice.features), SUMMED_AREA.name: choice.amount(SUMMED_AREA)}
        breaks_a_limit = any(summed[limit.name] > most for limit, most in on_hardware.items())
        return self._model.hardware.learn_units() and (breaks_a_limit or _is_on_hardware(self._objective))

    def _passes(self, choice: Choice) -> bool:
        """Checks the choice, and rules it out if it fails."""
        cheapest_first = sorted(filter(self._is_checked, self._limits), key=_order_of_checks)
        before_the_run = [limit for limit in cheapest_first if _checks_for(limit) < Checks.RUN]
        try:
            return (
                all(self._keeps(choice, limit) for limit in before_the_run)
                and (self._checks < Checks.RUN or self._runs_as_demanded(choice))
                and all(self._keeps(choice, limit) for limit in cheapest_first[len(before_the_run) :])
            )
        except ImageFailure as failure:
            self._rule_out_failure(choice, failure)
            return False

    def _runs_as_demanded(self, choice: Choice) -> bool:
        """Raises ImageFailure if the image gives a wrong answer."""
        for variant, job in _jobs_of(choice):
            if choice.run.jobs[job.index].constant_time is False and job.needs_constant_time(self._demands):
                self._blame(choice, variant)
                return False
        return True

    def _keeps(self, choice: Choice, limit: Limit) -> bool:
        excess = choice.amount(limit) - self._limits[limit]
        if excess <= 0:
            return True
        if limit.name == DEADLINE:
            self._rule_out_late_variant(choice, limit)
            return False
        self._misses[limit] += 1
        is_out_of_patience = self._misses[limit] > PATIENCE
        if limit == SUMMED_AREA:
            self._model.hardware.forbid(choice.features, and_supersets=False)
        elif limit.name in HARDWARE_FIGURES:
            is_beyond_doubt = excess > _noise(limit)
            features = self._features_to_blame(choice.features, limit) if is_beyond_doubt else choice.features
            self._model.hardware.forbid(features, and_supersets=is_beyond_doubt or is_out_of_patience)
        elif limit.name in CLOCK_FIGURES:
            self._rule_out_slow_hardware(choice.features, limit)
            return False
        else:
            self._model.forbid_together(choice.variants)
        if limit in TIMES and not self._measurements.clocks.fixed_period:
            self._learn_clock(choice, limit)
        if limit.name in REPLAYED_FIGURES:
            self._learn_activities(choice, limit.name)
        if is_out_of_patience:
            self.is_exact = False
            self._margins[limit] = 2 * self._margins.get(limit, 0) + excess
            if limit != self._objective:
                self._model.add_limit(limit, self._limits[limit], self._margins[limit])
        return False

    def _rule_out_slow_hardware(self, features: Features, limit: Limit) -> None:
        """Times the likeliest unit alone too. If that is too slow, all hardware that has it is ruled out."""
        clocks = self._measurements.clocks
        suspect = clocks.suspect(features)
        is_to_blame = limit.name == SLOWS_CLOCK or clocks.figure(suspect, limit.name) > self._limits[limit]
        self._model.clock.learn()
        self._model.hardware.forbid(features, and_supersets=False)
        if limit == self._objective:
            return
        self._misses[limit] -= is_to_blame  # each unit is to blame only once, so those misses come to an end
        if not is_to_blame and self._misses[limit] > TIMING_PATIENCE:
            self.is_exact = False
            self._model.hardware.forbid(suspect, and_supersets=True)

    def _learn_activities(self, choice: Choice, figure: str) -> None:
        replays = self._measurements.replays(figure)
        activities = replays.activities(choice.variants, choice.features)
        for variant, activity in zip(choice.variants, activities, strict=True):
            self._model.learn_activity(figure, variant, activity)
        self._model.learn_activity(figure, None, replays.other_work(choice.features))

    def _learn_clock(self, choice: Choice, limit: Limit) -> None:
        """A unit that slows the clock is timed alone too, which tells of all hardware that has it."""
        clocks, clock = self._measurements.clocks, choice.clock
        parts = [each for each in clocks.timed if each < self._subsets.built(choice.features)]
        expected = max((clocks.figure(part, PERIOD) for part in parts), default=0)
        if clocks.figure(choice.features, PERIOD) > expected * (1 + clock.period_spread):
            clocks.measure([clocks.suspect(choice.features)])
        self._model.clock.learn()
        if limit == self._objective and self._misses[limit] > TIMING_PATIENCE:
            scatter = self._limits[limit] * clock.period_spread / (1 + clock.period_spread)
            self._margins[limit] = max(self._margins.get(limit, 0), scatter)

    def _features_to_blame(self, features: Features, limit: Limit) -> Features:
        """No sum tells how deep the port is, so synthesis finds a few units that are too deep together."""
        if limit.name != ISE_DEPTH:
            return features
        subsets, suspects = self._subsets, frozenset[Feature]()
        for unit in sorted(by_unit(features).values(), key=lambda unit: -subsets.summed(unit)[limit.name]):
            suspects |= unit
            if subsets.exact(suspects)[limit.name] > self._limits[limit] + DEPTH_NOISE:
                break
        return suspects

    def _rule_out_late_variant(self, choice: Choice, deadline: Limit) -> None:
        variant, job = next(pair for pair in _jobs_of(choice) if pair[1].index == deadline.job)
        in_image = choice.run.jobs[job.index]
        worst_alone = choice.records[job.index].figure("cycles") + in_image.worst_cycles - in_image.cycles
        if worst_alone > self._limits[deadline]:  # its inputs make it late, whatever else the image holds
            self._model.forbid_together([variant])
        else:
            self._blame(choice, variant)

    def _rule_out_failure(self, choice: Choice, failure: ImageFailure) -> None:
        self.failure = str(failure)
        self._misses[None] += 1
        if failure.job is not None:
            self._blame(
                choice, next(variant for variant, job in _jobs_of(choice) if job.index == failure.job)
            )
        elif self._misses[None] <= PATIENCE:
            self._model.forbid_together(choice.variants)
        else:
            raise PointFailure(f"the jobs do not work together in one image: {failure}")

    def _blame(self, choice: Choice, variant: Variant) -> None:
        """The variant's job is right alone, but has failed or broken its own limit in this image."""
        self._misses[variant] += 1
        is_hopeless = self._misses[variant] >= IMAGES_TO_BLAME_A_VARIANT
        self._model.forbid_together([variant] if is_hopeless else choice.variants)
        self.is_exact &= not is_hopeless


def just_below(limit: Limit, amount: float) -> float:
    """Weights may put two sums of cycles arbitrarily close."""
    if _moves_in_steps(limit):
        return amount - max(STEP, amount * 1e-12)
    return math.nextafter(amount, -math.inf) if limit == CYCLES else amount * (1 - SOLVER_ERROR)


def _moves_in_steps(limit: Limit) -> bool:
    return limit not in (*OBJECTIVES, *TIMES) and limit.name not in CLOCK_FIGURES


def _negligible_gain(objective: Limit, bound: float) -> float:
    if objective in (CYCLES, *TIMES):
        return bound * LAYOUT_NOISE
    return STEP if _moves_in_steps(objective) else bound * SOLVER_ERROR


def _checks_for(limit: Limit) -> Checks:
    if limit in (SUMMED_AREA, COPIES):
        return Checks.UNITS
    needs_no_run = (*HARDWARE_FIGURES, *LINKED_FIGURES, *CLOCK_FIGURES, RECORDED_TIME.name)
    return Checks.BUILD if limit.name in needs_no_run else Checks.RUN


def _order_of_checks(limit: Limit) -> tuple[Checks, bool, bool]:
    is_slow = limit.name in (*REPLAYED_FIGURES, *CLOCK_FIGURES) or limit in TIMES
    return _checks_for(limit), is_slow, limit.name not in HARDWARE_FIGURES


def _is_on_hardware(limit: Limit) -> bool:
    return limit == SUMMED_AREA or limit.name in HARDWARE_FIGURES


def _noise(limit: Limit) -> float:
    return DEPTH_NOISE if limit.name == ISE_DEPTH else AREA_NOISE_GE


def _jobs_of(choice: Choice) -> list[tuple[Variant, WorkloadJob]]:
    return [(variant, job) for variant in choice.variants for job, _ in variant.runs]
