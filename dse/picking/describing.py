"""Turns the solver's choices into picks, as the store keeps them and the user sees them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import msgspec

from dse.design.figures import FIGURES
from dse.design.selection import Selection
from dse.measure.energy import significant, total_of
from dse.measure.record import Record
from dse.measure.timing import NS_PER_US
from dse.picking.choice import Choice, in_decimal
from dse.picking.replays import REPLAYED_FIGURES
from dse.picking.shipped import shipped_records
from dse.picking.workload import CLOCK_FIGURES, CLOCK_MHZ, CYCLES, DEMANDS, ENERGY, TIME, Limit, Workload
from dse.store.picks import BindingLimit, Number, Pick, PickedJob, RelaxedLimit, Rung
from dse.tools.energy import Breakdown
from dse.workers.picks import fingerprints_of
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Describer:
    workspace: Workspace
    workload: Workload
    base: Choice | None  # which speed-ups are measured against
    timing: bool  # every choice gets all the figures of the clock and of energy that the library can give

    @property
    def times_every_choice(self) -> bool:
        """Without a library, only the chosen one is worth the wait."""
        return self.timing or self.workload.sees_clock or self.workspace.options.technology.has_timing

    def _figures(self, choice: Choice) -> list[str]:
        """Timing and replays are slow, so their figures are given where they are asked for or known."""
        workload, technology = self.workload, self.workspace.options.technology
        asked = {workload.minimize, *workload.limits, *([ENERGY] if self.timing else [])}
        left_out = [name for name in REPLAYED_FIGURES if Limit(name) not in asked]
        if not (self.times_every_choice or choice.measurements.clocks.is_timed(choice.features)):
            left_out += [*CLOCK_FIGURES, TIME.name]
        return [name for name in FIGURES if name not in left_out and technology.can_give(name)]

    def pick(self, choice: Choice) -> Pick:
        workspace, workload, base = self.workspace, self.workload, self.base
        hardware, records = choice.subsets.hardware(choice.features), choice.records
        selection = Selection(hardware.knobs, hardware.groups, tuple(record.point for record in records))
        weights, other = [job.weight for job in workload.jobs], workload.other_cycles
        figures = self._figures(choice)
        clock, has_energy = choice.clock if "period_ratio" in figures else None, ENERGY.name in figures
        is_in_cycles = (workload.minimize, workload.clock_mhz) == (CYCLES, None)
        aims = [] if is_in_cycles else [workload.minimize.name, workload.clock_mhz]
        folders = [folder for record in records for folder in record.folders]
        folders += [unit.folder for unit in hardware.units if unit.folder]
        jobs = self._jobs(choice, shipped_records(workspace, workload, hardware))
        shipped = _shipped_cycles(jobs)
        fields = {
            "id": selection.pick_id(weights, other, workspace.library, *aims),
            "workload": workload.name,
            "core": hardware.core.name,
            "knobs": dict(hardware.knobs),
            "isa": hardware.isa,
            "units": [unit.name for unit in hardware.units],
            "groups": hardware.groups_by_unit,
            "added_instructions": hardware.added_instructions,
            **{name: plain(choice.figure(name)) for name in figures},
            "data_bytes": choice.run.data_bytes,
            "constant_time": _verdict_of_all([job.constant_time for job in jobs]),
            "slows_clock": clock and clock.slows_clock,
            "period_spread": clock and clock.period_spread,
            "minimize": workload.minimize.name,
            "clock_mhz": workload.clock_mhz,
            "energy_by_module": _energy_by_module(workload, choice) if has_energy else None,
            "memory_pj": workspace.options.technology.memory_pj if has_energy else None,
            "other_cycles": other,
            "base_cycles": base and plain(base.cycles),
            "speedup": base and self._speedup(base, choice),
            "shipped_cycles": shipped and plain(shipped),
            "shipped_speedup": shipped and _ratio(shipped + other, choice.cycles + other),
            "library": workspace.library,
            "library_area": choice.subsets.areas[choice.features].library_area,
            "jobs": jobs,
            "tools": workspace.options.toolchain.versions(),
            "folders": list(dict.fromkeys(folders)),
            "fingerprints": fingerprints_of(workspace, hardware),
            "selection": selection,
        }
        return msgspec.convert(fields, Pick)

    def _speedup(self, base: Choice, choice: Choice) -> float | None:
        if self.workload.minimize != CYCLES:
            return _ratio(base.amount(TIME), choice.amount(TIME))
        return _ratio(base.cycles + self.workload.other_cycles, choice.cycles + self.workload.other_cycles)

    def _jobs(self, choice: Choice, shipped: Mapping[int, Record]) -> list[PickedJob]:
        jobs, figures = [], self._figures(choice)
        for job, record, run in zip(self.workload.jobs, choice.records, choice.run.jobs, strict=True):
            base_cycles = self.base.run.jobs[job.index].cycles if self.base else None
            picked = PickedJob(
                record=record,
                weight=job.weight,
                cycles=run.cycles,
                instructions=run.instructions,
                time_us=_time_of_a_call(choice, run.cycles) if TIME.name in figures else None,
                energy_nj=_energy_of_a_call(choice, record) if ENERGY.name in figures else None,
                worst_cycles=run.worst_cycles,
                inputs=run.inputs,
                constant_time=run.constant_time,
                base_cycles=base_cycles,
                speedup=None if base_cycles is None else _ratio(base_cycles, run.cycles),
            )
            if today := shipped.get(job.index):
                speedup = _ratio(today.figure("cycles"), run.cycles)
                picked = msgspec.structs.replace(
                    picked, baseline=today.id, shipped_cycles=today.cycles, shipped_speedup=speedup
                )
            jobs.append(picked)
        return jobs


def as_ladder(picks: Sequence[Pick], chosen: Pick) -> tuple[Rung, ...]:
    savings = [
        _ratio(1000 * (below.cycles - rung.cycles), rung.area_ge - below.area_ge)
        for below, rung in pairwise(picks)
    ]
    return tuple(
        Rung.of(pick, cycles_saved_per_1000_ge=saving, chosen=pick.id == chosen.id)
        for pick, saving in zip(picks, [None, *savings], strict=True)
    )


def as_stated(workload: Workload, limit: Limit) -> tuple[str, int | None, bool | Number]:
    """Returns the fields of a `StatedLimit`."""
    value = True if limit.name in DEMANDS else workload.limits[limit]
    if limit.name == CLOCK_MHZ and workload.clock_mhz:
        value = workload.clock_mhz
    return limit.name, None if limit.job is None else limit.job + 1, value


def as_binding(workload: Workload, limit: Limit, better: Choice) -> BindingLimit:
    """`better` is the best choice without the limit."""
    minimized = None if workload.minimize == CYCLES else plain(better.amount(workload.minimize))
    return BindingLimit(*as_stated(workload, limit), plain(better.cycles), minimized)


def as_relaxed(workload: Workload, limit: Limit, least: float | None) -> RelaxedLimit:
    if limit.name == CLOCK_MHZ and least:
        least = math.floor(100 * NS_PER_US / least) / 100  # the fastest clock that a choice meets
    return RelaxedLimit(*as_stated(workload, limit), least and plain(least))


def plain(number: float) -> Number:
    return int(number) if number == int(number) else number


def _time_of_a_call(choice: Choice, cycles: int) -> float:
    return in_decimal(cycles * choice.measurements.clocks.running_period(choice.features) / NS_PER_US)


def _energy_of_a_call(choice: Choice, record: Record) -> float:
    replays = choice.measurements.energy
    [energy] = replays.results([record], choice.features)
    return total_of(replays.breakdown(energy))


def _energy_by_module(workload: Workload, choice: Choice) -> Breakdown:
    replays = choice.measurements.energy
    sums: dict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    runs = zip(workload.jobs, replays.results(choice.records, choice.features), strict=True)
    of_jobs = [replays.breakdown(energy, job.weight) for job, energy in runs]
    for breakdown in (*of_jobs, replays.other_breakdown(choice.features)):
        for module, kinds in breakdown.items():
            for kind, amount in kinds.items():
                sums[module][kind] += amount
    return {module: {kind: significant(nj) for kind, nj in kinds.items()} for module, kinds in sums.items()}


def _shipped_cycles(jobs: Sequence[PickedJob]) -> float | None:
    """A job without a baseline counts with its picked cycles, so that no gain is claimed for it."""
    if not any(job.baseline for job in jobs):
        return None
    return sum(job.weight * (job.shipped_cycles or job.cycles) for job in jobs)


def _verdict_of_all(verdicts: Sequence[bool | None]) -> bool | None:
    if False in verdicts:
        return False
    return None if None in verdicts else True


def _ratio(numerator: float, denominator: float) -> float | None:
    return round(numerator / denominator, 3) if denominator else None
