"""Areas in a user's cell library."""

import gzip
import re
from pathlib import Path

import pytest

from dse.errors import InputError, PointFailure
from dse.tools.liberty.writing import as_liberty
from dse.tools.synthesis import area_per_ge, load_library, synthesize
from tests.support import replace_in

LIBRARY = Path(__file__).parent / "data" / "cells.lib"
TEXT = LIBRARY.read_text()
AREAS = {name: float(area) for name, area in re.findall(r'cell \("?(\w+)"?\) {\s*area : ([\d.]+)', TEXT)}


def in_cells(body, library=LIBRARY):
    text = f"module m(input clk, rst, a, b, output reg y);\n{body}\nendmodule\n"
    return synthesize({"m.v": text}, "m", load_library([library]))


def banning(*cells):
    return re.sub(rf'(cell \("?({"|".join(cells)})\w*"?\) {{)', r"\1 dont_use : true ;", TEXT)


def test_the_smallest_ordinary_cells_are_used():
    assert area_per_ge(load_library([LIBRARY])) == 2.0
    found = in_cells("always @(posedge clk) y <= a ^ b;")
    assert (found.cells, found.area, found.depth) == ({"DFF_X1": 1, "XOR2_X1": 1}, 13.5, 1)
    assert not [cell.name for cell in load_library([LIBRARY]).cells if cell.name.startswith("TRAP")]


def test_an_asynchronous_reset_takes_its_own_flip_flop():
    found = in_cells("always @(posedge clk or negedge rst) if (!rst) y <= 0; else y <= a;")
    assert found.cells == {"DFFR_X1": 1}


def test_a_library_needs_no_buffer_and_no_plain_flip_flop(tmp_path):
    (tmp_path / "lean.lib").write_text(banning("BUF", "DFF_", "XOR"))
    found = in_cells("always @(posedge clk) y <= a ^ b;", tmp_path / "lean.lib")
    assert (found.cells["DFFR_X1"], found.depth) == (1, 2)


def test_a_latch_is_refused_though_the_library_has_one():
    with pytest.raises(PointFailure, match=r"m\.v:2: this infers a latch"):
        in_cells("always @* if (a) y = b;")


@pytest.mark.parametrize(
    "data",
    [gzip.compress(TEXT.encode()), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16")],
    ids=["gzip", "windows", "utf-16"],
)
def test_a_library_is_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "cells.lib").write_bytes(data)
    assert load_library([tmp_path / "cells.lib"]) == load_library([LIBRARY])


def test_comments_and_continuations_may_stand_anywhere(tmp_path):
    text = re.sub(r"\) {", ") \\\\\n /* a { */ {", TEXT).replace("area : ", "area : /* um2; */ \\\n ")
    (tmp_path / "cells.lib").write_text(text)
    assert load_library([tmp_path / "cells.lib"]).cells == load_library([LIBRARY]).cells


def test_a_library_may_come_in_several_files(tmp_path):
    whole = load_library([LIBRARY]).cells
    gates, flip_flops = ([cell for cell in whole if bool(cell.state) is stores] for stores in (False, True))
    (tmp_path / "gates.lib.gz").write_bytes(gzip.compress(as_liberty(gates).encode()))
    (tmp_path / "flops.lib").write_text(as_liberty(flip_flops))
    (tmp_path / "more.inc").write_text(as_liberty(gates).partition("{")[2].rpartition("}")[0])
    (tmp_path / "top.lib").write_text(as_liberty(flip_flops).replace("{", "{ include_file (more.inc);", 1))

    def read(*files):
        return load_library([tmp_path / file for file in files])

    assert read("gates.lib.gz", "flops.lib") == read("flops.lib", "gates.lib.gz")
    for library in (read("gates.lib.gz", "flops.lib"), read("top.lib")):
        assert [(cell.name, cell.area) for cell in library.cells] == [(c.name, c.area) for c in whole]
    with pytest.raises(InputError, match=r"is also in .*; give the files of one corner only"):
        read("top.lib", "flops.lib")

    before = read("top.lib")
    replace_in(tmp_path / "more.inc", "area : 2.0", "area : 2.5")
    assert read("top.lib").digest != before.digest and read("top.lib").area_per_ge == 2.5
    (tmp_path / "more.inc").unlink()
    with pytest.raises(InputError, match=r"top\.lib:1: the included file .*more\.inc is missing"):
        read("top.lib")


def test_without_a_nand_gate_a_nor_gate_is_the_unit_of_area(tmp_path):
    (tmp_path / "nor.lib").write_text(banning("NAND"))
    assert area_per_ge(load_library([tmp_path / "nor.lib"])) == AREAS["NOR2_X1"]


def test_one_inverter_makes_up_for_a_reset_polarity_or_a_clock_edge():
    body = "reg r; always @(negedge clk or posedge rst) if (rst) {y, r} <= 0; else {y, r} <= {r, a};"
    assert in_cells(body).cells == {"DFFR_X1": 2, "INV_X1": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no cells"),
        (TEXT.rstrip()[:-1], r"bad\.lib:\d+: the braces do not match"),
        (TEXT.replace("time_unit :", "time_unit"), r"bad\.lib:3: this is not Liberty syntax"),
        (banning("DFF"), "has no usable flip-flop"),
        (banning("INV"), "has no usable inverter"),
        (banning("NAND", "NOR", "AOI", "MUX"), "no usable two-input NAND, NOR, AND or OR gate"),
        (TEXT.replace("area :", "size :"), "needs an `area` above 0"),
    ],
    ids=["empty", "cut", "syntax", "no flip-flop", "no inverter", "only xor", "no areas"],
)
def test_an_unusable_library_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "bad.lib").write_text(text)
    with pytest.raises(InputError, match=message):
        load_library([tmp_path / "bad.lib"])


def test_synth_gives_both_units_of_area(dse):
    found = dse("synth", "hash:sha256", "--liberty", LIBRARY).json
    assert found["library_area"] == sum(AREAS[cell] * count for cell, count in found["cell_types"].items())
    assert found["area_ge"] == found["library_area"] / AREAS["NAND2_X1"]
    assert "cannot read it" in dse("synth", "hash", "--liberty", "absent.lib", status=2).stderr


def test_libraries_never_share_a_front_and_a_pick_keeps_to_one(dse, toy, tmp_path):
    search = [
        "explore",
        "--algs",
        toy,
        "--set",
        "lang=asm",
        "--budget",
        "all",
        "--workers",
        1,
        "--no-propose",
    ]
    dse(*search)
    dse(*search, "--liberty", LIBRARY)
    generic, own = sorted(dse("pareto").json, key=lambda record: record["library"] != "generic")
    assert own["library"].startswith("cells@") and own["id"] == generic["id"]
    assert own["area_ge"] == own["library_area"] / 2 != generic["area_ge"]
    assert dse("pareto", "--liberty", LIBRARY).json == [own]

    workload = 'include = ["toy"]\n[[job]]\nalgorithm = "toy"\nknobs = { lang = "asm" }\n'
    (tmp_path / "product.toml").write_text(workload)
    picked = dse("pick", "product.toml", "--liberty", LIBRARY, "--workers", 1).json
    assert (picked["area_ge"], picked["library_area"]) == (own["area_ge"], own["library_area"])
    dse("export", picked["id"], "--out", "out")
    assert own["library"] in (tmp_path / "out/DATASHEET.md").read_text()
    assert f"{generic['area_ge']:.2f} GE" in (tmp_path / "out/synth/area.awk").read_text()
