"""One contract for all samplers, fronts against brute force, and the search from the command line."""

from itertools import product

import numpy as np
import pytest

from dse.design.job import Job
from dse.design.point import Point
from dse.measure.objectives import non_dominated, parse_limits
from dse.search.arena import Arena
from dse.search.scouting import Scouting
from dse.search.studies import SamplerName, Studies
from tests.support import write_toy_kernel


@pytest.mark.parametrize("objectives", [1, 2, 3, 4, 5, 10])
@pytest.mark.parametrize("count", [0, 1, 2, 10, 40, 300])
def test_fronts_equal_brute_force(objectives, count):
    """moocore chooses its method by both sizes. So few distinct values make many ties and duplicates."""
    rng = np.random.default_rng(count)
    for levels in (1, 2, 3, 5, 20) * 4:
        rows = rng.integers(levels, size=(count, objectives)).astype(float)
        rows[:, -1] -= rows[:, :-1].sum(axis=1)  # a trade-off, so that the front is large
        dominated = [((rows <= row).all(axis=1) & (rows < row).any(axis=1)).any() for row in rows]
        assert list(~non_dominated(rows)) == dominated


def made_up(name, knobs, family=None):
    return Arena(name, family or name, [Point(name, row, Job((), 0)) for row in knobs], knobs, 2)


def grid(**levels):
    return [dict(zip(levels, row, strict=True)) for row in product(*levels.values())]


def run_search(arenas, measure, budget, sampler=SamplerName.GUIDED, seed=0, workers=1):
    """`measure` gives a point's objectives (None for a failure) and its cycles."""
    search, running = Studies(arenas, sampler, seed), []
    while True:
        while budget and len(running) < workers and (asked := search.ask()):
            running.append(asked)
            budget -= 1
        if not running:
            return
        arena, index = running.pop(0)
        search.tell(arena, index, *measure(arena.points[index]))


def order_of_search(sampler, seed, workers=1):
    """Uses up a small space with holes, in which some points fail."""

    def measure(point):
        a, b = point.changes.values()
        return None if a == 2 else [2.0**a, 50.0 - a * "wxyz".index(b)], 100

    knobs = [row for row in grid(a=range(6), b="wxyz") if tuple(row.values()) not in ((0, "x"), (3, "z"))]
    arena = made_up("made-up", knobs)
    run_search([arena], measure, 99, sampler, seed, workers)
    return arena.order


@pytest.mark.parametrize("sampler", SamplerName)
def test_a_sampler_asks_for_each_point_once_and_repeats_with_its_seed(sampler):
    order = order_of_search(sampler, 1)
    assert sorted(order) == sorted(order_of_search(sampler, 1, workers=5)) == list(range(22))
    assert order == order_of_search(sampler, 1) != order_of_search(sampler, 2)


@pytest.mark.parametrize("sampler", SamplerName)
@pytest.mark.parametrize("values", [None, [0.0, 7.0]])
def test_a_sampler_copes_with_spaces_that_teach_nothing(sampler, values):
    arenas = [made_up("single", [{}]), made_up("level", grid(a=[1, 2, 4], b="xyz"))]
    run_search(arenas, lambda point: (values, 100), 99, sampler)
    assert [sorted(arena.order) for arena in arenas] == [[0], list(range(9))]


# Unrolling trades time for size; one style and one layout waste nothing, and `idle` has no effect.
TRADE_OFF = grid(unroll=[1, 2, 4, 8], style="pqrs", layout="tuvw", idle="xyz")


def trade_off(point):
    knobs = point.changes
    slowdown, bloat = 1 + "rspq".index(knobs["style"]), 1 + "vwtu".index(knobs["layout"])
    return [8000 * slowdown / knobs["unroll"], 100 * bloat * knobs["unroll"]], 100


def true_front_found(arena):
    rows = [arena.points[index].changes for index in arena.order]
    return len({row["unroll"] for row in rows if (row["style"], row["layout"]) == ("r", "v")})


@pytest.mark.parametrize("seed", range(3))
def test_the_guide_finds_a_front_in_a_tenth_of_its_space(seed):
    arena = made_up("a", TRADE_OFF)
    run_search([arena], trade_off, 20, seed=seed)
    assert true_front_found(arena) == 4


