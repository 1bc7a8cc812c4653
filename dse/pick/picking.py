"""The whole of a pick: measure, choose, explain and store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from dse.design.figures import FIGURES, on_request
from dse.design.selection import Selection
from dse.errors import DseError, InputError
from dse.measure.unit_check import check_own_units
from dse.pick import explain
from dse.pick.energy import TOGGLES
from dse.pick.explain import Relaxation
from dse.pick.measuring import Survey, fill_store
from dse.pick.search import Choice
from dse.pick.secrets import with_verdicts
from dse.pick.solver import Solver
from dse.pick.workload import CONSTANT_TIME, DEMANDS, Limit, Workload
from dse.workers.picks import DOCUMENT_KIND, fingerprints_of
from dse.workers.progress import progress
from dse.workers.workspace import Workspace

Json = dict[str, Any]
QUESTIONS = 4


class NothingFits(DseError):
    """`remedies` lists alternatives; each is a list of the limits to change together."""

    def __init__(self, workload: Workload, remedies: Sequence[Sequence[Relaxation]]) -> None:
        self.remedies = [
            [{**_limit(workload, change.limit), "least": _plain(change.least)} for change in remedy]
            for remedy in remedies
        ]
        ways = [" and ".join(_advice(workload, change) for change in remedy) for remedy in remedies]
        super().__init__(f"no measured choice fits {workload.name}; {', or '.join(ways)}")


def pick(workspace: Workspace, workload: Workload, budget: float | None = None) -> Json:
    """`budget` is the number of new points to measure: see `fill_store`."""
    platform, limits = workspace.catalog.platform, workload.limits
    check_own_units(platform, workload.hardware)
    workspace.options = replace(
        workspace.options, requested=on_request(name for name in FIGURES if Limit(name) in limits)
    )
    base_parts = tuple(part.with_base_code(platform) for part in workload.parts)
    extra_parts = [part for part in base_parts if part not in workload.parts and part.has_points(platform)]
    surveys = fill_store(workspace, [*workload.parts, *extra_parts], budget)
    workload = with_verdicts(workspace, workload)

    solver = Solver(workspace, workload)
    if solver.fastest({}) is None:
        raise _unmeasured(workload, solver, surveys)
    with progress("choosing", QUESTIONS, quiet=workspace.quiet) as advance:
        choice = solver.best(limits)
        if choice is None:
            raise NothingFits(workload, explain.remedies(solver, limits))
        advance("the base core")
        same_core = {name: [value] for name, value in choice.subsets.core}
        base_workload = with_verdicts(workspace, replace(workload, hardware=same_core, parts=base_parts))
        base_solver = Solver(workspace, base_workload)
        base, base_limits = explain.baseline(base_solver, limits)
        report = _Report(workspace, workload, base)
        advance("binding limits")
        binding = explain.binding_limits(solver, limits, choice)
        result = report.stored(choice)
        keeper = explain.keeping_the_clock(solver, limits, choice) if result["slows_clock"] else None
        advance("the ladder")
        rungs = [report.stored(rung) for rung in explain.ladder(solver, limits, choice)]
        advance("")
    return {
        **result,
        "base": base and {**_brief(report.stored(base)), "within_limits": base_limits == limits},
        "limits": [_limit(workload, limit) for limit in limits],
        "binding": [{**_limit(workload, limit), "cycles_without": _plain(c)} for limit, c in binding.items()],
        "keeps_clock": keeper and _brief(report.stored(keeper)),
        "least_core_depth": solver.least_core_depth(),
        "ladder": _ladder(rungs, result["id"]),
        "jobs_without_secret": [task.index + 1 for task in workload.tasks if not task.has_secret],
        "coverage": [_coverage(survey) for survey in surveys[: len(workload.parts)]],
    }


class _Report:
    """Describes choices. Each goes into the store, so that any id that a pick prints can be exported."""

    def __init__(self, workspace: Workspace, workload: Workload, base: Choice | None) -> None:
        self._workspace, self._workload, self._base = workspace, workload, base

    def stored(self, choice: Choice) -> Json:
        document, store = self._document(choice), self._workspace.store
        if store.document(DOCUMENT_KIND, document["id"]) != document:
            store.put_document(DOCUMENT_KIND, document["id"], document)
        return document

    def _document(self, choice: Choice) -> Json:
        hardware = choice.subsets.hardware(choice.features)
        records, other = choice.records, self._workload.other_cycles
        selection = Selection(hardware.knobs, hardware.groups, tuple(record.point for record in records))
        figures = [name for name in FIGURES if name != TOGGLES or Limit(TOGGLES) in self._workload.limits]
        folders = [
            *(f for record in records for f in record.folders),
            *(unit.folder for unit in hardware.units),
        ]
        weights = [task.weight for task in self._workload.tasks]
        verdicts = {record.constant_time for record in records}
        return {
            "id": selection.pick_id(weights, self._workload.other_cycles, self._workspace.library),
            "workload": self._workload.name,
            "core": hardware.core.name,
            "knobs": dict(hardware.knobs),
            "isa": hardware.isa,
            "units": [unit.name for unit in hardware.units],
            "groups": hardware.groups_by_unit,
            "added_instructions": hardware.added_instructions,
            **{name: _plain(choice.figure(name)) for name in figures},
            CONSTANT_TIME: False if False in verdicts else None if None in verdicts else True,
            "slows_clock": choice.figure("ise_depth") > choice.figure("core_depth"),
            "other_cycles": other,
            "base_cycles": self._base and _plain(self._base.cycles),
            "speedup": self._base and _ratio(self._base.cycles + other, choice.cycles + other),
            "library": self._workspace.library,
            "library_area": choice.subsets.exact(choice.features)["library_area"],
            "jobs": self._jobs(choice),
            "tools": self._workspace.options.toolchain.versions(),
            "folders": list(dict.fromkeys(filter(None, folders))),
            "fingerprints": fingerprints_of(self._workspace, hardware),
            "selection": selection.to_json(),
        }

    def _jobs(self, choice: Choice) -> list[Json]:
        jobs = []
        for task, record in zip(self._workload.tasks, choice.records, strict=True):
            base = self._base and self._base.records[task.index].cycles
            speedup = base and _ratio(base, record.figure("cycles"))
            jobs.append({**record.to_json(), "weight": task.weight, "base_cycles": base, "speedup": speedup})
        return jobs


def _brief(document: Json) -> Json:
    kept = ("id", "core", "knobs", "isa", "units", "groups", *FIGURES, "slows_clock", "speedup")
    return {name: document[name] for name in kept if name in document}


def _ladder(rungs: Sequence[Json], chosen: str) -> list[Json]:
    savings = [
        _ratio(1000 * (cheaper["cycles"] - rung["cycles"]), rung["area_ge"] - cheaper["area_ge"])
        for cheaper, rung in pairwise(rungs)
    ]
    return [
        {**_brief(rung), "cycles_saved_per_1000_ge": saving, "chosen": rung["id"] == chosen}
        for rung, saving in zip(rungs, [None, *savings], strict=True)
    ]


def _coverage(survey: Survey) -> Json:
    failed = [record for point in survey.variants if (record := survey.failure(point.changes))]
    return {
        "algorithm": survey.part.kernel.name,
        "seen": survey.count_known(survey.variants),
        "variants": len(survey.variants),
        "not_ok": len(failed),
        "reason": failed[0].reason if failed else None,
    }


def _unmeasured(workload: Workload, solver: Solver, surveys: Sequence[Survey]) -> DseError:
    for measured, survey in zip(solver.variants, surveys, strict=False):
        if not measured and (reason := _coverage(survey)["reason"]):
            return DseError(f"no measured variant of {survey.part.kernel.name} is right; the first: {reason}")
    if all(survey.count_known(survey.variants) == len(survey.variants) for survey in surveys):
        return InputError(
            f"{workload.name}: no one hardware suits all jobs; loosen [hardware] or their knobs"
        )
    return InputError(
        f"{workload.name}: the store lacks points for some job; raise --budget, or leave it out"
    )


def _limit(workload: Workload, limit: Limit) -> Json:
    value = True if limit.name in DEMANDS else workload.limits[limit]
    return {"limit": limit.name, "job": None if limit.job is None else limit.job + 1, "value": value}


def _advice(workload: Workload, change: Relaxation) -> str:
    if change.least is None:
        return f"drop {change.limit}"
    return f"raise {change.limit} from {workload.limits[change.limit]} to {_plain(change.least)}"


def _plain(number: float | None) -> float | None:
    return int(number) if number is not None and number == int(number) else number


def _ratio(numerator: float, denominator: float) -> float | None:
    return round(numerator / denominator, 3) if denominator else None
