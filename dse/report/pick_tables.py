"""A pick for people: its tables, and the sentences that warn of what the figures do not show."""

from collections.abc import Mapping, Sequence

from dse.catalog.knobs import Value, spell_all
from dse.report.physical import clock_sentences, time_and_energy
from dse.report.records import answer_mark
from dse.report.tables import Precise, Table, show
from dse.report.yardstick import Yardstick
from dse.store.picks import Alternative, Explanation, Pick, Rung

Row = dict[str, object]
Groups = Mapping[str, Sequence[str]]


def tables(pick: Pick) -> list[Table]:
    fields = [{"field": name, "value": value} for name, value in summary(pick).items()]
    found = [Table(fields, f"Pick for {pick.workload}"), Table(job_rows(pick), "Jobs (cycles for one call)")]
    if pick.explanation:
        other = f" (with the {show(pick.other_cycles)} other cycles)" if pick.other_cycles else ""
        rungs = ladder_rows(pick.explanation.ladder, pick.other_cycles)
        untimed = any(rung.period_ratio is None for rung in pick.explanation.ladder)
        hint = "; --timing gives each one's clock" if untimed else ""
        found.append(Table(rungs, f"Cheaper and dearer choices{other}{hint}"))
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
    if clock := " ".join(clock_sentences(pick)):
        row["clock"] = clock
    if pick.minimize != "cycles":
        row["minimized"] = f"{pick.minimize}{precision(pick)}"
    if pick.clock_mhz:
        row["clock_mhz"] = pick.clock_mhz
    if pick.library_area is not None:
        row |= {"library": pick.library, "library_area": pick.library_area}
    if pick.shipped_speedup:
        shipped = f"over the code shipped today, which takes {show(pick.shipped_cycles)} cycles"
        row["shipped speed-up"] = f"{show(pick.shipped_speedup)} {shipped}"
    if pick.explanation:
        row |= {
            "speed-up": _speedup(pick, pick.explanation),
            "binding limit": _binding(pick, pick.explanation),
        }
        if fastest := pick.explanation.fastest:
            row["fastest"] = (
                f"{fastest.id} saves {_saving(pick, fastest):.2%} of the {Yardstick.of(pick).noun}, but "
                f"has two variants of one kernel in {show(fastest.code_bytes)} bytes of code"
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


def precision(pick: Pick) -> str:
    """Says how much better another measured choice may seem to be, as the end of a sentence."""
    if pick.minimize != "time_us" or pick.clock_mhz:
        return ""
    return f", to within the {pick.period_spread:.1%} by which clock periods scatter"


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
            **_measured({"time_us": job.time_us, "energy_nj": job.energy_nj}),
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


def ladder_rows(rungs: Sequence[Rung], other_cycles: float = 0) -> list[Row]:
    rows: list[Row] = []
    for rung, below in zip(rungs, [None, *rungs], strict=False):
        saving, change = rung.cycles_saved_per_1000_ge, change_from(below, rung)
        rows.append(
            {
                "id": f"{rung.id} (chosen)" if rung.chosen else rung.id,
                "area_ge": rung.area_ge,
                "ise_area_ge": rung.ise_area_ge,
                "cycles": rung.cycles + other_cycles,
                **_measured({name: getattr(rung, name) for name in ("period_ratio", "time_us", "energy_nj")}),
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
    has_weighed_the_clock = pick.minimize == "time_us" or pick.clock_mhz
    if pick.slows_clock and not has_weighed_the_clock:
        by = f" by {pick.period_ratio - 1:.0%} of its period" if pick.period_ratio else ""
        found.append(f"the units slow the clock{by}; {_keeping_the_clock(pick, explanation.keeps_clock)}")
    if pick.core_depth > explanation.least_core_depth and pick.minimize == "cycles" and not pick.clock_mhz:
        found.append(
            f"this core is {pick.core_depth} gates deep and another under [hardware] only "
            f"{explanation.least_core_depth}, so fewer cycles may not be less time; "
            'set minimize = "time_us" with --liberty, or limit core_depth'
        )
    found += [
        f"job {number} has no secret input, so constant_time says nothing about it; "
        "if it has one, mark that field `secret = true` in kernel.toml"
        for number in explanation.jobs_without_secret
    ]
    return found


def _measured(figures: Mapping[str, float | None]) -> Row:
    return {name: Precise(value) for name, value in figures.items() if value is not None}


def _saving(pick: Pick, other: Alternative) -> float:
    """The share of what the workload minimizes that the other choice saves."""
    yardstick = Yardstick.of(pick)
    return 1 - yardstick.amount(other) / yardstick.amount(pick)


def _keeping_the_clock(pick: Pick, other: Alternative | None) -> str:
    if other is None:
        return "no choice was found that keeps it within the limits"
    yardstick = Yardstick.of(pick)
    return (
        f"the best choice that keeps it is {other.id} ({unit_names(other)}), "
        f"with {yardstick.in_words(yardstick.amount(other))} and {show(other.ise_area_ge)} GE added"
    )


def _knee(pick: Pick, knee: Alternative) -> str:
    saved, change = round(pick.area_ge - knee.area_ge, 2), 0 - _saving(pick, knee)
    noun = Yardstick.of(pick).noun
    return f"{knee.id} ({unit_names(knee)}) saves {show(saved)} GE, and changes the {noun} by {change:+.2%}"


def _speedup(pick: Pick, explanation: Explanation) -> str:
    if explanation.base is None:
        return "unknown: no code for the base core is measured"
    takes = f"{show(pick.base_cycles)} cycles"
    if pick.minimize != "cycles":
        takes = time_and_energy(explanation.base, pick.clock_mhz)
    text = f"{show(pick.speedup)} over the base core, which takes {takes}"
    if not explanation.base.within_limits:
        text += " and breaks a limit"
    if pick.other_cycles:
        text += f"; {show(pick.other_cycles)} other cycles count for both"
    return text


def _binding(pick: Pick, explanation: Explanation) -> str:
    if not explanation.limits:
        return "none"
    yardstick = Yardstick.of(pick)
    text = "; ".join(
        f"{row} ({yardstick.in_words(yardstick.amount_without(row))} without it)"
        for row in explanation.binding
    )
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