def test_a_resumed_nsga2_breeds_from_the_stored_points():
    """One style is far better than the others, which a sampler that starts afresh would choose as often."""
    chosen = []
    for seed in range(3):
        arena = made_up("a", grid(style="pqrs", a=range(8), b=range(8), c=range(8)))
        stored = np.random.default_rng(seed).choice(len(arena.points), 120, replace=False)
        for index in stored:
            arena.observe(index, [1.0 if arena.points[index].changes["style"] == "r" else 9.0] * 2)
        run_search([arena], lambda point: ([5.0, 5.0], 100), 15, SamplerName.NSGA2, seed)
        chosen += [arena.points[index].changes["style"] for index in arena.order[len(stored) :]]
    assert chosen.count("r") > 0.6 * len(chosen)


def test_the_guide_learns_from_a_family_member():
    known, new = (made_up(name, TRADE_OFF, "family") for name in "ab")
    for index, point in enumerate(known.points):
        known.observe(index, *trade_off(point))
    run_search([known, new], trade_off, 5)
    assert true_front_found(new) >= 3


def test_the_guide_starts_from_a_hint_and_then_its_opposite():
    arena = made_up("a", TRADE_OFF)
    arena.hints[77] = True
    run_search([arena], trade_off, 2)
    first, second = arena.order
    assert first == 77 and not TRADE_OFF[first].items() & TRADE_OFF[second].items()


def test_the_guide_spends_little_on_dear_kernels_and_on_fronts_that_stand_still():
    def measure(point):
        values, cycles = trade_off(point)
        return {"dear": (values, 10**8), "still": ([5.0, 5.0], cycles)}.get(point.algorithm, (values, cycles))

    cheap, dear, still = arenas = [made_up(name, TRADE_OFF) for name in ("cheap", "dear", "still")]
    run_search(arenas, measure, 30)
    assert len(cheap.order) > 3 * len(dear.order) > 0
    assert len(cheap.order) > len(still.order)


def test_the_guide_finds_a_corner_that_adds_little_volume():
    """Full unrolling without units is the fastest base point, but any point with units beats it in both."""

    def measure(point):
        (cycles, code), _ = trade_off(point)
        return [cycles, code] if point.changes["idle"] == "x" else [cycles / 9, code / 2], 100

    arena = made_up("a", TRADE_OFF)
    arena.is_base[:] = [row["idle"] == "x" for row in TRADE_OFF]
    run_search([arena], measure, 24)
    assert min(measure(arena.points[index])[0][0] for index in arena.order if arena.is_base[index]) == 1000


@pytest.mark.parametrize("seed", range(3))
def test_after_scouting_the_budget_goes_to_the_front(seed):
    arena = made_up("a", TRADE_OFF)
    scouting = Scouting([arena], seed)
    for _ in range(24):
        copy, index = scouting.ask()
        scouting.tell(copy, index, *trade_off(copy.points[index]))
    assert not arena.order
    search = Studies([arena], SamplerName.GUIDED, seed, scouting.copies)
    for _ in range(4):
        _, index = search.ask()
        search.tell(arena, index, *trade_off(arena.points[index]))
    assert true_front_found(arena) == 4


def test_the_guide_leaves_a_knob_value_that_keeps_failing():
    arena = made_up("a", TRADE_OFF)
    run_search([arena], lambda point: (None, 100) if point.changes["style"] == "q" else trade_off(point), 20)
    assert len(arena.failed) <= 4


def explore(dse, kernel, budget, *flags):
    return dse("explore", "--algs", kernel, "--budget", budget, "--workers", 1, "--no-propose", *flags).json


def test_the_budget_counts_new_points_until_the_space_is_used_up(dse, toy):
    assert [(row["measured"], row["seen"]) for row in explore(dse, toy, 3)] == [(3, 3)]
    assert [(row["measured"], row["seen"], row["moving"]) for row in explore(dse, toy, 3)] == [(1, 4, False)]
    assert explore(dse, toy, "all")[0]["measured"] == 0
    assert len(dse("pareto", "--all").json) == 4


def test_scouting_stores_nothing_and_finds_what_the_budget_alone_would_miss(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[3, 0, 9])
    assert explore(dse, toy, 2, "--set", "lang=asm")[0]["seen"] == 2
    records = dse("pareto", "--all").json
    assert len(records) == 2 and 0 in [record["knobs"]["padding"] for record in records]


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


def write_adder(unit, operator):
    unit.mkdir(exist_ok=True)
    row = '{ name = "plus", encoding = "0000000 rs2 rs1 000 rd 1111011" }'
    (unit / "unit.toml").write_text(f'verilog = "adder.v"\nxlen = [32]\ninstructions = [{row}]')
    (unit / "adder.v").write_text(UNIT.format(operator=operator))
    return unit


