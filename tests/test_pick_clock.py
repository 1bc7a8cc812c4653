"""`dse pick` by time and by energy, in osu018, with a unit that saves cycles and slows the clock."""

from types import SimpleNamespace

import pytest

from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.request import Options
from dse.picking.steps import NothingFits, pick
from dse.picking.workload import read_workload, requested_figures
from dse.report import pick_tables
from dse.report.pick_review import review_pick
from dse.workers.workspace import Workspace
from tests.picking import write_deep_unit
from tests.support import OSU018, run_dse, write_toy_kernel

JOB = """
include = ["deep", "toy"]
[[job]]
algorithm = "toy"
ops = ["encrypt"]
weight = 10
knobs = { lang = "asm", extra = ["slow", "own"] }
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clock")
    write_toy_kernel(folder / "toy", paddings=[0], slow="nop\n" * 100, own="deep t0, t0, zero")
    write_deep_unit(folder / "deep")
    technology = Technology.read([OSU018])

    def picked(head, technology=technology):
        (folder / "work.toml").write_text(head + JOB)
        options = Options(technology=technology, requested=requested_figures(folder / "work.toml"))
        with Workspace(folder / "results", options, workers=1, quiet=True) as workspace:
            return pick(workspace, read_workload(folder / "work.toml", workspace.catalog))

    by_cycles = picked("")
    return SimpleNamespace(folder=folder, pick=picked, deep=by_cycles, bare=by_cycles.explanation.base)


def test_other_cycles_pay_for_a_slower_clock(site):
    deep, bare = site.deep, site.bare
    assert (deep.units, deep.slows_clock, bare.period_ratio) == (("deep",), True, 1)
    assert deep.period_ratio == pytest.approx(deep.period_ns / bare.period_ns, abs=0.001)
    even = (bare.cycles * bare.period_ns - deep.cycles * deep.period_ns) / (deep.period_ns - bare.period_ns)
    for other, best in ((round(even * 0.9), deep), (round(even * 1.1), bare)):
        chosen = site.pick(f'minimize = "time_us"\nother_cycles = {other}')
        assert chosen.units == best.units
        assert chosen.time_us == pytest.approx((best.cycles + other) * best.period_ns / 1000)
        assert chosen.speedup == round(chosen.explanation.base.time_us / chosen.time_us, 3)
    assert "raise the workload's time_us" in chosen.explanation.jobs_without_units[0].reason
    assert f"{chosen.time_us / 1000:.4g} ms at" in review_pick(chosen).decision[1]


def test_every_choice_meets_the_workloads_clock(site):
    too_fast = round(1000 / site.deep.period_ns + 1)
    chosen = site.pick(f"hardware = {{ clock_mhz = {too_fast} }}")
    assert (chosen.units, chosen.time_us) == ((), pytest.approx(site.bare.cycles / too_fast))
    assert [(row.limit, row.value, row.cycles_without) for row in chosen.explanation.binding] == [
        ("clock_mhz", too_fast, site.deep.cycles)
    ]
    slow = site.pick('minimize = "time_us"\nother_cycles = 1e6\nhardware = { clock_mhz = 10 }')
    assert (slow.units, slow.time_us) == (("deep",), pytest.approx((site.deep.cycles + 1e6) / 10))
    assert pick_tables.warnings(slow) == []


def test_where_no_choice_meets_the_clock_the_remedy_is_one_that_does(site):
    with pytest.raises(NothingFits, match="lower clock_mhz from 5000 to") as refusal:
        site.pick("hardware = { clock_mhz = 5000 }")
    fastest = refusal.value.remedies[0][0].least
    assert fastest == pytest.approx(1000 / site.bare.period_ns, abs=0.01)
    assert site.pick(f"hardware = {{ clock_mhz = {fastest} }}").units == ()


@pytest.mark.parametrize("figure", ["period_ratio", "period_ns"])
def test_the_period_can_be_limited(site, figure):
    assert site.pick(f"limits = {{ {figure} = {site.deep.figure(figure) - 0.001} }}").units == ()


def test_a_limit_on_time_counts_the_other_cycles(site):
    least = (site.bare.cycles + 1e6) * site.bare.period_ns / 1000
    with pytest.raises(NothingFits) as refusal:
        site.pick("other_cycles = 1e6\nlimits = { time_us = 1 }")
    assert refusal.value.remedies[0][0].least == pytest.approx(least)
    assert site.pick(f"other_cycles = 1e6\nlimits = {{ time_us = {least + 1} }}").units == ()


def test_the_terminal_and_the_page_show_the_same_totals(site):
    chosen = site.pick("other_cycles = 5000")
    page = next(topic.table for topic in review_pick(chosen).topics if topic.key == "ladder")
    totals = [site.bare.cycles + 5000, site.deep.cycles + 5000]
    assert [row["cycles"] for row in pick_tables.tables(chosen)[-1].rows] == totals
    assert [row["Cycles"] for row in page.rows] == totals


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ('minimize = "time"', "work.toml:1: unknown figure to minimize 'time'"),
        ('minimize = "time_us"', "time_us needs your cell library"),
        ('minimize = "energy_nj"', "energy_nj needs a cell library"),
        ("hardware = { clock_mhz = 100 }", "names clock_mhz, but period_ns needs your cell library"),
        ("hardware = { clock_mhz = 0 }", "clock_mhz must be at least"),
        ('hardware = { clock_mhz = "100 MHz" }', "must be a number"),
        ("hardware = { clock_hz = 100 }", "did you mean 'clock_mhz'"),
    ],
)
def test_mistakes_about_the_clock(site, head, message):
    with pytest.raises(InputError, match=message):
        site.pick(head, Technology())


@pytest.mark.long
def test_a_unit_that_idles_through_much_other_work_costs_more_energy_than_it_saves(site):
    def alone(*point):
        flags = ("--include", "deep", "--liberty", OSU018, "--timing", "--results", "apart")
        return run_dse(site.folder, "eval", *point, *flags).json

    job = alone("toy", "--ops", "encrypt", "--set", "lang=asm", "--set", "extra=own")
    other = alone("sha256", "--set", "lang=c", "--set", "units=deep")
    busy = site.pick('minimize = "energy_nj"\nother_cycles = 100')
    assert (busy.units, busy.jobs[0].energy_nj) == (("deep",), job["energy_nj"])
    expected = 10 * job["energy_nj"] + 100 * other["energy_nj"] / other["cycles"]
    assert busy.energy_nj == pytest.approx(expected, rel=1e-5)
    assert sum(sum(kinds.values()) for kinds in busy.energy_by_module.values()) == pytest.approx(
        expected, rel=1e-5
    )

    idle = site.pick('minimize = "energy_nj"\nother_cycles = 1e7')
    assert idle.units == ()
    assert site.pick(f"other_cycles = 1e7\nlimits = {{ energy_nj = {idle.energy_nj} }}").units == ()

    leaking = [site.pick(f'minimize = "energy_nj"\nhardware = {{ clock_mhz = {mhz} }}') for mhz in (1, 10)]
    slow, fast = (each.energy_by_module["core"] for each in leaking)
    assert slow == pytest.approx({**fast, "leakage": 10 * fast["leakage"]}, rel=1e-5)
