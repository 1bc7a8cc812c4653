"""Energy: small circuits worked out from the tables of data/power.lib, and a core in osu018."""

from pathlib import Path

import pytest

from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure import energy
from dse.measure.bench import Bench
from dse.measure.energy import by_net, circuit_of, measure_energy
from dse.measure.gates import FRAME
from dse.measure.recording import recorded
from dse.measure.request import Options
from dse.measure.timing import delay_netlist
from dse.reproducing.targets import Targets
from dse.tools.activity import Frame, activity
from dse.tools.energy import cell_energies
from dse.tools.synthesis import load_library
from dse.workers.workspace import Workspace
from tests.gate_bench import stimuli_of, transitions_in_cells
from tests.support import OSU018

TABLES = Path(__file__).parent / "data" / "power.lib"
CLK, A, B, Q, Y = range(2, 7)  # nets
CYCLES, PERIOD_NS = 100, 10
IN_OSU018 = ("--liberty", OSU018)


def energy_of(folder, cells, a=(0,), b=(0,), library=TABLES):
    """In pJ, for CYCLES cycles in which the inputs repeat these values. Each cell is a module of its own."""
    liberty, frame = load_library([library]), Frame({"a": 1, "b": 1}, {})
    netlist = {
        "inputs": {"clk": [CLK], "a": [A], "b": [B]},
        "outputs": {},
        "cells": [(kind, {pin: [net] for pin, net in pins.items()}) for kind, pins in cells.items()],
        "initially_high": [],
        "registers": [],
    }
    values = [value for cycle in range(CYCLES + 1) for value in (a[cycle % len(a)], b[cycle % len(b)])]
    (folder / "pins").write_bytes(bytes(values))
    circuit = circuit_of(netlist, liberty, frame)
    counts = activity(circuit, folder / "pins", frame, [(1, CYCLES)])
    return cell_energies(netlist, list(cells), liberty, by_net(circuit, counts), PERIOD_NS)


def test_a_flip_flop_that_inverts_itself(tmp_path):
    found = energy_of(tmp_path, {"DFF": {"CK": CLK, "D": Y, "Q": Q}, "INV": {"A": Q, "Y": Y}})
    assert found["DFF"] == pytest.approx(
        {
            "switching": CYCLES * 2 * 0.1,  # the inverter's pin
            "internal": CYCLES * (7 + 0.5),  # Q and D
            "clock": CYCLES * (2 + 4 + 2 * 2 * 0.5),  # both edges, inside and on the pin
            "leakage": 4,  # 4 µW for 1 µs
        }
    )
    slew, load = 0.4 + 0.1, 0.4
    assert found["INV"] == pytest.approx(
        {"switching": CYCLES * 2 * load, "internal": CYCLES * (2 + 2 * slew + load), "clock": 0, "leakage": 1}
    )


def test_a_flip_flop_that_holds_its_value_pays_for_its_clock_and_leakage(tmp_path):
    found = energy_of(tmp_path, {"DFF": {"CK": CLK, "D": Q, "Q": Q}})
    assert found["DFF"] == pytest.approx({"switching": 0, "internal": 0, "clock": CYCLES * 8, "leakage": 4})


@pytest.mark.parametrize(
    ("a", "b", "on_pins", "inside"),
    [
        ((0, 1), (1,), 100 * 0.2, 100 * 5),  # each edge of A moves the output
        ((1,), (0, 1), 100 * 0.3, 100 * 10),
        ((0, 1), (0,), 100 * 0.2, 100 * 0.8),  # none does, and the table for that state applies
        ((0, 1), (0, 0, 1, 1), 100 * 0.2 + 50 * 0.3, 100 * 0.8 / 2 + 50 * (100 * 5 + 50 * 10) / 150),
    ],
)
def test_a_gate_pays_by_the_input_that_moves_and_the_state_of_the_other(tmp_path, a, b, on_pins, inside):
    found = energy_of(tmp_path, {"NAND2": {"A": A, "B": B, "Y": Y}}, a, b)["NAND2"]
    assert found == pytest.approx({"switching": 2 * on_pins, "internal": inside, "clock": 0, "leakage": 2})


def test_a_gated_clock_costs_only_the_edges_that_pass(tmp_path):
    cells = {"NAND2": {"A": CLK, "B": B, "Y": Y}, "DFF": {"CK": Y, "D": Q, "Q": Q}}
    running, stopped = (energy_of(tmp_path, cells, b=(enable,)) for enable in (1, 0))
    assert running["DFF"]["clock"] == pytest.approx(CYCLES * (2 + 4))
    assert running["NAND2"]["clock"] == pytest.approx(2 * CYCLES * (2 * 0.2 + 5 + 2 * 0.5))
    assert stopped["DFF"]["clock"] == 0


