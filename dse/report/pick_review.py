"""The design review of a pick: the decision, and the evidence around it."""

from dataclasses import dataclass

from dse.design.figures import FIGURES
from dse.report import pick_tables
from dse.report.physical import clock_sentences, energy_topic, megahertz, thousands, time_and_energy
from dse.report.pick_tables import change_from, unit_names
from dse.report.review import (
    LEAK_CAUTION,
    Review,
    Topic,
    job_name,
    leaks_topic,
    not_covered,
    percent,
    sentence,
    what_to_add,
)
from dse.report.tables import Table, show
from dse.report.yardstick import Yardstick
from dse.store.picks import Alternative, Explanation, Number, Pick, StatedLimit

AREAS = ("ise_area_ge", "area_ge")
AREA_TITLES = {"ise_area_ge": "Added area (GE)", "area_ge": "Area (GE)"}


@dataclass(frozen=True)
class CycleShare:
    """The cycles in one period that go to one job."""

    name: str
    calls: Number | None
    before: Number | None  # on the core without units
    after: Number


@dataclass(frozen=True)
class NamedRung:
    name: str
    choice: Alternative
    is_this_design: bool
    is_too_large: bool


@dataclass(frozen=True)
class Ladder:
    rungs: list[NamedRung]
    area: str  # the figure that it is drawn over
    limit: Number | None  # on that figure


def review_pick(pick: Pick) -> Review:
    added = what_to_add(
        pick.core, unit_names(pick), len(pick.added_instructions), pick.area_ge, pick.ise_area_ge
    )
    topics = [_cycles_topic(pick)]
    if pick.time_us is not None:
        topics.append(_time_topic(pick))
    if pick.energy_by_module and pick.memory_pj:
        scope = "This is the energy of one period."
        if pick.other_cycles:
            scope += " Each of the other cycles is estimated to cost what a cycle of SHA-256 in plain C does."
        topics.append(energy_topic(pick.energy_by_module, pick.memory_pj, scope))
    if explanation := pick.explanation:
        topics += [
            _ladder_topic(pick),
            _limits_topic(pick, explanation),
            _alternatives_topic(pick, explanation),
        ]
    topics.append(leaks_topic(pick.records, [job.constant_time for job in pick.jobs]))
    topics.append(Topic("uncovered", "What is not covered", items=_not_covered(pick)))
    cautions = [pick_tables.caveat(pick), *map(sentence, pick_tables.warnings(pick))]
    if pick.constant_time is False:
        cautions.append(LEAK_CAUTION)
    return Review((added, _gain(pick), _obstacle(pick)), list(filter(None, cautions)), topics)


def cycle_shares(pick: Pick) -> list[CycleShare]:
    shares = [
        CycleShare(
            f"{number}. {job_name(job.record)}",
            job.weight,
            None if job.base_cycles is None else job.weight * job.base_cycles,
            job.weight * job.cycles,
        )
        for number, job in enumerate(pick.jobs, 1)
    ]
    if pick.other_cycles:
        shares.append(CycleShare("Other work", None, pick.other_cycles, pick.other_cycles))
    return shares


def ladder_of(pick: Pick) -> Ladder:
    rungs = pick.explanation.ladder if pick.explanation else ()
    limits = {each.limit: each.value for each in _limits(pick) if each.limit in AREAS}
    has_one_core = len({round(rung.area_ge - rung.ise_area_ge, 2) for rung in rungs}) <= 1
    area = next((name for name in AREAS if name in limits), "ise_area_ge" if has_one_core else "area_ge")
    named = [
        NamedRung(
            f"{number}. {change_from(below, rung)}",
            rung,
            is_this_design=rung.id == pick.id,
            is_too_large=any(rung.figure(name) > most for name, most in limits.items()),
        )
        for number, (rung, below) in enumerate(zip(rungs, [None, *rungs], strict=False), 1)
    ]
    return Ladder(named, area, limits.get(area))


def _limits(pick: Pick) -> tuple[StatedLimit, ...]:
    return pick.explanation.limits if pick.explanation else ()


def _gain(pick: Pick) -> str:
    takes = f"The workload {pick.workload} then takes {show(pick.cycles + pick.other_cycles)} cycles a period"
    memory = f"in {show(pick.code_bytes)} bytes of code and {show(pick.static_bytes)} of static memory"
    physical = time_and_energy(pick, pick.clock_mhz)
    if pick.base_cycles is None or not pick.units:
        return f"{takes}, {memory}." + (f" That is {physical}." if physical else "")
    before = pick.base_cycles + pick.other_cycles
    if not (physical and pick.explanation and pick.explanation.base):
        return f"{takes} in place of {show(before)}, which is {show(pick.speedup)} times as fast, {memory}."
    without_units = time_and_energy(pick.explanation.base, pick.clock_mhz)
    return f"{takes} in place of {show(before)}, {memory}. That is {physical}, in place of {without_units}."


