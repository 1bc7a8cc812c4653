"""Clock periods: against OpenSTA, and as the commands report them."""

import re

import pytest

from dse.build.api_sizes import open_catalog
from dse.design.hardware import Hardware
from dse.design.job import Job
from dse.design.technology import Technology
from dse.measure.design import Design
from dse.measure.record import Record
from dse.measure.timing import delay_netlist, measure_clock
from dse.report import compare
from tests.opensta import slack_by_opensta
from tests.support import OSU018, ROOT, replace_in, run

WITHOUT_TABLES = ROOT / "tests" / "data" / "cells.lib"
SMALL = ("--set", "core=pipe2")
LONG_CONFIGURATIONS = [
    {"core": "pipe5"},
    {"core": "pipe5", "units": "zkne"},
    {"core": "pipe5", "units": "zknh"},
    {"core": "pipe5", "units": "zbkb+zbkc+zbkx"},
    {"core": "pipe5", "units": "sm3-accel"},
    {"core": "pipe5", "core.m": "fast", "core.c": True},
    {"core": "pipe5", "core.xlen": 64, "units": "zknd"},
    {"core": "pipe2", "units": "zks"},
    {"core": "pipe2", "units": "gf-flex"},
    {"core": "pipe2", "units": "sm4-accel"},
]


def design_of(knobs):
    return Design(Hardware.of(open_catalog().platform, knobs))


@pytest.mark.parametrize(
    "knobs",
    [{"core": "pipe2"}, *(pytest.param(knobs, marks=pytest.mark.long) for knobs in LONG_CONFIGURATIONS)],
    ids=lambda knobs: ",".join(map(str, knobs.values())),
)
def test_the_period_is_the_one_that_opensta_finds(tmp_path, knobs):
    design, technology = design_of(knobs), Technology.read([OSU018])
    period = measure_clock(design, technology).period_ns
    slack = slack_by_opensta(tmp_path, delay_netlist(design, technology).netlist, OSU018, period)
    assert abs(slack) < 0.001 * period


def test_a_deep_unit_slows_the_clock_and_is_on_the_critical_path(dse):
    found = dse("synth", "aes-sm4", *SMALL, "--timing").json
    assert found["slows_clock"] and found["period_ratio"] > 1 + found["period_spread"] > 1
    assert found["period_ns"] is None
    path = found["critical_path"]
    assert path[0]["module"] == path[-1]["module"] == "core"
    assert max(path, key=lambda stretch: stretch["share"])["module"] == "unit_aes_sm4"
    assert sum(stretch["share"] for stretch in path) == pytest.approx(1, abs=0.01)


def test_a_point_is_timed_only_when_asked(dse, toy):
    in_osu018 = ("eval", toy, *SMALL, "--liberty", OSU018)
    assert dse(*in_osu018).json["period_ratio"] is None
    timed = dse(*in_osu018, "--timing").json
    assert timed["period_ratio"] == 1
    assert timed["time_us"] == pytest.approx(timed["cycles"] * timed["period_ns"] / 1000)
    assert sum(each["delay_ns"] for each in timed["critical_path"]) == pytest.approx(timed["period_ns"])
    assert dse(*in_osu018).json == timed  # the store keeps what it knew

    by_time = ("pareto", "--objectives", "time_us,area_ge", "--limit")
    assert dse(*by_time, f"period_ns={timed['period_ns']}").json == [timed]
    assert dse(*by_time, f"period_ns={timed['period_ns'] - 0.01}").json == []
    assert "time_us" in dse("compare", timed["id"], timed["id"], "--format", "csv").stdout


def test_nanoseconds_need_a_library_with_delay_tables(dse, toy):
    assert "give it with --liberty" in dse("eval", toy, "--objectives", "time_us", status=2).stderr
    lean = ("--liberty", WITHOUT_TABLES)
    for command in (
        ("explore", "--algs", toy, "--objectives", "period_ns"),
        ("pareto", "--limit", "time_us=1"),
    ):
        assert "needs delay tables" in dse(*command, *lean, status=2).stderr
    done = dse("synth", "pipe2", "--timing", *lean)
    assert (done.json["period_ns"], done.json["period_ratio"]) == (None, 1)
    assert "needs delay tables" in done.stderr


@pytest.mark.parametrize(
    ("changes", "caution"),
    [
        ({"period_ratio": 1.03}, "neither has the faster clock"),
        ({"period_ratio": 1.2}, "is 20% longer than that of first"),
        ({"core": "pipe2", "period_ns": 3.0}, "is 25% shorter"),
        ({"core": "pipe2", "period_ns": None, "period_ratio": 1.2}, None),
    ],
)
def test_compare_calls_a_clock_slower_only_beyond_the_spread(changes, caution):
    first = Record("first", "toy", {}, Job(("encrypt",), 16, 0).to_json(), core="pipe5").to_json()
    first |= {"period_ratio": 1.0, "period_ns": 4.0, "period_spread": 0.04}
    found = compare.cautions([first, first | changes | {"id": "second"}])
    assert caution in found[0] if caution else not found


@pytest.mark.long
def test_a_search_by_time_measures_the_points_that_lack_it(dse):
    space = ("--algs", "sm4", *SMALL, "--set", "ise=base,zks", "--set", "lang=asm", "--liberty", OSU018)
    search = ("explore", *space, "--no-propose", "--budget", 3, "--workers", 1)
    dse(*search)
    assert not dse("pareto", "--objectives", "time_us,area_ge").json
    dse(*search, "--objectives", "time_us,area_ge")
    front = dse("pareto", "--objectives", "time_us,area_ge").json
    assert front and all(
        each["time_us"] == pytest.approx(each["cycles"] * each["period_ns"] / 1000) for each in front
    )


@pytest.mark.parametrize("units", ["none", pytest.param("zkne", marks=pytest.mark.long)])
def test_an_export_times_itself_near_the_record(dse, toy, tmp_path, units):
    record = dse("eval", toy, *SMALL, "--set", f"units={units}", "--liberty", OSU018, "--timing").json
    dse("export", record["id"], "--out", "our chip")
    chip = tmp_path / "our chip"
    assert f"-period {record['period_ns']} " in (chip / "synth/constraints.sdc").read_text()
    output = run(chip, "make", "-s", "timing", f"LIBERTY={OSU018}")
    assert "Warning" not in output
    assert float(re.search(r"measured: (\S+) ns", output)[1]) == pytest.approx(record["period_ns"], rel=0.15)
    again, constraints = (
        ("make", "-s", "timing", "YOSYS=true", f"LIBERTY={OSU018}"),
        chip / "synth/constraints.sdc",
    )
    replace_in(constraints, f"-period {record['period_ns']} ", "-period 1 ")
    assert "misses the clock" in run(chip, *again, fails=True)
    replace_in(constraints, "-period 1 ", "-period 20 ")
    assert "slack of +" in run(chip, *again)
    run(
        chip, "make", "-s", "timing", "YOSYS=true", fails=True
    )  # the netlist's cells are not the generic ones
    if units != "none":
        assert "in generic cells" in run(chip, "make", "-s", "timing")
