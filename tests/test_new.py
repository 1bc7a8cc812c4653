"""The examples run as they are, overwrite nothing, and mistakes in a user's unit are named by their line."""

import json

import pytest

from dse.build.api_sizes import open_catalog
from dse.design.space import read_space
from dse.errors import InputError
from dse.examples import write_unit
from dse.measure.unit_check import check_own_units
from dse.picking.workload import read_workload


def test_a_new_kernel_takes_its_answers_from_the_host(dse):
    dse("new", "kernel", "own/My-hash", "--kind", "hash")
    record = dse("eval", "own/My-hash").json
    assert (record["algorithm"], record["status"], record["known_answers"]) == ("My-hash", "ok", "host build")


def test_a_new_mac_runs_as_it_is(dse):
    dse("new", "kernel", "tagger", "--kind", "mac")
    record = dse("eval", "./tagger").json
    assert (record["status"], record["job"]["ops"]) == ("ok", ["setkey", "mac"])


def test_a_new_kernel_uses_known_answers_once_it_has_them(dse, tmp_path):
    dse("new", "kernel", "cipher")
    # Speck64/128, from the appendix of Beaulieu et al.
    vector = {"op": "encrypt", "key": "0001020308090a0b1011121318191a1b", "input": "2d4375747465723b"}
    (tmp_path / "cipher/vectors.json").write_text(json.dumps([{**vector, "output": "8b024e4548a56f8c"}]))
    assert dse("eval", "cipher", "--ops", "encrypt,decrypt").json["known_answers"] == "vectors"


def test_a_new_unit_speeds_up_its_kernel_beside_another(dse, tmp_path):
    write_unit(tmp_path / "Mixer-1")
    write_unit(tmp_path / "other")
    base, faster = (
        dse("eval", "Mixer-1", "--include", "other", "--ops", "encrypt", "--set", f"ise={ise}").json
        for ise in ("base", "unit")
    )
    assert (base["units"], faster["units"], faster["known_answers"]) == ([], ["Mixer-1"], "vectors")
    assert faster["cycles"] < base["cycles"] / 2


def test_a_new_space_and_workload_load(dse, tmp_path):
    dse("new", "space", "wide")
    dse("new", "workload", "product.toml")
    catalog = open_catalog()
    space = read_space(tmp_path / "wide.toml", catalog)
    assert all(space.points(kernel, catalog.platform) for kernel in catalog.kernels(space.algorithms))
    assert len(read_workload(tmp_path / "product.toml", catalog).algorithms) == 2


@pytest.mark.long
def test_a_new_space_and_workload_run(dse):
    dse("new", "space", "wide")
    dse("new", "workload", "product")
    outcomes = dse("explore", "--space", "wide.toml", "--budget", 4, "--workers", 1).json
    assert [outcome["not_ok"] for outcome in outcomes] == [0, 0]
    assert dse("pick", "product.toml", "--budget", 30, "--workers", 1).json["ise_area_ge"] <= 2500


@pytest.mark.parametrize("what", ["kernel", "workload"])
def test_nothing_is_overwritten(dse, tmp_path, what):
    (tmp_path / "mine").mkdir()
    for name in ("mine/notes", "mine.toml"):
        (tmp_path / name).write_text("kept")
    assert "exists already" in dse("new", what, "mine", status=2).stderr
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["kept", "kept"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["kernel", "AES-128"], "has the name aes128 already"),
        (["unit", "zknh"], "has the name zknh already"),
        (["unit", "2 fast"], "a letter followed by letters"),
        (["unit", "mine", "--kind", "hash"], "--kind is for kernels"),
    ],
)
def test_bad_requests_write_nothing(dse, tmp_path, arguments, message):
    assert message in dse("new", *arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


LATCH = "reg [31:0] held; always @* if (rs1[0]) held = rs2; assign result = held ^"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("mine.v", "wire [31:0] rs1,", "wire [31:0] rs1, input wire start,", "unknown port 'start'"),
        ("mine.v", "wire [31:0] rs1", "wire [15:0] rs1", "make it a 32-bit input"),
        ("mine.v", "module unit_mine", "module mine", "there is no module unit_mine"),
        ("mine.v", "left1 & left8", "left1 & & ) left8", "syntax error"),
        ("mine.v", "assign result =", LATCH, "infers a latch"),
        ("unit.toml", 'encoding = "', 'encoding = "0000000 rs2 rs1 000 rd 0110011" #', "in the core"),
        ("unit.toml", 'encoding = "', 'encoding = "0000000 rs2 rs1 000 rd 1111010" #', "compressed"),
    ],
)
def test_a_mistake_in_a_unit_is_named_by_file_and_line(tmp_path, file, old, new, message):
    write_unit(tmp_path / "mine")
    text = (tmp_path / "mine" / file).read_text()
    (tmp_path / "mine" / file).write_text(text.replace(old, new))
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(InputError, match=f"mine/{file}:{line}:.*{message}"):
        check_own_units(open_catalog([tmp_path / "mine"]).platform)


def test_a_unit_is_checked_before_its_own_kernel_runs(dse, tmp_path):
    verilog = write_unit(tmp_path / "mine")[0]
    verilog.write_text(verilog.read_text().replace("assign result =", LATCH))
    assert "infers a latch" in dse("eval", "mine", "--set", "ise=unit", status=2).stderr


def test_two_units_with_one_encoding_clash(dse, tmp_path):
    write_unit(tmp_path / "first")
    write_unit(tmp_path / "second")
    manifest = (tmp_path / "first/unit.toml").read_text().replace("first", "second")
    (tmp_path / "second/unit.toml").write_text(manifest)
    error = dse("synth", "first", "--include", ".", status=2).stderr
    assert "second/unit.toml:10: the encoding of second.round clashes with first.round" in error