def test_the_tables_count_in_the_units_of_their_library(tmp_path):
    (tmp_path / "femto.lib").write_text(TABLES.read_text().replace("(1, pf)", "(1, ff)"))
    cells = {"DFF": {"CK": CLK, "D": Y, "Q": Q}, "INV": {"A": Q, "Y": Y}}
    pico, femto = (
        energy_of(tmp_path, cells, library=each)["INV"] for each in (TABLES, tmp_path / "femto.lib")
    )
    assert femto == pytest.approx(
        {kind: pj / (1 if kind == "leakage" else 1000) for kind, pj in pico.items()}
    )


def test_memories_have_stated_energies():
    technology = Technology.read([TABLES])
    assert technology.memory_pj == {"fetch": 40, "read": 40, "write": 40}
    stated = technology.with_memories("5, Fetch = 0.5")
    assert stated.memory_pj == {"fetch": 0.5, "read": 5, "write": 5}
    assert stated.name == f"{technology.name} with --memory-pj fetch=0.5,read=5,write=5"
    for text, message in (("fetch=9pJ", "plain numbers"), ("-1", "plain numbers"), ("reed=1", "mean 'read'")):
        with pytest.raises(InputError, match=message):
            technology.with_memories(text)


def test_energy_needs_power_tables(dse):
    for library in ((), ("--liberty", TABLES.with_name("cells.lib"))):
        assert "--liberty" in dse("eval", "sm4", "--objectives", "energy_nj", *library, status=2).stderr
    assert "power tables" in dse("eval", "sm4", "--memory-pj", 5, status=2).stderr


@pytest.fixture
def bench_of(tmp_path):
    def bench_of(line):
        workspace = Workspace(tmp_path / "results", Options(technology=Technology.read([OSU018])))
        return Bench(workspace.request(Targets(workspace.catalog, {}).resolve(line, "test")))

    return bench_of


def test_every_net_of_a_core_switches_as_often_as_in_icarus(bench_of, toy, tmp_path):
    bench = bench_of(str(toy))
    technology = bench.request.options.technology
    netlist = delay_netlist(bench.design, technology).netlist
    circuit = circuit_of(netlist, technology.liberty)
    with recorded(bench) as recording:
        ours = by_net(circuit, activity(circuit, recording.path, FRAME, recording.windows)).transitions
        stimuli = stimuli_of(recording.path)
    counted = {start + cycle for start, length in recording.windows for cycle in range(length)}
    expected = transitions_in_cells(tmp_path, netlist, OSU018.with_suffix(".v"), stimuli, counted)
    assert sum(map(bool, expected.values())) > 1000
    assert {net: ours[net] for net in expected} == expected


def test_a_point_has_its_energy_by_module_and_its_memories_apart(dse, toy):
    point = ("eval", toy, "--ops", "encrypt", *IN_OSU018, "--objectives", "energy_nj")
    record = dse(*point, "--memory-pj", "fetch=100,read=10,write=1").json
    core, memories = (record["energy_by_module"][name] for name in ("core", "memories"))
    # The toy loads its key and a word, and stores one.
    fetches = record["memory_accesses"]["fetch"]
    assert record["instructions"] <= fetches <= record["cycles"]
    assert memories == pytest.approx({"fetch": fetches * 0.1, "read": 2 * 0.01, "write": 0.001})
    assert record["energy_nj"] == pytest.approx(sum(core.values()) + sum(memories.values()), rel=1e-6)
    assert min(core.values()) > 0
    assert record["time_us"] == pytest.approx(record["cycles"] * record["period_ns"] / 1000, rel=1e-3)
    dse("export", record["id"], "--out", "chip")
    sheet = (toy.parent / "chip" / "DATASHEET.md").read_text()
    assert all(words in sheet for words in (" ms at ", "Where the energy goes", "100 pJ a fetch"))


@pytest.mark.long
@pytest.mark.parametrize("line", ["sha256 ise=zkn", "sm4 ise=accel core=pipe2 bytes=256"])
def test_a_replay_in_stretches_gives_the_same_energy(bench_of, line, monkeypatch):
    whole = measure_energy(bench_of(line))
    assert len(whole.by_module) > 3
    monkeypatch.setattr(energy, "LONG_RECORDING", 0)
    monkeypatch.delattr(energy, "activity")  # there is no falling back
    assert measure_energy(bench_of(line)) == whole
