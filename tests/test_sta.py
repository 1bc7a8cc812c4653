"""The timer and the mapping for delay, on circuits small enough to try the unusual cases."""

import re

import pytest

from dse.errors import PointFailure
from dse.tools import yosys
from dse.tools.delay_mapping import DelayMapping
from dse.tools.liberty.generic import generic_library
from dse.tools.liberty.reading import read_library
from dse.tools.liberty.writing import as_liberty
from tests.opensta import as_verilog, slack_by_opensta
from tests.support import OSU018

PORTS = "input clk, rst, input [7:0] a, b, output reg [7:0] y"
CIRCUITS = {
    "product": "reg [7:0] r; always @(posedge clk) begin r <= a; y <= r * b; end",
    "both edges": "reg [7:0] r; always @(negedge clk) r <= a + b; always @(posedge clk) y <= r ^ a;",
    "resets": "always @(posedge clk or posedge rst) if (rst) y <= 8'h5a; else y <= y + a;",
    "no storage": "always @* y = {a[3:0] + b[3:0], a[0], a[0], b[1] ^ a[1] ^ b[1] ^ a[1], 1'b1};",
}
WIRE_LOAD = """
  wire_load (long) { capacitance : 0.01; resistance : 0; slope : 2;
    fanout_length (1, 1); fanout_length (3, 4); }
  default_wire_load : long;
"""


def mapping(circuit, library):
    text = f"module m({PORTS});\n{circuit}\nendmodule\n"
    return DelayMapping({"m.v": text}, "m", ["m"], library.timed, orderings=1)


def osu018_without(folder, cells):
    text = re.sub(rf"(cell \(({cells})\w*\) {{)", r"\1 dont_use : true;", OSU018.read_text())
    (folder / "lean.lib").write_text(text)
    return folder / "lean.lib"


def assert_agrees_with_opensta(folder, circuit, file):
    found = mapping(circuit, read_library([file]))
    period = found.timed().period
    assert abs(slack_by_opensta(folder, found.mapped().netlist, file, period)) < 0.01 * period
    return found


@pytest.mark.parametrize("name", CIRCUITS)
def test_a_small_circuit_has_the_period_that_opensta_finds(tmp_path, name):
    assert_agrees_with_opensta(tmp_path, CIRCUITS[name], OSU018)


def test_inverters_stand_in_for_buffers_and_for_the_other_clock_edge(tmp_path):
    lean = osu018_without(tmp_path, "BUF|CLKBUF|DFFNEG|NAND")
    found = assert_agrees_with_opensta(tmp_path, CIRCUITS["both edges"], lean)
    assert {kind for kind, _ in found.mapped().netlist["cells"]} <= found.liberty.by_name.keys()


def test_a_wire_load_model_counts(tmp_path):
    (tmp_path / "wired.lib").write_text(OSU018.read_text().replace("cell (", f"{WIRE_LOAD}cell (", 1))
    wired = assert_agrees_with_opensta(tmp_path, CIRCUITS["product"], tmp_path / "wired.lib")
    assert wired.timed().period > 1.1 * mapping(CIRCUITS["product"], read_library([OSU018])).timed().period


def test_units_of_time_and_capacitance_are_converted(tmp_path):
    in_ns = as_liberty(generic_library().cells, timing=True)

    def scaled(found):
        return re.sub(r"(?<![\w.])\d[\d.e-]*", lambda number: f"{1000 * float(number[0]):g}", found[0])

    in_ps = re.sub(r"(index_\d|values|capacitance :) [^;]*;", scaled, in_ns)
    (tmp_path / "ps.lib").write_text(in_ps.replace('"1ns"', '"1ps"').replace("(1, pf)", "(1, ff)"))
    periods = [
        mapping(CIRCUITS["product"], library).timed().period
        for library in (generic_library(), read_library([tmp_path / "ps.lib"]))
    ]
    assert periods[0] == pytest.approx(periods[1], rel=1e-4)


@pytest.mark.parametrize("name", ["product", "resets", "no storage"])
def test_the_timed_netlist_computes_what_the_rtl_does(tmp_path, name):
    found = mapping(CIRCUITS[name], read_library([osu018_without(tmp_path, "BUF|CLKBUF")]))
    commands = [
        f"read_liberty -ignore_miss_func {OSU018}",
        "read_verilog m.v mapped.v",
        "proc; async2sync; miter -equiv -flatten -make_assert m mapped both; hierarchy -top both; flatten",
        "sat -seq 4 -set-init-zero -set-at 1 in_rst 1 -prove-skip 1 -prove-asserts",
    ]
    files = {**found.files, "mapped.v": as_verilog(found.mapped().netlist)}
    assert yosys.proved(yosys.run_script(commands, files, tmp_path)) == [True]


def test_a_loop_is_refused():
    with pytest.raises(PointFailure, match="combinational loop"):
        mapping("wire [7:0] w = w * a + b; always @* y = w;", generic_library()).timed()
