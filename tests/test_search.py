"""One contract for all samplers, fronts against brute force, and the search from the command line."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.design.job import Job
from dse.design.point import Point
from dse.measure.objectives import non_dominated
from dse.search.arena import Arena
from dse.search.studies import SamplerName, Search
from tests.support import write_toy_kernel


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=30))
def test_fronts_equal_brute_force(rows):
    def is_dominated(row):
        return any(other != row and all(a <= b for a, b in zip(other, row, strict=True)) for other in rows)

    assert list(non_dominated(np.array(rows, dtype=float).reshape(-1, 3))) == [
        not is_dominated(r) for r in rows
    ]


def order_of_search(sampler, seed):
    """Uses up a small space with holes, in which some points fail."""
    knobs = [{"a": a, "b": b} for a, b in product(range(6), "wxyz") if (a, b) not in ((0, "x"), (3, "z"))]
    arena = Arena("made-up", "made-up", [Point("made-up", row, Job((), 0)) for row in knobs], knobs, 2)
    search = Search([arena], sampler, seed)
    while asked := search.ask():
        row = knobs[asked[1]]
        search.tell(
            *asked, None if row["a"] == 2 else [2.0 ** row["a"], 50.0 - row["a"] * "wxyz".index(row["b"])]
        )
    return arena.order


@pytest.mark.parametrize("sampler", SamplerName)
def test_a_sampler_asks_for_each_point_once_and_repeats_with_its_seed(sampler):
    order = order_of_search(sampler, 1)
    assert sorted(order) == list(range(22))
    assert order == order_of_search(sampler, 1) != order_of_search(sampler, 2)


def explore(dse, kernel, budget, *flags):
    return dse("explore", "--algs", kernel, "--budget", budget, "--workers", 1, "--no-propose", *flags).json


def test_the_budget_counts_new_points_until_the_space_is_used_up(dse, toy):
    assert [(row["measured"], row["seen"]) for row in explore(dse, toy, 3)] == [(3, 3)]
    assert [(row["measured"], row["seen"], row["moving"]) for row in explore(dse, toy, 3)] == [(1, 4, False)]
    assert explore(dse, toy, "all")[0]["measured"] == 0
    assert len(dse("pareto", "--all").json) == 4


def test_wrong_and_endless_points_stay_off_the_front_and_the_search_goes_on(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], wrong="li t0, 0", endless="1: j 1b")
    assert explore(dse, toy, "all", "--max-cycles", 9999)[0]["not_ok"] == 2
    statuses = {record["knobs"].get("extra"): record["status"] for record in dse("pareto", "--all").json}
    assert statuses == {"none": "ok", "wrong": "wrong", "endless": "failed", None: "ok"}
    assert {record["status"] for record in dse("pareto").json} == {"ok"}
    assert explore(dse, toy, "all", "--max-cycles", 9999)[0]["measured"] == 0
    assert explore(dse, toy, "all", "--max-cycles", 99999)[0]["measured"] == 1


UNIT = """
module unit_adder (input wire [31:0] rs1, input wire [31:0] rs2, output wire [31:0] result);
    assign result = rs1 {operator} rs2;
endmodule
"""


def test_a_broken_unit_makes_its_points_wrong_until_it_is_mended(dse, tmp_path):
    unit = tmp_path / "adder"
    unit.mkdir()
    row = '{ name = "plus", encoding = "0000000 rs2 rs1 000 rd 1111011" }'
    (unit / "unit.toml").write_text(f'verilog = "adder.v"\nxlen = [32]\ninstructions = [{row}]')
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], unit="sub t0, t0, t1\nplus t0, t0, t1")
    for operator, not_ok, measured in (("|", 1, 3), ("+", 0, 1)):
        (unit / "adder.v").write_text(UNIT.format(operator=operator))
        (outcome,) = explore(dse, toy, "all", "--include", unit)
        assert (outcome["not_ok"], outcome["measured"]) == (not_ok, measured)


def test_records_of_changed_templates_are_kept_but_count_as_missing(dse, toy):
    explore(dse, toy, "all")
    template = (toy / "toy.S.j2").read_text()
    (toy / "toy.S.j2").write_text(template + "\n")
    shown = dse("pareto")
    assert shown.json == [] and "4 stale points" in shown.stderr
    assert explore(dse, toy, 1)[0]["measured"] == 1
    assert [record["stale"] for record in dse("pareto", "--stale").json] == [True] * 4 + [False]
    (toy / "toy.S.j2").write_text(template)
    assert len(dse("pareto", "--all").json) == 4


def test_jobs_and_memory_timings_have_fronts_of_their_own(dse, toy):
    explore(dse, toy, "all", "--set", "lang=asm", "--set", "core.data_wait=0,2")
    explore(dse, toy, "all", "--set", "lang=asm", "--bytes", 8)
    front = dse("pareto", "--objectives", "cycles").json
    assert {(r["job"]["bytes"], r["knobs"].get("core.data_wait", 0)) for r in front} == {
        (4, 0),
        (4, 2),
        (8, 0),
    }
    assert {record["job"]["bytes"] for record in dse("pareto", "--bytes", 8).json} == {8}
    assert {r["code_bytes"] for r in dse("pareto", "--all", "--limit", "code_bytes=36").json} == {32, 36}
