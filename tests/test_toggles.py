import json
from pathlib import Path

import pytest

from dse.design.space import read_space
from dse.design.technology import Technology
from dse.errors import MachineFault, PointFailure
from dse.measure.area import synthesize_parts
from dse.measure.bench import Bench
from dse.measure.request import Options
from dse.measure.simulator import Simulator
from dse.measure.toggles import measure_toggles
from dse.reproducing.targets import Targets
from dse.tools.activity import Frame, replay
from dse.tools.circuit import CircuitBuilder
from dse.tools.synthesis import load_library, synthesize
from dse.workers.workspace import Workspace
from tests.gate_bench import stimuli_of, weighted_toggles
from tests.support import write_toy_kernel

LIBRARY = Path(__file__).parent / "data" / "cells.lib"
# One unit with a clock, which the kernel uses, and one without.
TWO_UNITS = "core=pipe2 extra=sbox units=logicn+aes-v1:encrypt aes-v1.sboxes=1"


@pytest.fixture
def toy(tmp_path):
    return write_toy_kernel(tmp_path / "toy", sbox="aes.v1.encs t2, t0")


@pytest.fixture
def bench_of(tmp_path):
    def bench_of(line, **options):
        workspace = Workspace(tmp_path / "results", Options(**options))
        return Bench(workspace.request(Targets(workspace.catalog, {}).resolve(line, "test")))

    return bench_of


def test_the_count_equals_that_of_icarus(bench_of, toy, tmp_path):
    bench = bench_of(f"{toy} {TWO_UNITS}")
    script = bench.timed_script()
    simulator = Simulator(bench.design, pins=tmp_path / "pins")
    script.receive(simulator.run_script(bench.program.path, script.text, 1000))
    stimuli = stimuli_of(tmp_path / "pins")
    counted = {call.reply.start + cycle for call in script.calls for cycle in range(call.reply.cycles)}
    parts = {name: part.netlist for name, part in synthesize_parts(bench.design).items()}

    expected = weighted_toggles(tmp_path, parts, bench.design.files["core_with_units.v"], stimuli, counted)
    assert len(expected) == 4
    assert min(expected.values()) > 0
    assert measure_toggles(bench) == {name: round(toggles) for name, toggles in expected.items()}


def test_only_timed_calls_count(bench_of, toy):
    setkey, encrypt, both = (
        measure_toggles(bench_of(f"{toy} core=pipe2 ops={ops}"))["core"]
        for ops in ("setkey", "encrypt", "setkey,encrypt")
    )
    assert 0 < setkey < encrypt
    assert setkey + encrypt == pytest.approx(both, rel=0.02)


def test_an_isolated_unit_switches_only_if_it_is_used(bench_of, toy):
    toggles = measure_toggles(bench_of(f"{toy} {TWO_UNITS} core.isolate=true"))
    assert toggles["unit_logicn"] == 0
    assert 0 < toggles["unit_aes_v1"] < measure_toggles(bench_of(f"{toy} {TWO_UNITS}"))["unit_aes_v1"]


@pytest.mark.long
@pytest.mark.parametrize("core", ["core=pipe2", "core=pipe5 core.data_wait=1"])
def test_no_isolated_unit_switches_beside_an_accelerator(bench_of, core):
    platform = Workspace().catalog.platform
    units = "+".join(name for name, unit in platform.units.items() if 32 in unit.xlens)
    toggles = measure_toggles(bench_of(f"sm4 ise=accel {core} core.m=fast core.isolate=true units={units}"))
    assert {name for name, count in toggles.items() if count} == {"core", "ise_port", "unit_sm4_accel"}


@pytest.mark.long
@pytest.mark.parametrize(
    "line",
    [
        "sha512 ise=zkn core.xlen=64 core.c=true core.m=small",
        "aes128 lang=c core.m=fast core.code_wait=1 core.data_wait=2 core.misaligned=split",
        "sm3 ise=accel core=pipe2 core.c=true ops=hash bytes=100",
    ],
)
def test_other_netlists_follow_their_rtl_whole_or_in_parts(bench_of, line):
    assert measure_toggles(bench_of(line)) == measure_toggles(bench_of(line, exact=True))


@pytest.mark.long
def test_a_cell_library_gives_its_own_count(bench_of):
    generic, mapped = (
        sum(measure_toggles(bench_of("sm4 ise=zks core=pipe2", technology=Technology(liberty))).values())
        for liberty in (None, load_library([LIBRARY]))
    )
    assert mapped != generic
    assert mapped == pytest.approx(generic, rel=0.5)


BLINKER = """
module blinker(input clk, rst, output reg q {initial});
    always @({edge} or posedge rst) if (rst) q <= 0; else q <= !q;
endmodule
"""
BLINKS = Frame({"rst": 1, "q": 1, "always": 1}, {"q": "always"})


