import json
import random
import shutil
from functools import partial

import pytest

import dse as api
from dse.design.job import JobChoice
from dse.design.space import Scope
from dse.exploration import open_space
from dse.measure.request import Options
from dse.proposing import contest
from dse.proposing.choose import Allowance
from dse.proposing.discover import prospect
from dse.proposing.starts import standings
from dse.workers.workspace import Workspace
from tests.support import run_dse

SBOX = random.Random(4).sample(range(16), 16)
MANIFEST = """
kind = "block"
constants = { key_bytes = 4, block_bytes = 4 }
sources = { "unseen.c" = "xlen >= 32" }
"""
SOURCE = """
#include <stdint.h>
static const uint8_t sbox[16] = {%s};
void unseen_setkey(uint32_t *context, const uint32_t *key) { *context = *key; }
void unseen_encrypt(const uint32_t *context, uint32_t *out, const uint32_t *in)
{
    uint32_t x = *in, key = *context;
    for (int round = 0; round < 20; round++) {
        x ^= sbox[x >> 4 & 15] << 9;
        x = (x << 7 | x >> 25) + key;
    }
    *out = x;
}
"""


def encrypt(key, x):
    for _ in range(20):
        x ^= SBOX[x >> 4 & 15] << 9
        x = ((x << 7 | x >> 25) + key) % 2**32
    return x


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a C kernel that the tool has never seen."""
    kernel = tmp_path_factory.mktemp("propose") / "unseen"
    kernel.mkdir()
    words = {"key": 0x9E3779B9, "input": 0x01234567, "output": encrypt(0x9E3779B9, 0x01234567)}
    vector = {"op": "encrypt", **{name: word.to_bytes(4, "little").hex() for name, word in words.items()}}
    (kernel / "kernel.toml").write_text(MANIFEST)
    (kernel / "unseen.c").write_text(SOURCE % ", ".join(map(str, SBOX)))
    (kernel / "vectors.json").write_text(json.dumps({"source": "a Python model", "vectors": [vector]}))
    return kernel.parent


@pytest.fixture(scope="module")
def propose(folder):
    return partial(run_dse, folder, "propose", "--algs", "./unseen", "--top", 1, "--workers", 1)


def least_area(proposals):
    """Their units, and a third read port if one needs it. That is over 2,500 GE on pipe5."""
    return sum(each["area_ge"] for each in proposals) + 2500 * any(each["inputs"] == 3 for each in proposals)


def test_a_discovery_is_measured_and_can_be_measured_again(propose, folder):
    (proposal,) = propose().json
    (result,) = proposal["results"]
    assert (proposal["proved"], proposal["status"], proposal["equals"]) == (True, "custom", [])
    assert proposal["tables"] == {"sbox": SBOX}
    assert proposal["slows_clock"] == (proposal["period_ratio"] > 1 + proposal["period_spread"])
    assert len(proposal["before"]) > len(proposal["after"])
    assert result["cycles"] < 0.6 * result["baseline_cycles"]
    assert result["best_base_cycles"] > result["best_ratified_cycles"] == result["baseline_cycles"]

    record, baseline = (run_dse(folder, "eval", "--point", result[key]).json for key in ("point", "baseline"))
    assert record["cycles"] == result["cycles"]
    assert record["added_instructions"] == [{"name": proposal["name"], "status": "custom"}]
    assert baseline["added_instructions"] == [{"name": "rori", "status": "ratified"}]
    assert record["code_bytes"] < baseline["code_bytes"]
    assert (baseline["static_bytes"], baseline["constant_time"]) == (16, False)
    assert (record["static_bytes"], record["constant_time"]) == (0, True)
    assert result["point"] in [record["id"] for record in run_dse(folder, "pareto").json]


def test_the_table_and_the_page_show_the_listing(propose, folder):
    shown = propose("--format", "table", "--plot").stdout
    page = (folder / "results" / "proposals.html").read_text()
    for text in ("lbu", "sbox[rs1[7:4]]"):
        assert text in shown
        assert text in page


def test_the_printed_figure_names_the_proposal(propose, folder):
    (proposal,) = propose("--plot-format", "svg").json
    assert proposal["name"] in (folder / "results" / "proposals.svg").read_text()


def test_the_api_gives_the_same_proposals(propose, folder):
    printed = propose().json
    frame = api.propose(folder / "unseen", 1, workers=1, results=folder / "results", quiet=True)
    assert frame.attrs["proposals"] == printed
    assert (frame.name[0], frame.cycles.min()) == (printed[0]["name"], printed[0]["results"][0]["cycles"])


def test_the_table_marks_a_point_without_an_independent_answer(propose, folder, tmp_path):
    mark, as_table = "no independent answer", ("--format", "table")
    assert mark not in propose(*as_table).stdout
    shutil.copytree(folder / "unseen", tmp_path / "unseen", ignore=shutil.ignore_patterns("vectors.json"))
    shown = run_dse(tmp_path, "propose", "--algs", "./unseen", "--top", 1, "--workers", 1, *as_table)
    assert mark in shown.stdout


def test_ratified_instructions_come_first_under_their_names(propose, folder):
    ratified, *new = propose("--top", 2).json
    assert (ratified["status"], ratified["equals"]) == ("ratified", ["rori"])
    assert ratified["after"] == ["rori a1, a0, 25"]
    assert [(result["units"], result["speedup"] > 1.1) for result in ratified["results"]] == [
        (["bitperm"], True)
    ]
    assert [proposal["equals"] for proposal in new] == [[]]
    refusal = run_dse(folder, "new", "unit", "turn", "--from", ratified["name"], status=2)
    assert "stands for the ratified rori" in refusal.stderr


@pytest.mark.long
def test_the_area_limit_holds_and_is_no_reason_for_a_clone(propose):
    proposals = propose("--max-area", 60, "--top", 2).json
    assert 0 < least_area(proposals) <= 60
    assert "ror(rs1, 25)" not in [proposal["expression"] for proposal in proposals]


@pytest.mark.long
def test_the_set_that_takes_the_least_time_wins(folder, monkeypatch):
    with Workspace(folder / "results", Options(), workers=1, quiet=True) as workspace:
        scope = Scope({}, JobChoice(None, None, None))
        found = standings(workspace, *open_space(workspace, [str(folder / "unseen")], "default", scope), 2)
        rotation, look_up = ([each] for each in prospect(workspace, found, Allowance(2)).chosen)
        best, (slower, faster) = contest.winner(workspace, found, [rotation, look_up])
        assert best == look_up and faster.cycles < slower.cycles

        for factor, expected in ((0.99, look_up), (1.01, rotation)):
            ratio = factor * slower.cycles / faster.cycles
            monkeypatch.setattr(contest, "_slowing", lambda *given, r=ratio: r if given[-1] == look_up else 1)
            assert contest.winner(workspace, found, [rotation, look_up])[0] == expected


def test_a_proposal_becomes_a_unit_with_the_same_figures(propose, folder):
    (proposal,) = propose().json
    run_dse(folder, "new", "unit", "my-step", "--from", proposal["name"])
    unit = run_dse(folder, "synth", "my-step", "--include", "my-step").json
    assert unit["area_ge"] == proposal["area_ge"]
    assert proposal["expression"] in (folder / "my-step" / "unit.toml").read_text()


def test_the_summary_has_the_three_best_points(propose):
    ((proposal,), (row,)) = propose().json, propose("--summary").json
    (result,) = proposal["results"]
    cycles = [row[f"{kind}_cycles"] for kind in ("base", "ratified", "proposed")]
    assert cycles == [result["best_base_cycles"], result["best_ratified_cycles"], result["cycles"]]
    assert (row["ratified_instructions"], row["proposed_instructions"]) == ("rori", f"[{proposal['label']}]")


def test_it_says_so_where_nothing_gains(dse, toy):
    done = dse("propose", "--algs", toy, "--workers", 1)
    assert done.json == []
    assert "no proposal gains on toy" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("propose", "--algs", "sha256", "--set", "core.xlen=32,64"), "give one value"),
        (("propose", "--algs", "sha256", "--set", "proposals=x1"), "leave it out"),
        (("eval", "sha256", "--set", "proposals=x12345678"), "x12345678"),
        (("new", "unit", "mine", "--from", "x12345678"), "x12345678"),
        (("new", "kernel", "mine", "--from", "x12345678"), "--from is for units"),
    ],
)
def test_bad_input(dse, arguments, message):
    assert message in dse(*arguments, status=2).stderr


@pytest.mark.long
def test_explore_spends_its_share_on_proposals(dse):
    for results, flags, expected in (("with", (), 1), ("without", ("--no-propose",), 0)):
        dse("explore", "--algs", "sha256", "--budget", 20, "--workers", 1, "--results", results, *flags)
        records = dse("pareto", "--all", "--results", results).json
        assert len(records) == 20
        assert sum("proposals" in record["knobs"] for record in records) == expected


def speedups(proposal):
    return {
        result["algorithm"]: result["best_base_cycles"] / result["cycles"] for result in proposal["results"]
    }


@pytest.mark.long
def test_it_finds_the_table_address_instruction(dse):
    algorithms = "aes128,seed,camellia128,cast128"
    proposals = dse("propose", "--algs", algorithms, "--set", "ise=base", "--workers", 1).json
    gains = [speedups(proposal) for proposal in proposals[:3] if proposal["area_ge"] <= 300]
    assert any(len(each) == 4 and min(each.values()) >= 1.2 for each in gains)


@pytest.mark.long
@pytest.mark.parametrize(
    ("algorithm", "area", "speedup"),
    [("sha256", 1000, 1.7), ("aes128", 2500, 2), ("hight", 2500, 1.15), ("tdea", 2500, 1.15)],
)
def test_one_instruction_gains_much(dse, algorithm, area, speedup):
    flags = ("--set", "ise=base", "--max-area", area, "--workers", 1)
    proposals = dse("propose", "--algs", algorithm, *flags).json
    assert least_area(proposals) <= area
    assert max(speedups(proposal)[algorithm] for proposal in proposals) >= speedup


@pytest.mark.long
@pytest.mark.parametrize(
    ("algorithm", "inputs", "area", "cycles"),
    [
        ("chacha20", 2, 1000, 900),
        ("sha256", 3, 6000, 1050),
        ("sha3-256", 3, 6000, 6800),
        ("ascon-aead128", 3, 3000, 5000),
    ],
)
def test_new_instructions_beat_the_ratified_ones(dse, algorithm, inputs, area, cycles):
    proposals = dse(
        "propose", "--algs", algorithm, "--inputs", inputs, "--max-area", area, "--workers", 1
    ).json
    assert least_area(proposals) <= area
    results = [result for each in proposals for result in each["results"] + each["together"]]
    assert min(result["cycles"] for result in results if "keccak-state" not in result["units"]) <= cycles
