"""Which stored records a user asked to see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dse import names
from dse.catalog.knobs import Value
from dse.catalog.platform import Platform
from dse.design.hardware import groups_from_json, split_units, unit_choices
from dse.design.job import Job
from dse.design.settings import check_settings, hardware_knobs
from dse.design.space import Scope
from dse.design.technology import GENERIC_LIBRARY
from dse.measure.record import Record
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class RecordFilter:
    algorithms: Sequence[str] = ()  # none, or `all`, for every one
    scope: Scope = field(default_factory=Scope)  # as the user spelled it
    limits: Mapping[str, float] = field(default_factory=dict)
    constant_time: bool = False
    stale: bool = False


def select(workspace: Workspace, wanted: RecordFilter) -> list[Record]:
    """The records that pass the filter. If the workspace has a cell library, they are of that library."""
    catalog, scope = workspace.catalog, wanted.scope
    # A folder that the user names joins the catalog before those of the records, which may clash with it.
    catalog.kernels([name for name in wanted.algorithms if "/" in name], "--algs")
    records = workspace.records(stale=True)
    stored = {record.algorithm for record in records}
    algorithms: set[str] = set()
    for name in wanted.algorithms or ["all"]:
        if name.lower() == "all":
            algorithms |= stored
        elif found := names.find(name, stored):  # its kernel may be gone
            algorithms.add(found)
        else:
            algorithms |= {kernel.name for kernel in catalog.kernels([name], "--algs")}
    known = sorted(algorithms & set(catalog.algorithms)) or ["all"]
    kernels = catalog.kernels(known) if scope.settings or scope.job.ops else []
    settings = check_settings(scope.settings, kernels, catalog.platform)
    all_ops = dict.fromkeys(op for kernel in kernels for op in kernel.interface.ops)
    ops = {names.choose(op, all_ops, "operation", "--ops") for op in scope.job.ops}
    units = settings.pop("units", None)
    defaults: dict[str, Value] = {"proposals": ""}
    defaults |= {knob.name: knob.default for knob in reversed(hardware_knobs(catalog.platform, settings))}

    def is_selected(record: Record) -> bool:
        owners = {"proposals", "core", *record.units}
        knobs = {name: value for name, value in defaults.items() if name.partition(".")[0] in owners}
        job, knobs = Job.from_json(record.job), knobs | record.knobs
        return (
            record.algorithm in algorithms
            and (wanted.stale or not record.stale)
            and workspace.library in (GENERIC_LIBRARY, record.library)
            and (not ops or ops == set(job.ops))
            and scope.job.bytes in (None, job.bytes)
            and scope.job.ad_bytes in (None, job.ad_bytes)
            and all(name in knobs and knobs[name] in values for name, values in settings.items())
            and (units is None or any(_has_units(record, str(value), catalog.platform) for value in units))
            and (record.constant_time or not wanted.constant_time)
            and all(_is_within(getattr(record, name), limit) for name, limit in wanted.limits.items())
        )

    return list(filter(is_selected, records))


def _has_units(record: Record, text: str, platform: Platform) -> bool:
    """Whether the hardware has some of each unit, group or extension named; for `none`, no unit."""
    present = groups_from_json(record.groups)
    choices = unit_choices(platform, int(record.changes.get("core.xlen", 32)))
    return all(present & choices.get(word, set()) for word in split_units(text)) if text else not present


def _is_within(figure: float | None, limit: float) -> bool:
    return figure is not None and figure <= limit