def _obstacle(pick: Pick) -> str:
    explanation = pick.explanation
    if explanation is None:
        return "Run `dse pick` again to see which limits bind, and the alternatives."
    if explanation.chosen != pick.id:
        broken = [str(limit) for limit in explanation.limits if not _keeps(pick, limit)]
        fault = f", and breaks the limit on {' and '.join(broken)}" if broken else ""
        return f"This is an alternative to the recommended choice, {explanation.chosen}{fault}."
    yardstick = Yardstick.of(pick)
    if not explanation.binding:
        among = f"among those that were measured{pick_tables.precision(pick)}"
        return f"No single limit keeps out a {yardstick.better} choice {among}."
    costliest, amount = min(explanation.binding, key=yardstick.amount_without), yardstick.amount(pick)
    saving = percent(amount - yardstick.amount_without(costliest), amount)
    which = "The limit that binds" if len(explanation.binding) == 1 else "The limit that costs most"
    gain = f"another choice saves {saving} of the {yardstick.noun}"
    return f"{which} is {_in_words(costliest)}: without it, {gain}."


def _in_words(limit: StatedLimit) -> str:
    if isinstance(limit.value, bool):
        return str(limit)
    units = {"max_cycles": "cycles", "clock_mhz": "MHz"} | {name: row.unit for name, row in FIGURES.items()}
    return f"{limit}, at {show(limit.value)} {units[limit.limit]}".rstrip()


def _cycles_topic(pick: Pick) -> Topic:
    shares = cycle_shares(pick)
    total = sum(share.after for share in shares)
    rows = [
        {
            "Job": share.name,
            "Calls": share.calls,
            "Without units": share.before,
            "This design": share.after,
            "Speed-up": share.before and round(share.before / share.after, 2),
            "Share (%)": round(100 * share.after / total, 1),
        }
        for share in shares
    ]
    sentences = ["These are the cycles of one period: each job's cycles, times its calls."]
    if explanation := pick.explanation:
        if explanation.base is None:
            sentences.append("No code for the core without units is measured.")
        elif explanation.base.within_limits:
            sentences.append(
                f"The core without units runs its {Yardstick.of(pick).best} measured code that keeps the "
                "same limits."
            )
        else:
            sentences.append("No code keeps the limits on the core without units, so that column breaks one.")
    if pick.time_us is None:
        sentences += clock_sentences(pick)
    without_units = pick.explanation.jobs_without_units if pick.explanation else ()
    items = [f"Job {each.job} uses no unit: {each.reason}." for each in without_units]
    return Topic("cycles", "Where the cycles go", sentences, Table(rows), items)


def _time_topic(pick: Pick) -> Topic:
    rows = [
        {
            "Job": share.name,
            "Calls": job.weight,
            "One call (ms)": thousands(job.time_us),
            **({} if job.energy_nj is None else {"One call (µJ)": thousands(job.energy_nj)}),
            "All calls (ms)": thousands(job.time_us and job.weight * job.time_us),
        }
        for share, job in zip(cycle_shares(pick), pick.jobs, strict=False)
    ]
    if pick.other_cycles:
        share = pick.other_cycles / (pick.cycles + pick.other_cycles)
        rows.append({"Job": "Other work", "All calls (ms)": thousands(share * pick.figure("time_us"))})
    clock = f"the workload's {show(pick.clock_mhz)} MHz" if pick.clock_mhz else "that fastest clock"
    return Topic(
        "time", "The clock and the time", [*clock_sentences(pick), f"Times are at {clock}."], Table(rows)
    )


def _physical_cells(choice: Alternative) -> dict[str, object]:
    """The columns for the clock, the time and the energy, as far as they are measured."""
    cells: dict[str, object] = {"Period ratio": choice.period_ratio}
    if choice.period_ns:
        cells = {"Max. MHz": megahertz(choice.period_ns), "Time (ms)": thousands(choice.time_us)}
    cells["Energy (µJ)"] = thousands(choice.energy_nj)
    return {title: value for title, value in cells.items() if value is not None}