def blink(folder, waves, windows, liberty=None, initial="", edge="posedge clk"):
    """`waves` has rst and q for each cycle."""
    found = synthesize({"blinker.v": BLINKER.format(initial=initial, edge=edge)}, "blinker", liberty)
    builder = CircuitBuilder({"blinker": json.loads(found.netlist.read_text())}, liberty)
    ports = builder.add("blinker")
    circuit = builder.finish(ports["clk"], {"rst": ports["rst"]}, {"q": ports["q"]})
    (folder / "pins").write_bytes(bytes(value for pins in waves for value in (*pins, 1)))
    return replay(circuit, folder / "pins", BLINKS, windows)["blinker"]


def test_each_transition_weighs_its_cells_size(tmp_path):
    waves, windows = [(0, cycle % 2) for cycle in range(1000)], [(1, 600), (900, 100)]
    assert blink(tmp_path, waves, windows) == 700 * (24 + 2) / 4  # a flip-flop and an inverter
    assert blink(tmp_path, waves, windows, load_library([LIBRARY])) == 700 * 11 / 2  # a flip-flop with QN


def test_initial_values_and_asynchronous_resets_act_at_once(tmp_path):
    waves = [(0, 1), (0, 0), (1, 0), (0, 0), (0, 1)]
    assert blink(tmp_path, waves, [(1, 4)], initial="= 1") == 2 * (24 + 2) / 4


def test_a_netlist_that_differs_from_the_rtl_is_refused_even_outside_the_windows(tmp_path):
    with pytest.raises(PointFailure, match=r"differ in q\[0\] in cycle 3"):
        blink(tmp_path, [(0, 0), (0, 1), (0, 0), (0, 0)], [(0, 2)])


def test_a_recording_that_ends_early_is_refused(tmp_path):
    with pytest.raises(MachineFault, match="cut short"):
        blink(tmp_path, [(0, 0), (0, 1)], [(1, 2)])


@pytest.mark.parametrize(
    ("edge", "q"),
    [
        ("negedge clk", [0, 1, 0, 0, 1]),  # it has switched by the time that a cycle's outputs are read
        ("posedge (clk & !q)", [0, 1, 1, 0, 0]),  # it stops its own clock, until the reset
        ("posedge (clk & q)", [0, 0, 0, 0, 0]),
    ],
)
def test_gated_and_inverted_clocks_are_followed(tmp_path, edge, q):
    resets = [0, 0, 0, 1, 0]
    blink(tmp_path, zip(resets, q, strict=True), [], edge=edge)
    with pytest.raises(PointFailure, match=r"differ in q\[0\] in cycle [12]"):
        blink(tmp_path, zip(resets, [0, 1 - q[1], q[2], 0, 0], strict=True), [], edge=edge)


def test_toggles_are_measured_only_when_named(dse, toy):
    core, objectives = ("--set", "core=pipe2"), ("--objectives", "code_bytes,toggles")
    plain = dse("eval", toy, *core).json
    assert plain["toggles"] is None
    for flags in (objectives, ("--limit", "toggles=1e9")):
        lacking = dse("pareto", *flags)
        assert lacking.json == []
        assert "`dse explore` with toggles among its --objectives" in lacking.stderr

    flags = ("--set", "lang=asm", "--set", "extra=none", "--workers", 1, "--no-propose")
    [outcome] = dse("explore", "--algs", toy, "--budget", "all", *core, *objectives, *flags).json
    assert outcome["measured"] == 3  # the stored point too
    shown = dse("pareto", *objectives, "--all")
    assert "relative estimate of dynamic energy" in shown.stderr
    by_padding = {record["knobs"]["padding"]: record for record in shown.json}
    assert by_padding[0]["toggles"] < by_padding[1]["toggles"] < by_padding[2]["toggles"]

    # A later run without it loses nothing, and a fresh store gets the same figure.
    assert dse("eval", toy, *core).json == by_padding[0]
    again = dse("eval", toy, *core, "--objectives", "toggles", "--results", "other").json
    assert again["toggles"] == by_padding[0]["toggles"] == again["toggles_by_module"]["core"]


def test_the_sm_space_has_every_kind_of_point_on_both_cores():
    catalog = Workspace().catalog
    space = read_space("sm", catalog)
    for kernel in catalog.kernels(["sm3", "sm4"]):
        knobs = [point.values(kernel, catalog.platform) for point in space.points(kernel, catalog.platform)]
        found = {(values["core"], values["ise"]) for values in knobs}
        assert found >= {(core, ise) for core in ("pipe2", "pipe5") for ise in ("base", "zks", "accel")}
