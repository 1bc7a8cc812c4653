import pytest

from dse.errors import PointFailure
from dse.tools.fpga import FAMILIES, map_cells

# Each output needs another kind of resource.
SAMPLER = """
module sampler(input clk, rst, write, input [7:0] a, b, input [3:0] small_address, input [7:0] address,
               output [15:0] product, output [3:0] small_word, output reg [15:0] word,
               output reg [4:0] held, output parity, output [8:0] sum);
    reg [3:0] small_memory [0:15];
    (* ram_style = "block", no_rw_check *) reg [15:0] memory [0:255];
    always @(posedge clk) begin
        if (write) small_memory[small_address] <= a[3:0];
        if (write) memory[address] <= {a, b};
        word <= memory[{b[3:0], a[7:4]}];
    end
    always @(posedge clk or posedge rst)
        if (rst) held <= 0; else held <= b[4:0];
    assign small_word = small_memory[b[3:0]];
    assign product = a * b;
    assign parity = ^a[3:0];
    assign sum = a + address;
endmodule
"""


@pytest.mark.parametrize(
    ("family", "registers", "memory_luts"), [("xilinx", 5, 4), ("ice40", 5 + 16 * 4, 0), ("ecp5", 5, 6)]
)
def test_each_kind_of_resource_is_counted(family, registers, memory_luts):
    found = FAMILIES[family].resources(map_cells({"sampler.v": SAMPLER}, "sampler", family))
    assert (found["dsps"], found["block_rams"]) == (1, 1)
    assert (found["registers"], found["memory_luts"]) == (registers, memory_luts)
    assert found["carries"] > 0
    assert found["luts"] >= memory_luts + 1 + 8  # the parity, and a bit of the sum each


def test_wide_multiplexers_are_counted():
    assert FAMILIES["xilinx"].resources({"LUT6": 4, "MUXF7": 2, "MUXF8": 1})["wide_muxes"] == 3


def test_an_unknown_cell_is_an_error():
    with pytest.raises(PointFailure, match="no FPGA resource is known for the cell LDCE"):
        FAMILIES["xilinx"].resources({"LUT2": 1, "LDCE": 1})


def test_a_unit_on_its_own(dse):
    unit = dse("synth", "logicn", "--target", "xilinx").json
    assert (unit["luts"], unit["registers"], unit["dsps"]) == (32, 0, 0)  # a LUT for each bit of the result


@pytest.mark.long
def test_a_point_is_its_core_and_its_units(dse, toy):
    def synth(*arguments):
        return dse("synth", *arguments, "--target", "xilinx").json

    point = dse("eval", toy, "--set", "core=pipe2", "--set", "units=logicn").json
    whole = synth("--point", point["id"])
    assert whole == synth("pipe2", "--set", "units=logicn") | {"name": point["id"]}
    assert whole["memory_luts"] == 48  # two read ports, six bits to a cell of four LUTs
    assert whole["registers"] > 4 * 32
    assert whole["luts"] > synth("pipe2")["luts"]


def test_a_paper_can_measure_resources_and_cells(dse, tmp_path):
    (tmp_path / "paper.toml").write_text("""
        title = "A paper"
        citation = "None"
        [[table]]
        name = "1"
        unit = "count"
        basis = "other-tool"
        point = "logicn"
        measure = "fpga('xilinx', '{column}')"
        columns = ["luts", "MUXF8"]
        rows = { Unit = [30, 1] }
    """)
    assert [cell["measured"] for cell in dse("reproduce", "paper.toml", "--workers", 1).json] == [32, 0]


def test_bad_targets_are_explained(dse):
    assert "did you mean 'xilinx'" in dse("synth", "logicn", "--target", "xilnx", status=2).stderr
    refusal = dse("synth", "logicn", "--target", "ecp5", "--liberty", "cells.lib", status=2)
    assert "--liberty is for --target ge" in refusal.stderr