def test_a_space_of_millions_is_sampled_and_its_best_point_found(dse, toy):
    """Eight knobs each add their value in instructions. Only one point in 100,000 adds three or fewer."""
    knobs = [f"k{index}" for index in range(8)]
    with (toy / "kernel.toml").open("a") as manifest:
        manifest.writelines(f"[knobs.{name}]\nvalues = {list(range(7, -1, -1))}\n" for name in knobs)
    template = toy / "toy.S.j2"
    template.write_text(template.read_text().replace("range(padding)", f"range({' + '.join(knobs)})"))
    flags = ("--set", "lang=asm", "--set", "padding=0", "--ops", "encrypt")
    (outcome,) = explore(dse, toy, 56, *flags)
    assert (outcome["seen"], outcome["points"]) == (56, None)
    fastest = dse("pareto", "--objectives", "cycles").json[0]
    assert sum(fastest["knobs"][name] for name in knobs) <= 3
    assert "more than the limit" in dse("explore", "--algs", toy, "--budget", "all", status=2).stderr


def test_a_broken_unit_makes_its_points_wrong_until_it_is_mended(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], unit="sub t0, t0, t1\nplus t0, t0, t1")
    assert explore(dse, toy, "all")[0]["not_ok"] == 1  # its mnemonic is unknown without the unit
    for operator, not_ok, measured in (("|", 1, 1), ("+", 0, 1)):
        (outcome,) = explore(dse, toy, "all", "--include", write_adder(tmp_path / "adder", operator))
        assert (outcome["not_ok"], outcome["measured"]) == (not_ok, measured)
    assert [record["units"] for record in dse("pareto", "--set", "units=adder").json] == [["adder"]]
    assert len(dse("pareto", "--all", "--set", "units=none").json) == 2


def test_a_unit_that_synthesis_would_drop_gets_no_area(dse, tmp_path):
    unit = write_adder(tmp_path / "adder", "+ carry +")
    (unit / "adder.v").write_text((unit / "adder.v").read_text().replace("assign", "wire carry;\nassign"))
    toy = write_toy_kernel(tmp_path / "toy", unit="sub t0, t0, t1\nplus t0, t0, t1")
    record = dse("eval", toy, "--set", "extra=unit", "--include", unit, status=1).json
    assert "the netlist and the RTL differ" in record["reason"]


def test_a_point_that_met_an_unknown_instruction_is_measured_again_with_a_new_unit(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], unit=".insn r 0x7b, 0, 0, t2, t0, t1")
    assert explore(dse, toy, "all")[0]["not_ok"] == 1
    (outcome,) = explore(dse, toy, "all", "--include", write_adder(tmp_path / "adder", "+"))
    assert (outcome["not_ok"], outcome["measured"]) == (0, 1)


def test_a_front_of_two_measured_points_is_not_settled():
    arena = made_up("made-up", grid(a=range(9)))
    for index in range(5):
        arena.observe(index, [index, index])
        assert arena.is_moving() == (index < 4)


def test_the_tighter_of_two_limits_holds():
    assert parse_limits(["cycles=10", "Cycles=20"]) == {"cycles": 10}


def test_the_outcome_as_csv_holds_plain_numbers(dse, toy):
    lines = dse("explore", "--algs", toy, "--budget", 1, "--format", "csv").stdout.splitlines()
    assert lines == ["algorithm,measured,not_ok,seen,points,front,moving", "toy,1,0,1,4,1,true"]


def test_records_of_changed_templates_are_kept_but_count_as_missing(dse, toy):
    explore(dse, toy, "all")
    template = (toy / "toy.S.j2").read_text()
    (toy / "toy.S.j2").write_text(template + "\n")
    shown = dse("pareto")
    assert [record["knobs"]["lang"] for record in shown.json] == ["c"] and "3 stale points" in shown.stderr
    assert explore(dse, toy, 1)[0]["measured"] == 1
    assert sorted(record["stale"] for record in dse("pareto", "--stale").json) == [False] * 2 + [True] * 3
    (toy / "toy.S.j2").write_text(template)
    assert len(dse("pareto", "--all").json) == 4


def test_each_memory_timing_is_searched_and_the_outcome_adds_them_up(dse, toy):
    (outcome,) = explore(dse, toy, 2, "--set", "core.data_wait=0,2")
    assert (outcome["seen"], outcome["points"], outcome["front"]) == (2, 8, 2)
    assert {record["knobs"].get("core.data_wait", 0) for record in dse("pareto").json} == {0, 2}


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
