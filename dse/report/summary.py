"""What the records say at a glance: each algorithm's fastest point without units, and with them."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from dse.catalog.knobs import Values, spell_all
from dse.design.sampling import Variants
from dse.design.settings import bare_core, is_core_knob
from dse.design.space import Space
from dse.errors import InputError
from dse.measure.record import Record
from dse.report.fronts import Conditions
from dse.report.records import answer_mark, unit_names
from dse.report.tables import Table
from dse.store.proposals import KNOB as PROPOSALS
from dse.workers.workspace import Workspace

TITLE = "The fastest points, without units and with them"
PROPOSALS_TITLE = "With proposed instructions"
LEAKY = "not constant-time"


@dataclass(frozen=True)
class Summary:
    """One algorithm's points on one bare core, so that a speed-up is that of the units alone."""

    conditions: Conditions
    core: Values  # the knobs of the bare core that are not at their default
    base: Record | None
    best: Record | None  # with units, but without proposals
    proposed: Record | None  # only if it is faster than both
    seen: int
    points: int | None  # of the space; None if that is too large to list, or the kernel is gone

    @property
    def speedup(self) -> float | None:
        return _speedup(self.base, self.best)

    @property
    def is_exact(self) -> bool:
        return self.seen == self.points

    @property
    def fastest_without_proposals(self) -> Record | None:
        return _fastest(record for record in (self.base, self.best) if record)

    def to_json(self) -> dict[str, object]:
        base, best, proposed = self.base, self.best, self.proposed
        return {
            "algorithm": self.conditions.algorithm,
            "job": self.conditions.job.to_json(),
            "core": dict(self.core),
            "library": self.conditions.library,
            "base_id": base and base.id,
            "base_cycles": base and base.cycles,
            "best_id": best and best.id,
            "best_cycles": best and best.cycles,
            "speedup": self.speedup,
            "ise_area_ge": best and best.ise_area_ge,
            "units": best.units if best else [],
            "proposed_id": proposed and proposed.id,
            "proposed_cycles": proposed and proposed.cycles,
            "seen": self.seen,
            "points": self.points,
            "exact": self.is_exact,
        }


def summarize(
    workspace: Workspace, records: Iterable[Record], space: Space, eligible: Container[str] | None = None
) -> list[Summary]:
    """`space` says how many points there are to see. With `eligible`, only those ids can be the fastest."""
    members: dict[tuple[Conditions, str], list[Record]] = {}
    for record in records:
        if not record.stale:
            key = (Conditions.of(record), spell_all(bare_core(record.changes)))
            members.setdefault(key, []).append(record)
    return [_summary(workspace, members[key], space, eligible) for key in sorted(members)]


def labels(summaries: Sequence[Summary]) -> list[str]:
    """Each row's algorithm, and whatever tells it from that algorithm's other rows."""
    found = []
    for algorithm, same in groupby(summaries, lambda summary: summary.conditions.algorithm):
        words = [_circumstances(summary) for summary in same]
        shared = set(words[0]).intersection(*words)
        found += [" ".join([algorithm, *(word for word in own if word not in shared)]) for own in words]
    return found


def table(summaries: Sequence[Summary]) -> Table:
    return Table([_row(label, each) for label, each in zip(labels(summaries), summaries, strict=True)], TITLE)


def proposals_table(summaries: Sequence[Summary]) -> Table:
    rows = []
    for label, summary in zip(labels(summaries), summaries, strict=True):
        if proposed := summary.proposed:
            rows.append(
                {
                    "algorithm": label,
                    "point": proposed.id,
                    "cycles": proposed.cycles,
                    "speed-up": _speedup(summary.base, proposed),
                    "added GE": round(proposed.figure("ise_area_ge")),
                    "units": unit_names(proposed),
                }
            )
    return Table(rows, PROPOSALS_TITLE)


def _summary(
    workspace: Workspace, records: Sequence[Record], space: Space, eligible: Container[str] | None
) -> Summary:
    right = [record for record in records if record.ok and (eligible is None or record.id in eligible)]
    built_in = [record for record in right if PROPOSALS not in record.changes]
    fastest = _fastest(right)
    ids = _ids_in_space(workspace, records[0], space, len(records))
    return Summary(
        conditions=Conditions.of(records[0]),
        core=bare_core(records[0].changes),
        base=_fastest(record for record in built_in if not record.units),
        best=_fastest(record for record in built_in if record.units),
        proposed=fastest if fastest and fastest not in built_in else None,
        seen=len({record.id for record in records if ids is None or record.id in ids}),
        points=None if ids is None else len(ids),
    )


def _ids_in_space(workspace: Workspace, record: Record, space: Space, seen: int) -> set[str] | None:
    """The space's points with the record's algorithm, job and bare core."""
    try:
        workspace.include_folders(record)
        kernel, platform = workspace.catalog.kernel(record.algorithm), workspace.catalog.platform
        allowed = space.scope(kernel).settings
        settings = {name: given for name, given in allowed.items() if not is_core_knob(name)}
        settings |= {name: [value] for name, value in bare_core(record.changes).items()}
        listed = Variants(kernel, platform, settings, record.point.job).listed(seen)
        return {point.id for point in listed} if listed else None
    except InputError:
        return None


def _fastest(records: Iterable[Record]) -> Record | None:
    def rank(record: Record) -> tuple[object, ...]:
        return (*map(record.figure, ("cycles", "area_ge", "code_bytes", "static_bytes")), record.id)

    return min(records, key=rank, default=None)


def _speedup(before: Record | None, after: Record | None) -> float | None:
    return round(before.figure("cycles") / after.figure("cycles"), 4) if before and after else None


def _circumstances(summary: Summary) -> list[str]:
    conditions = summary.conditions
    return [*str(conditions.job).split(), *spell_all(summary.core).split(), f"cells={conditions.library}"]


def _row(label: str, summary: Summary) -> dict[str, object]:
    base, best, fastest = summary.base, summary.best, summary.fastest_without_proposals
    leaky = [name for name, each in (("base", base), ("best", best)) if each and each.constant_time is False]
    return {
        "algorithm": label,
        "base": base and base.id,
        "base cycles": base and base.cycles,
        "best": best and best.id,
        "best cycles": best and best.cycles,
        "speed-up": summary.speedup,
        "added GE": best and round(best.figure("ise_area_ge")),
        "units": best and unit_names(best),
        "points seen": _sureness(summary),
        LEAKY: ", ".join(leaky) or None,
        **answer_mark(fastest.known_answers if fastest else None),
    }


def _sureness(summary: Summary) -> str:
    if summary.is_exact:
        return f"all {summary.points:,}"
    return f"{summary.seen:,} of {summary.points:,}" if summary.points else f"{summary.seen:,}"
