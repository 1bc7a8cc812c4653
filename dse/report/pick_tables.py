"""A pick for people: its tables, and the sentences that warn of what the figures do not show."""

from collections.abc import Mapping, Sequence

from dse.catalog.knobs import Value, spell_all
from dse.report.records import answer_mark
from dse.report.tables import Table, show
from dse.store.picks import Alternative, Explanation, Pick, Rung

Row = dict[str, object]
Groups = Mapping[str, Sequence[str]]


def tables(pick: Pick) -> list[Table]:
    fields = [{"field": name, "value": value} for name, value in summary(pick).items()]
    found = [Table(fields, f"Pick for {pick.workload}"), Table(job_rows(pick), "Jobs (cycles for one call)")]
    if pick.explanation:
        found.append(Table(ladder_rows(pick.explanation.ladder), "Cheaper and dearer choices"))
    return found


def summary(pick: Pick) -> Row:
    core_knobs = {name: value for name, value in _knobs(pick).items() if name != "core"}
    row: Row = {"caution": caution} if (caution := caveat(pick)) else {}
    row |= {
        "id": pick.id,
        "core": f"{pick.core} {spell_all(core_knobs)}".strip(),
        "-march": pick.isa,
        "units": _spell_groups(pick.groups) or "none",
    }
    instructions: dict[str, list[str]] = {}
    for instruction in pick.added_instructions:
        instructions.setdefault(f"{instruction['status']} instructions", []).append(instruction["name"])
    row |= {**instructions, **pick.figures, "constant_time": pick.constant_time}
    if pick.library_area is not None:
        row |= {"library": pick.library, "library_area": pick.library_area}
    if pick.shipped_speedup:
        shipped = f"over the code shipped today, which takes {show(pick.shipped_cycles)} cycles"
        row["shipped speed-up"] = f"{show(pick.shipped_speedup)} {shipped}"
    if pick.explanation:
        row |= {"speed-up": _speedup(pick, pick.explanation), "binding limit": _binding(pick.explanation)}
        if fastest := pick.explanation.fastest:
            row["fastest"] = (
                f"{fastest.id} saves {1 - fastest.cycles / pick.cycles:.2%} of the cycles, but has two "
                f"variants of one kernel in {show(fastest.code_bytes)} bytes of code"
            )
        if (knee := pick.explanation.knee) and knee.id != pick.id:
            row["knee"] = _knee(pick, knee)
        row |= {f"deadline of job {job}": text for job, text in deadlines(pick).items()}
        row |= {f"no unit for job {each.job}": each.reason for each in pick.explanation.jobs_without_units}
    return row


def caveat(pick: Pick) -> str:
    """Says why a better choice may exist. It is empty if there is none, and goes at the top of an answer."""
    if (explanation := pick.explanation) is None:
        return ""
    sentences = []
    if explanation.unmeasured:
        total = sum(row.variants for row in explanation.coverage)
        sentences.append(
            f"{explanation.unmeasured:,} of the {total:,} variants are not measured and could still win; "
            "--budget N measures more."
        )
    if promising := [f"{each.algorithm} with {spell_all(each.knobs)}" for each in explanation.promising]:
        sentences.append(f"Within these limits, the most promising: {'; '.join(promising)}.")
    if not explanation.exact:
        sentences.append("So many choices lie at the edge of a limit that not all of them were built.")
    return " ".join(sentences)


def deadlines(pick: Pick) -> dict[int, str]:
    """Says for each job with a deadline, by its number, on which inputs the job has kept it."""
    found = {}
    for limit in pick.explanation.limits if pick.explanation else ():
        if limit.limit == "max_cycles" and limit.job:
            job = pick.jobs[limit.job - 1]
            text = (
                f"{show(limit.value)}; the worst of {job.inputs} inputs takes {show(job.worst_cycles)} cycles"
            )
            if not job.constant_time or job.worst_cycles != job.cycles:
                text += ", but the code's time can depend on its input, so another may take longer"
            found[limit.job] = text
    return found


def job_rows(pick: Pick) -> list[Row]:
    return [
        {
            "algorithm": job.record.algorithm,
            "ops": "+".join(job.record.point.job.ops),
            "bytes": job.record.point.job.bytes,
            "weight": job.weight,
            "cycles": job.cycles,
            "base_cycles": job.base_cycles,
            "speedup": job.speedup,
            **({"shipped_speedup": job.shipped_speedup} if pick.shipped_speedup else {}),
            "constant_time": job.constant_time,
            "point": job.record.id,
            "knobs": job.record.knobs,
            **answer_mark(job.record.known_answers),
        }
        for job in pick.jobs
    ]


def flat_rows(pick: Pick) -> list[Row]:
    """For a spreadsheet: a row for each job, each with the figures of the whole pick."""
    whole = {
        "id": pick.id,
        "isa": pick.isa,
        "units": list(pick.units),
        **pick.figures,
        "speedup": pick.speedup,
        **({"shipped_speedup": pick.shipped_speedup} if pick.shipped_speedup else {}),
    }
    return [whole | {f"job_{name}": value for name, value in row.items()} for row in job_rows(pick)]


