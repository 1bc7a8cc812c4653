"""Forms of units that take a further cycle, and what our units cost of the clock."""

import random
from dataclasses import replace

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.platform import built_in_platform
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.job import JobChoice
from dse.design.settings import check_settings
from dse.design.space import read_space
from dse.design.technology import Technology
from dse.errors import InputError
from dse.exploration import measure_two_cycle_forms
from dse.measure.area import synthesize_unit
from dse.measure.design import Design
from dse.measure.request import Options
from dse.measure.timing import measure_clock
from dse.picking.features import features_of
from dse.picking.steps import pick
from dse.picking.subsets import Subsets
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import read_workload
from dse.rewrite.algebra.integers import value_of
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.build import units_of
from dse.store.proposals import with_proposals
from dse.workers.workspace import Workspace
from tests.propose_machine import analyse, matches_of, proposals_for, random_program
from tests.support import OSU018, write_toy_kernel
from tests.test_propose_algebra import formula_word, random_formula
from tests.unit_bench import Case, run_cases

CATALOG = open_catalog()
TWO_SUMS = Proposal.of([formula_word(("add", ("ror", ("add", "a", "b"), 13), "b"))])


def hardware_with(proposals, latency):
    platform = built_in_platform().with_units(units_of(proposals))
    knobs = {f"{proposal.name}.latency": latency for proposal in proposals}
    knobs |= {"core.m": "fast"} if any(proposal.multiplies for proposal in proposals) else {}
    return Hardware(platform, knobs).with_groups((proposal.name, proposal.name) for proposal in proposals)


def point_of(algorithm, **settings):
    kernel = CATALOG.kernel(algorithm)
    checked = check_settings({name: [value] for name, value in settings.items()}, [kernel], CATALOG.platform)
    return variants.one_point(kernel, CATALOG.platform, checked, JobChoice([]).for_kernel(kernel))


# ---- Proposals


def test_proposals_compute_the_same_in_two_cycles(tmp_path):
    rng = random.Random(0)
    patterns = [formula_word(random_formula(rng, rng.randrange(1, 5))) for _ in range(60)]
    patterns = [each for each in patterns if "mul" not in each.shape]  # a unit has one product at most
    patterns.insert(0, formula_word(("add", ("mulh", "a", ("xor", "b", 5)), "b")))
    mined = [match.pattern for seed in range(2) for match in matches_of(analyse(random_program(seed)))]
    with_tables = [pattern for pattern in mined if "lookup" in pattern.shape]
    assert with_tables
    proposals = proposals_for(with_tables)[:6] + proposals_for(p for p in patterns if p.inputs)[:24]
    hardware, by_name = hardware_with(proposals, 2), {proposal.name: proposal for proposal in proposals}
    cases = [
        Case(row, rng.getrandbits(32), rng.getrandbits(32), {"k": k} if row.immediates else {})
        for row in hardware.instructions * 4
        for k in range(len(by_name[row.name].patterns))
    ]
    rng.shuffle(cases)
    for case, result, cycles in run_cases(hardware, cases, tmp_path):
        pattern = by_name[case.row.name].patterns[case.immediates.get("k", 0)]
        assert (result, cycles) == (value_of(pattern, case.rs1, case.rs2), 2), str(case)


def test_a_proposal_is_cut_in_the_middle():
    one, two = (synthesize_unit(h.units[0], h) for h in (hardware_with([TWO_SUMS], n) for n in (1, 2)))
    assert two.depth < 0.7 * one.depth
    assert two.cells["DFF_P"] == 32 + 1


# ---- Knobs


def test_the_default_space_has_no_form_that_only_pays_with_the_clock():
    space, platform = read_space("default", CATALOG), CATALOG.platform
    kernel, knobs = CATALOG.kernel("sm4"), variants.clock_settings(CATALOG.platform, CATALOG.platform.units)
    plain = set(space.points(kernel, platform))
    more = set(space.with_defaults(knobs).points(kernel, platform)) - plain
    assert not any(knobs.keys() & point.changes.keys() for point in plain)
    assert {name for point in more for name in knobs.keys() & point.changes.keys()} == {
        "aes-sm4.latency",
        "sm4-accel.latency",
    }
    for point in more:
        assert replace(point, changes={k: v for k, v in point.changes.items() if k not in knobs}) in plain
        assert "sm4-accel.rounds" not in point.changes


def test_a_proposal_has_the_knob_by_its_name():
    knob = f"{TWO_SUMS.name}.latency"
    assert point_of("sm3", proposals=TWO_SUMS.name, **{knob: "2"}).changes[knob] == 2
    assert point_of("sm3", proposals=TWO_SUMS.name, **{knob: "1"}) == point_of("sm3", proposals=TWO_SUMS.name)
    with pytest.raises(InputError, match=f"{knob} needs proposals={TWO_SUMS.name}"):
        point_of("sm3", **{knob: "2"})


