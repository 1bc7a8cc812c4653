"""Turns the solver's choices into picks, as the store keeps them and the user sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import msgspec

from dse.design.figures import FIGURES
from dse.design.selection import Selection
from dse.measure.record import Record
from dse.pick.choice import Choice
from dse.pick.shipped import shipped_records
from dse.pick.workload import DEMANDS, Limit, Workload
from dse.store.picks import Number, Pick, PickedJob, Rung
from dse.workers.picks import fingerprints_of
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Describer:
    workspace: Workspace
    workload: Workload
    base: Choice | None  # which speed-ups are measured against

    def pick(self, choice: Choice) -> Pick:
        workspace, workload, base = self.workspace, self.workload, self.base
        hardware, records = choice.subsets.hardware(choice.features), choice.records
        selection = Selection(hardware.knobs, hardware.groups, tuple(record.point for record in records))
        weights, other = [job.weight for job in workload.jobs], workload.other_cycles
        measured = [
            n for n, figure in FIGURES.items() if not figure.on_request or Limit(n) in workload.limits
        ]
        folders = [folder for record in records for folder in record.folders]
        folders += [unit.folder for unit in hardware.units if unit.folder]
        jobs = self._jobs(choice, shipped_records(workspace, workload, hardware))
        shipped = _shipped_cycles(jobs)
        fields = {
            "id": selection.pick_id(weights, other, workspace.library),
            "workload": workload.name,
            "core": hardware.core.name,
            "knobs": dict(hardware.knobs),
            "isa": hardware.isa,
            "units": [unit.name for unit in hardware.units],
            "groups": hardware.groups_by_unit,
            "added_instructions": hardware.added_instructions,
            **{name: plain(choice.figure(name)) for name in measured},
            "data_bytes": choice.run.data_bytes,
            "constant_time": _verdict_of_all([job.constant_time for job in jobs]),
            "slows_clock": choice.figure("ise_depth") > choice.figure("core_depth"),
            "other_cycles": other,
            "base_cycles": base and plain(base.cycles),
            "speedup": base and _ratio(base.cycles + other, choice.cycles + other),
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

    def _jobs(self, choice: Choice, shipped: Mapping[int, Record]) -> list[PickedJob]:
        jobs = []
        for job, record, run in zip(self.workload.jobs, choice.records, choice.run.jobs, strict=True):
            base_cycles = self.base.run.jobs[job.index].cycles if self.base else None
            picked = PickedJob(
                record=record,
                weight=job.weight,
                cycles=run.cycles,
                instructions=run.instructions,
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
    return limit.name, None if limit.job is None else limit.job + 1, value


def plain(number: float) -> Number:
    return int(number) if number == int(number) else number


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