def _ladder_topic(pick: Pick) -> Topic:
    ladder = ladder_of(pick)
    title = AREA_TITLES[ladder.area]
    rows: list[dict[str, object]] = [
        {
            "Rung": rung.name,
            title: rung.choice.figure(ladder.area),
            "Cycles": rung.choice.cycles + pick.other_cycles,
            **_physical_cells(rung.choice),
            "Speed-up": rung.choice.speedup,
            "Id": rung.choice.id,
            "Note": _rung_note(rung),
        }
        for rung in ladder.rungs
    ]
    if ladder.limit is not None:
        below = sum(rung.choice.figure(ladder.area) <= ladder.limit for rung in ladder.rungs)
        rows.insert(below, {"Rung": "─── the limit ───", title: ladder.limit})
    text = (
        f"Each rung is the {Yardstick.of(pick).best} choice at its area that keeps every other limit. "
        "It is named for what it changes from the rung before."
    )
    if any(rung.choice.period_ratio is None for rung in ladder.rungs):
        text += " A rung without a period ratio may slow the clock; `dse pick --timing` times them all."
    return Topic("ladder", "What more or less area would buy", [text], Table(rows))


def _rung_note(rung: NamedRung) -> str:
    notes = {
        "this design": rung.is_this_design,
        "over the limit": rung.is_too_large,
        "slows the clock": rung.choice.slows_clock,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def _limits_topic(pick: Pick, explanation: Explanation) -> Topic:
    if not explanation.limits:
        return Topic("limits", "What binds", ["The workload sets no limits."])
    yardstick = Yardstick.of(pick)
    without = {str(limit): yardstick.amount_without(limit) for limit in explanation.binding}
    rows = [
        {
            "Limit": str(limit),
            "Asked": show(limit.value),
            "This design": show(_achieved(pick, limit)),
            "Binds": str(limit) in without,
            f"{yardstick.title} without it": without.get(str(limit)),
        }
        for limit in explanation.limits
    ]
    sentences = [f"A limit binds if a {yardstick.better} choice exists once that limit alone is lifted."]
    if explanation.chosen != pick.id:
        sentences.append(f"The last two columns are about the recommended choice, {explanation.chosen}.")
    items = [f"The deadline of job {job} is {text}." for job, text in pick_tables.deadlines(pick).items()]
    return Topic("limits", "What binds", sentences, Table(rows), items)


def _achieved(pick: Pick, limit: StatedLimit) -> Number | bool | None:
    job = pick.jobs[limit.job - 1] if limit.job else None
    if limit.limit == "standard_only":
        return all(instruction["status"] == "ratified" for instruction in pick.added_instructions)
    if limit.limit == "clock_mhz":
        return pick.period_ns and megahertz(pick.period_ns)
    if limit.limit == "constant_time":
        return job.constant_time if job else pick.constant_time
    return job.worst_cycles or job.cycles if job else pick.figures.get(limit.limit)


def _keeps(pick: Pick, limit: StatedLimit) -> bool:
    """Only figures need checking: every alternative is chosen under the workload's switches."""
    achieved = _achieved(pick, limit)
    if limit.limit == "clock_mhz":
        return pick.figure("period_ns") <= 1000 / limit.value
    return isinstance(limit.value, bool) or achieved is None or achieved <= limit.value


def _alternatives_topic(pick: Pick, explanation: Explanation) -> Topic:
    best = Yardstick.of(pick).best
    choices: dict[str, Alternative | None] = {
        "This design": pick,
        "The recommended choice": next((rung for rung in explanation.ladder if rung.chosen), None),
        f"The smallest within 1% of the {best}": explanation.knee,
        f"The {best}, with a kernel twice": explanation.fastest,
        "The best that keeps the clock": explanation.keeps_clock,
        "The next larger": next((rung for rung in explanation.ladder if rung.area_ge > pick.area_ge), None),
        "Without units": explanation.base,
    }
    rows: dict[str, dict[str, object]] = {}
    for name, choice in choices.items():
        if choice and choice.id not in rows:
            rows[choice.id] = {
                "Choice": name,
                "Units": unit_names(choice),
                "Added GE": choice.ise_area_ge,
                "Cycles": choice.cycles + pick.other_cycles,
                **_physical_cells(choice),
                "Code bytes": choice.code_bytes,
                "Static bytes": choice.static_bytes,
                "RAM bytes": choice.ram_bytes,
                "Id": choice.id,
            }
    text = "Each of these, and each rung, can be given to `dse export` or `dse compare` by its id."
    return Topic("alternatives", "Alternatives", [text], Table(list(rows.values())))


def _not_covered(pick: Pick) -> list[str]:
    other_work = (
        f"Other work, beyond the {show(pick.other_cycles)} cycles that the workload states for it."
        if pick.other_cycles
        else "Other work. The speed-up is that of these jobs alone; set other_cycles to see the product's."
    )
    return [
        other_work,
        *not_covered(
            pick.records, pick.core, pick.knobs, pick.library, has_energy=pick.energy_nj is not None
        ),
    ]