def ladder_rows(rungs: Sequence[Rung]) -> list[Row]:
    rows: list[Row] = []
    for rung, below in zip(rungs, [None, *rungs], strict=False):
        saving, change = rung.cycles_saved_per_1000_ge, change_from(below, rung)
        rows.append(
            {
                "id": f"{rung.id} (chosen)" if rung.chosen else rung.id,
                "area_ge": rung.area_ge,
                "ise_area_ge": rung.ise_area_ge,
                "cycles": rung.cycles,
                "speedup": rung.speedup,
                "cycles saved per 1,000 GE": None if saving is None else round(saving),
                "change": f"{change} (slows the clock)" if rung.slows_clock else change,
            }
        )
    return rows


def change_from(below: Alternative | None, rung: Alternative) -> str:
    """Says which groups a rung adds to the one below and drops from it, and which knobs it sets otherwise."""
    groups_below, knobs_below = (below.groups, _knobs(below)) if below else ({}, {})
    parts = []
    if added := _groups_beyond(rung.groups, groups_below):
        parts.append(f"adds {added}")
    if dropped := _groups_beyond(groups_below, rung.groups):
        parts.append(f"drops {dropped}")
    still_there = [name for name in knobs_below if name.partition(".")[0] in ("core", *rung.groups)]
    knobs = dict.fromkeys(still_there, "default") | _knobs(rung)
    if changed := {name: value for name, value in knobs.items() if value != knobs_below.get(name)}:
        parts.append(spell_all(changed))
    return "; ".join(parts) or ("other code" if below else "no units")


def unit_names(choice: Alternative) -> str:
    return _spell_groups(choice.groups) or "no units"


def warnings(pick: Pick) -> list[str]:
    if (explanation := pick.explanation) is None:
        return []
    found = [
        f"{row.not_ok} variants of {row.algorithm} are wrong or failed; the first: {row.reason}"
        for row in explanation.coverage
        if row.not_ok
    ]
    if pick.slows_clock:
        depths = f"the units are {pick.ise_depth} gates deep and the core {pick.core_depth}"
        found.append(f"{depths}, so they slow the clock; {_keeping_the_clock(explanation.keeps_clock)}")
    if pick.core_depth > explanation.least_core_depth:
        found.append(
            f"this core is {pick.core_depth} gates deep and another under [hardware] only "
            f"{explanation.least_core_depth}, so fewer cycles may not be less time; "
            "limit core_depth to keep that clock"
        )
    found += [
        f"job {number} has no secret input, so constant_time says nothing about it; "
        "if it has one, mark that field `secret = true` in kernel.toml"
        for number in explanation.jobs_without_secret
    ]
    return found


def _keeping_the_clock(other: Alternative | None) -> str:
    if other is None:
        return "no choice within the limits keeps it"
    return (
        f"the best choice that keeps it is {other.id} ({unit_names(other)}), "
        f"with {show(other.cycles)} cycles and {show(other.ise_area_ge)} GE added"
    )


def _knee(pick: Pick, knee: Alternative) -> str:
    saved, change = round(pick.area_ge - knee.area_ge, 2), knee.cycles / pick.cycles - 1
    return f"{knee.id} ({unit_names(knee)}) saves {show(saved)} GE, and changes the cycles by {change:+.2%}"


def _speedup(pick: Pick, explanation: Explanation) -> str:
    if explanation.base is None:
        return "unknown: no code for the base core is measured"
    text = f"{show(pick.speedup)} over the base core, which takes {show(pick.base_cycles)} cycles"
    if not explanation.base.within_limits:
        text += " and breaks a limit"
    if pick.other_cycles:
        text += f"; {show(pick.other_cycles)} other cycles count for both"
    return text


def _binding(explanation: Explanation) -> str:
    if not explanation.limits:
        return "none"
    text = "; ".join(f"{row} ({show(row.cycles_without)} cycles without it)" for row in explanation.binding)
    text = text or "none: lifting any one limit gains nothing"
    return f"{text}, among the measured variants" if explanation.unmeasured else text


def _knobs(choice: Alternative) -> dict[str, Value]:
    """The proposals are left out, since the groups name them."""
    return {name: value for name, value in choice.knobs.items() if name != "proposals"}


def _groups_beyond(groups: Groups, others: Groups) -> str:
    beyond = {
        unit: [each for each in row if each not in others.get(unit, ())] for unit, row in groups.items()
    }
    return _spell_groups(beyond)


def _spell_groups(groups: Groups) -> str:
    """A unit whose one group has the unit's own name goes by that name alone."""
    words = (
        unit if list(row) == [unit] else f"{unit}:{'+'.join(row)}" for unit, row in groups.items() if row
    )
    return ", ".join(words)
