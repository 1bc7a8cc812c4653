"""Points or picks side by side. Each comes as the JSON that its command prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from dse.design.figures import FIGURES
from dse.design.hardware import core_knobs
from dse.design.job import Job
from dse.design.memory_timing import MemoryTiming
from dse.errors import InputError
from dse.report.records import answer_mark

Entry = Mapping[str, Any]
UNLISTED_FIGURES = ("cycles", "instructions", "ise_depth", "core_depth")


def compared(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each entry with its cycles per byte, and its speed-up over the first."""
    return [
        {
            **entry,
            "cycles_per_byte": _rounded(_per_byte(entry)),
            "speedup": _rounded(_speedup(entry, entries[0])),
        }
        for entry in entries
    ]


def labelled(entries: Sequence[Entry], labels: Sequence[str]) -> list[dict[str, Any]]:
    if len(labels) != len(entries):
        raise InputError(
            f"--labels: there are {len(labels)} labels for {len(entries)} ids; give one for each"
        )
    return [{**entry, "label": label} for entry, label in zip(entries, labels, strict=True)]


def whole_rows(entries: Sequence[Entry]) -> list[dict[str, object]]:
    """Every column that can be chosen."""
    return [
        {
            **{name: value for name, value in entry.items() if not isinstance(value, list | tuple | dict)},
            **row,
            **{f"knob.{name}": value for name, value in entry["knobs"].items()},
        }
        for entry, row in zip(entries, rows(entries), strict=True)
    ]


def rows(entries: Sequence[Entry]) -> list[dict[str, object]]:
    """The table's rows, for entries that `compared` has returned."""
    figures = [n for n in FIGURES if n not in UNLISTED_FIGURES and any(e.get(n) is not None for e in entries)]
    return [
        {
            **({"label": entry["label"]} if "label" in entry else {"id": entry["id"]}),
            "algorithm": _name(entry),
            "job": str(Job.from_json(entry["job"])) if "job" in entry else f"{len(entry['jobs'])} jobs",
            "core": entry["core"],
            "units": entry["units"] or "none",
            **{n: entry.get(n) for n in ("cycles", "cycles_per_byte", "speedup", *figures, "constant_time")},
            "knobs": entry["knobs"],
            **answer_mark(entry.get("known_answers")),
        }
        for entry in entries
    ]


def cautions(entries: Sequence[Entry]) -> list[str]:
    """A sentence for each thing that makes the comparison unequal."""
    found = [f"{e['id']} is {e['status']}: {e['reason']}" for e in entries if e.get("status", "ok") != "ok"]
    found += [
        f"{e['id']} is stale: its templates or tools have changed since" for e in entries if e.get("stale")
    ]
    if any(_work(entry) != _work(entries[0]) for entry in entries):
        found.append("the jobs differ, so the speed-up compares cycles per byte")
    if len(libraries := sorted({entry["library"] for entry in entries})) > 1:
        found.append(f"the areas come from different cell libraries: {', '.join(libraries)}")
    if len({MemoryTiming.of(entry["knobs"]) for entry in entries}) > 1:
        found.append("the memories' wait states differ")
    return found + [caution for entry in entries[1:] if (caution := _about_the_clock(entry, entries[0]))]


def _about_the_clock(entry: Entry, first: Entry) -> str | None:
    """Ratios compare only on one core, and periods only in one library."""
    is_same_core = entry["core"] == first["core"] and core_knobs(entry["knobs"]) == core_knobs(first["knobs"])
    figure = "period_ratio" if is_same_core else "period_ns"
    period, before = entry.get(figure), first.get(figure)
    if not (period and before) or period == before or entry["library"] != first["library"]:
        return None
    change, spread = period / before - 1, max(entry["period_spread"], first["period_spread"])
    if abs(change) <= spread:
        return (
            f"the clock periods of {entry['id']} and {first['id']} differ by no more than chance moves them "
            f"({spread:.1%}), so neither has the faster clock"
        )
    return (
        f"the clock period of {entry['id']} is {abs(change):.0%} {'longer' if change > 0 else 'shorter'} "
        f"than that of {first['id']}, and the speed-up counts only cycles"
    )


def _name(entry: Entry) -> str:
    return str(entry.get("algorithm") or entry["workload"])


def _work(entry: Entry) -> list[tuple[float, Job]]:
    return [(run.get("weight", 1), Job.from_json(run["job"])) for run in entry.get("jobs", [entry])]


def _per_byte(entry: Entry) -> float | None:
    length = sum(weight * (job.bytes + job.ad_bytes) for weight, job in _work(entry))
    return entry["cycles"] / length if entry["cycles"] and length else None


def _speedup(entry: Entry, first: Entry) -> float | None:
    is_same_work = _work(entry) == _work(first)
    before, after = (each["cycles"] if is_same_work else _per_byte(each) for each in (first, entry))
    return before / after if before and after else None


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 4)