def test_a_form_that_does_not_exist_is_refused():
    settings, reason = {"sm4-accel.rounds": 2, "sm4-accel.latency": 2}, "applies only when rounds == 1"
    with pytest.raises(InputError, match=reason):
        point_of("sm4", ise="accel", **settings)
    with pytest.raises(InputError, match=reason):
        variants.one_hardware(
            CATALOG.platform, {"units": ["sm4-accel"]} | {k: [v] for k, v in settings.items()}
        )


# ---- Searches

AES = """
[[job]]
algorithm = "aes128"
knobs = { lang = "asm", ise = "zkn", key_schedule = "on-the-fly", unroll = 1 }
"""
TOY = """
include = ["toy"]
[[job]]
algorithm = "toy"
ops = ["encrypt"]
knobs = { lang = "asm", extra = "sums" }
"""
SUMS = "add t2, t0, t1\nsrli t3, t2, 13\nslli t2, t2, 19\nor t2, t2, t3\nadd t2, t2, t1\nsw t2, -4(sp)"


def workload_in(workspace, folder, text):
    (folder / "work.toml").write_text(text)
    return read_workload(folder / "work.toml", workspace.catalog)


@pytest.mark.long
def test_a_pick_takes_two_cycles_to_meet_its_clock(tmp_path):
    options = Options(technology=Technology.read([OSU018]))
    with Workspace(tmp_path / "results", options, workers=1, quiet=True) as workspace:
        slow, fast = (
            pick(workspace, workload_in(workspace, tmp_path, f"hardware = {{ clock_mhz = {mhz} }}{AES}"))
            for mhz in (200, 220)
        )
    assert (slow.knobs.get("aes-sm4.latency"), fast.knobs.get("aes-sm4.latency")) == (None, 2)
    assert slow.cycles < fast.cycles


@pytest.mark.long
def test_explore_finds_both_forms_on_the_front_of_cycles_and_clock(dse):
    code = ["--set", "lang=asm", "--set", "ise=zkn", "--set", "key_schedule=on-the-fly", "--set", "unroll=1"]
    flags = ["--algs", "aes128", "--objectives", "cycles,period_ns", "--liberty", OSU018]
    dse("explore", *flags, *code, "--budget", "all", "--workers", "1")
    assert {record["knobs"].get("aes-sm4.latency", 1) for record in dse("pareto", *flags).json} == {1, 2}


def test_a_proposals_two_cycle_form_is_tried_only_when_the_clock_counts(tmp_path):
    write_toy_kernel(tmp_path / "toy", paddings=[0], sums=SUMS)
    with Workspace(tmp_path / "results", workers=1, quiet=True) as workspace:
        (algorithm,) = workload_in(workspace, tmp_path, TOY).algorithms
        workspace.proposals.put(TWO_SUMS)
        (plain,) = VariantSpace(workspace, algorithm, sees_clock=True).variants
        (one,) = workspace.measure([with_proposals(plain, [TWO_SUMS])])
        assert VariantSpace(workspace, algorithm, sees_clock=False).variants == [plain]
        _, form = VariantSpace(workspace, algorithm, sees_clock=True).variants
        keeps, slows = (replace(one, period_ratio=ratio, period_spread=0.05) for ratio in (1.04, 1.06))
        assert not measure_two_cycle_forms(workspace, [keeps], 1)
        (two,) = measure_two_cycle_forms(workspace, [slows], 1)
        hardware = Subsets(workspace, frozenset()).hardware(features_of(two, workspace.catalog.platform))
    assert two.point == form
    assert (two.ok, two.cycles, two.code_bytes) == (True, one.cycles + 1, one.code_bytes)
    assert hardware.knobs == {"proposals": TWO_SUMS.name, f"{TWO_SUMS.name}.latency": 2}


# ---- The clock of pipe5 in osu018, as docs/timing.md lists it

BARE_PERIOD_NS = 4.4
TWO_CYCLE_SBOX = {"aes-sm4.latency": 2}
KEEPING_THE_CLOCK = [
    *({"units": name} for name in ("zba", "zbb", "zbkb", "zbkc", "zbkx", "zknh", "zksh")),
    *({"units": name, **TWO_CYCLE_SBOX} for name in ("zkne", "zknd", "zksed")),
    {"units": "zkne+zknd", "core.xlen": 64, "aes-v4.latency": 2},
]


def clock_of(knobs):
    return measure_clock(Design(Hardware.of(CATALOG.platform, knobs)), Technology.read([OSU018]))


@pytest.mark.long
def test_no_ratio_comes_from_a_slower_core():
    assert clock_of({}).period_ns <= 1.02 * BARE_PERIOD_NS


@pytest.mark.long
def test_the_single_cycle_aes_unit_costs_at_most_8_percent():
    assert clock_of({"units": "zkne"}).period_ratio <= 1.08


@pytest.mark.long
@pytest.mark.parametrize("knobs", KEEPING_THE_CLOCK, ids=lambda knobs: knobs["units"])
def test_every_ratified_extension_has_a_form_that_costs_under_3_percent(knobs):
    assert clock_of(knobs).period_ratio < 1.03


@pytest.mark.long
def test_the_sm3_accelerator_keeps_the_clock_at_one_round_a_cycle():
    assert not clock_of({"units": "sm3-accel", "sm3-accel.rounds": 1}).slows_clock
