"""Users' units as people write them, and as silicon runs them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from dse.build.api_sizes import open_catalog
from dse.design.hardware import Hardware
from dse.design.technology import Technology
from dse.errors import InputError, PointFailure
from dse.measure.area import synthesize_unit
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.evaluate import evaluate
from dse.measure.netlist_check import check_netlists
from dse.measure.request import Options
from dse.render.simulation_only import guard_simulation_code
from dse.reproducing.targets import Targets
from dse.workers.workspace import Workspace
from tests.support import write_toy_kernel

LIBRARY = Path(__file__).parent / "data" / "cells.lib"
PLUS = '{ name = "plus", encoding = "0000000 rs2 rs1 000 rd 1111011" }'
USE = "sub t0, t0, t1\nplus t0, t0, t1"  # leaves the toy kernel's answer as it was
PORTS = "input [31:0] rs1, input [31:0] rs2, output [31:0] result"
CLOCKED = f"input clk, input rst, input valid, output ready, {PORTS}"
SUM = "assign result = rs1 + rs2;"


def top(body, ports=PORTS):
    return f"module unit_adder({ports});\n{body}\nendmodule\n"


def write_unit(folder, files, manifest=""):
    """The first file is the source, unless the manifest lists others."""
    unit = folder / "adder"
    manifest = manifest or f'verilog = "{next(iter(files))}"'
    for name, text in {**files, "unit.toml": f"{manifest}\nxlen = 32\ninstructions = [{PLUS}]\n"}.items():
        (unit / name).parent.mkdir(parents=True, exist_ok=True)
        (unit / name).write_text(text)
    return unit


def area(unit):
    platform = open_catalog([unit]).platform
    return synthesize_unit(platform.units["adder"], Hardware.of(platform, {"units": "adder"})).area


def measure(unit, use=USE, **options):
    toy = write_toy_kernel(unit.parent / "toy", unit=use)
    workspace = Workspace(unit.parent / "results", Options(**options))
    workspace.catalog.include(unit)
    point = Targets(workspace.catalog, {}).resolve(f"{toy} extra=unit ops=encrypt", "test")
    return evaluate(workspace.request(point))


# ---- The languages

SYSTEM_VERILOG = {
    "rtl/types.sv": "package types; typedef struct packed { logic [15:0] high, low; } halves_t; endpackage\n",
    "rtl/old.v": "module pass(input [31:0] byte, output [31:0] bit); assign bit = byte; endmodule\n",
    "headers/flop.svh": "`define FLOP(q, d) always_ff @(posedge clk) q <= #1 d;\n",
    "tables/same.hex": "".join(f"{value:x}\n" for value in range(16)),
    "top.sv": """`timescale 1ns/1ps
`include "flop.svh"
module unit_adder import types::*; (
    input logic clk, rst, valid, input halves_t rs1, input logic [31:0] rs2,
    output logic ready, output logic [31:0] result
);
    localparam string TABLE = "tables/same.hex";
    logic [3:0] same [16];
    initial $readmemh(TABLE, same);
    logic [31:0] sum;
    (* keep_hierarchy *) pass kept ({rs1.high, rs1.low[15:4], same[rs1.low[3:0]]} + rs2, sum);
    `FLOP(result, sum)
    always_ff @(posedge clk) begin
        ready <= !rst && valid && !ready;
        $write("%h", sum);
        if (valid) assert (!rst) else $fatal(1, "busy; in reset");
    end
    sequence answered; valid ##[0:1] ready; endsequence : answered
    in_time: assert property (@(posedge clk) disable iff (rst) valid |-> answered)
        else begin $error("late"); end
endmodule
""",
}
SYSTEM_VERILOG_MANIFEST = 'verilog = ["rtl/types.sv", "rtl/old.v", "top.sv"]\ninclude_dirs = ["headers"]'


def test_systemverilog_with_packages_includes_tables_and_assertions_runs(tmp_path):
    record = measure(write_unit(tmp_path, SYSTEM_VERILOG, SYSTEM_VERILOG_MANIFEST))
    assert (record.status, record.reason) == ("ok", None)
    assert record.ise_area_ge > 33 * 4  # its flip-flops


@pytest.mark.long
def test_such_a_unit_is_exported_whole(dse, tmp_path):
    unit = write_unit(tmp_path, SYSTEM_VERILOG, SYSTEM_VERILOG_MANIFEST)
    toy = write_toy_kernel(tmp_path / "toy", unit=USE)
    record = dse("eval", toy, "--set", "extra=unit", "--include", unit, "--exact").json
    assert record["flat_area_ge"] == pytest.approx(record["area_ge"], rel=0.03)
    assert dse("synth", "--point", record["id"], "--target", "ice40").json["registers"] > 33
    dse("export", record["id"], "--out", "product")
    unit.rename(tmp_path / "gone")
    assert "in_time: assert property" in (tmp_path / "product/rtl/include/unit_adder/top.sv").read_text()
    made = subprocess.run(["make", "test"], cwd=tmp_path / "product", capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    assert "PASS" in made.stdout


def test_verilog_2005_finds_its_files_beside_the_one_that_names_them_and_sees_them_change(tmp_path):
    files = {
        "rtl/adder.v": top('wire [31:0] byte = rs1, logic = rs2;\n`include "parts/sum.vh"'),
        "rtl/parts/sum.vh": 'reg [31:0] extra [0:1];\ninitial $readmemh("extra.mem", extra);\n'
        "assign result = byte + logic + extra[rs2[0]];\n",
        "rtl/parts/extra.mem": "0 0\n",
    }
    first, unnamed, named = (
        measure(write_unit(tmp_path, files | {name: text}))
        for name, text in [("extra.mem", "5 5\n"), ("extra.mem", "6 6\n"), ("rtl/parts/extra.mem", "1 1\n")]
    )
    assert [record.status for record in (first, unnamed, named)] == ["ok", "ok", "wrong"]
    assert (
        first.fingerprints["unit adder"]
        == unnamed.fingerprints["unit adder"]
        != named.fingerprints["unit adder"]
    )


XOR = "module gate(input [31:0] a, b, output [31:0] y); assign y = a ^ b; endmodule\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.v", f"(* keep_hierarchy *) {XOR}" + top("gate g(rs1, rs2, result);")),
        ("a.v", XOR + top("(* keep_hierarchy *) gate g(rs1, rs2, result);")),
        (
            "a.v",
            top('assign result = rs1 ^ rs2; always @* if (rs1 * rs2 == 7) begin $display("7"); $finish; end'),
        ),
        (
            "a.v",
            '`define SAY $display("%d", rs1 * rs2)\n' + top("assign result = rs1 ^ rs2; always @* `SAY;"),
        ),
        ("a.v", top("logic [31:0] x; always_comb x = rs1 ^ rs2; assign result = x;")),
        ("a.v", top('(* src = "/home/me/adder.py:7" *) wire [31:0] x = rs1 ^ rs2; assign result = x;')),
        ("a.v.j2", top("assign result = rs1[{{ xlen - 1 }}:0] ^ rs2[$bits(rs2) - 1:0];")),
    ],
    ids=["kept module", "kept instance", "tasks", "task in a macro", "misnamed", "generated", "template"],
)
def test_what_is_not_hardware_has_no_area(tmp_path, name, text):
    assert area(write_unit(tmp_path, {name: text})) == 32 * 3


@pytest.mark.parametrize(
    ("code", "hardware"),
    [
        ("if (a) assert (b); else x = 1;", "if (a) ; else x = 1;"),
        ("if (a) assert (b) else begin $error(); end x = 1;", "if (a) ; x = 1;"),
        ("assume (b) n++; else if (c) f(); else g(); x = 1;", ";  x = 1;"),
        ("case (s) A: assert (b); B: x = 1; endcase", "case (s) A: ; B: x = 1; endcase"),
        ("one: cover property (a ##1 (b)); wire c;", "; wire c;"),
        ("property p; a |-> b; endproperty : p wire c;", "wire c;"),
        ('x = "$display(assert"; // assert (', 'x = "$display(assert";'),
        ("a; // synopsys translate_off\nb; $stop;\n/* synopsys translate_on */ c;", "a; c;"),
        ("`ifndef SYNTHESIS\n$stop;\n`else\nx = 1; $stop;\n`endif", "x = 1; ;"),
    ],
)
def test_guards_hide_simulation_code_from_synthesis_alone(tmp_path, code, hardware):
    def preprocessed(text, *flags):
        (tmp_path / "a.sv").write_text(text + "\n")
        return "".join(
            subprocess.check_output(["verilator", "-E", "-P", *flags, tmp_path / "a.sv"], text=True).split()
        )

    guarded = guard_simulation_code(code, system_verilog=True)
    assert guarded.count("\n") == code.count("\n")
    assert preprocessed(guarded, "-DSYNTHESIS") == "".join(hardware.split())
    assert preprocessed(guarded) == preprocessed(code)


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        ("a.v", '`include "OUTSIDE"', r"a.v:2: .*shared.vh is outside the unit"),
        ("a.v", '`include "../shared.vh"', r"a.v:2: ../shared.vh is outside the unit"),
        ("a.sv", 'localparam F = "OUTSIDE";', r"a.sv:2: .*shared.vh is outside the unit"),
        ("a.v", '`define Q(x) `"x`"\n`include `Q(OUTSIDE)', r"a.v: this reads .*shared.vh; move it"),
        ("a.sv", '`define Q(x) `"x`"\n`include `Q(OUTSIDE)', r"a.sv: this reads .*shared.vh; move it"),
        ("a.v", '`include "absent.vh"', r"(?s)absent.vh.*adder/a.v .* must be in the unit's folder"),
        ("a.sv", '`include "inner/broken.svh"', r"adder/inner/broken.svh:2: ERROR"),
    ],
)
def test_files_that_cannot_be_watched_or_read_are_named(tmp_path, name, body, message):
    (tmp_path / "shared.vh").write_text(SUM)
    text = top(body.replace("OUTSIDE", str(tmp_path / "shared.vh")))
    with pytest.raises(PointFailure, match=message):
        area(write_unit(tmp_path, {name: text, "inner/broken.svh": "\nassign = ;\n"}))


def test_an_absolute_path_into_the_folder_is_watched(tmp_path):
    source = {"a.v": top(f'`include "{tmp_path}/adder/body.vh"')}
    areas = [
        area(write_unit(tmp_path, source | {"body.vh": f"assign result = {e};"})) for e in ("rs1", "~rs1")
    ]
    assert areas == [0, 32 * 0.5]


def test_two_units_may_share_a_module_but_not_just_its_name(tmp_path):
    first = write_unit(tmp_path, {"a.v": XOR + top("gate g(rs1, rs2, result);")})
    second = shutil.copytree(first, tmp_path / "other")
    manifest = (first / "unit.toml").read_text()
    (second / "unit.toml").write_text(manifest.replace("plus", "more").replace("rs1 000", "rs1 001"))

    def design(gate):
        (second / "a.v").write_text(gate + top("gate g(rs1, rs2, result);").replace("adder", "other"))
        return Design(Hardware.of(open_catalog([first, second]).platform, {"units": "adder+other"}))

    assert len(design("// The same.\n" + XOR).wired_units) == 2
    with pytest.raises(PointFailure, match="unit_adder and unit_other each have their own gate"):
        _ = design(XOR.replace("^", "&")).wired_units


def test_one_units_macros_do_not_reach_the_next(tmp_path):
    unit = write_unit(tmp_path, {"a.v": "`define WIDTH(n) 2 * n\n" + top(SUM)})
    files = Design(Hardware.of(open_catalog([unit]).platform, {"units": "adder"})).unit_files
    (tmp_path / "both.v").write_text(files["unit_adder.v"] + "`ifdef WIDTH leaked `endif\n")
    assert "leaked" not in subprocess.check_output(["verilator", "-E", tmp_path / "both.v"], text=True)


def test_include_dirs_must_be_subfolders(tmp_path):
    with pytest.raises(InputError, match=r"unit.toml:2: unknown subfolder '../lib'"):
        open_catalog([write_unit(tmp_path, {"a.v": top(SUM)}, 'verilog = "a.v"\ninclude_dirs = ["../lib"]')])


# ---- Silicon


def two_cycles(declaration, update, clock="clk"):
    """The sum's register needs no reset, since it is written before it is read."""
    lines = [
        "reg [31:0] sum;",
        declaration,
        f"always @(posedge {clock}) begin sum <= rs1 + rs2; done <= {update}; end",
        "wire finished = done; assign ready = finished; assign result = sum;",
    ]
    return {"a.v": top("\n".join(lines), CLOCKED)}


TOGGLING = "valid ? !done : done"


def test_only_the_registers_that_matter_need_a_reset(tmp_path):
    assert measure(write_unit(tmp_path, two_cycles("reg done;", f"rst ? 0 : {TOGGLING}"))).status == "ok"


@pytest.mark.parametrize(
    ("declaration", "library"),
    [
        ("reg done = 0;", None),
        pytest.param("reg done;", None, marks=pytest.mark.long),
        pytest.param("reg done;", LIBRARY, marks=pytest.mark.long),
    ],
)
def test_a_register_that_needs_a_reset_is_named(tmp_path, declaration, library):
    unit = write_unit(tmp_path, two_cycles(declaration, TOGGLING))
    record = measure(unit, technology=Technology.read(library))
    assert record.status == "failed"
    assert record.reason.startswith(f"{unit}/a.v:3: the register done needs a reset")


@pytest.mark.long
def test_a_start_that_is_neither_zeros_nor_ones_is_tried_even_late_in_a_job(tmp_path):
    body = "reg [2:0] mode;\nalways @(posedge clk) if (valid) mode <= {&rs1[1:0], rs1[1:0]};\n"
    body += "assign ready = 1; assign result = rs1 + rs2 + (mode == 5);"
    wait = "li t2, 10000\n1: addi t2, t2, -1\nbnez t2, 1b\n"
    record = measure(write_unit(tmp_path, {"a.v": top(body, CLOCKED)}), wait + USE)
    assert "a.v:2: the register mode needs a reset" in record.reason


GATE = "reg done, open; always @(negedge clk) open <= valid || rst; wire gated = clk & open;"


@pytest.mark.long
@pytest.mark.parametrize(
    ("declaration", "update", "reason"),
    [
        (GATE, f"rst ? 0 : {TOGGLING}", None),
        (GATE.replace(" || rst", ""), f"rst ? 0 : {TOGGLING}", "the register done needs a reset"),
        (
            "reg done; wire gated = clk & (valid || rst);",
            f"rst ? 0 : {TOGGLING}",
            "a gated clock that glitches",
        ),
    ],
)
def test_gated_clocks_are_checked_too(tmp_path, declaration, update, reason):
    record = measure(write_unit(tmp_path, two_cycles(declaration, update, "gated")))
    assert reason in record.reason if reason else record.status == "ok"


@pytest.mark.parametrize("max_cycles", [5000, pytest.param(10**9, marks=pytest.mark.long)])
def test_a_ready_that_never_rises_names_the_unit(tmp_path, max_cycles):
    unit = write_unit(tmp_path, {"a.v": top(f"assign ready = 0; {SUM}", CLOCKED)})
    assert "in plus, the unit adder never raises ready" in measure(unit, max_cycles=max_cycles).reason


def test_a_memory_port_keeps_the_instructions_in_order(tmp_path):
    def is_stateful(ports):
        return open_catalog([write_unit(tmp_path, {"a.v": top(SUM, ports)})]).platform.units["adder"].stateful

    assert is_stateful(f"output mem_valid, {PORTS}")
    assert not is_stateful(f"/* no mem_valid */ {PORTS}")


@pytest.mark.long
@pytest.mark.parametrize(
    "line",
    [
        "sm3 ise=accel",
        "sm4 ise=accel ops=setkey,encrypt,decrypt",
        "aes128 ise=aes-v1 aes-v1.sboxes=1",
        "aes128 ise=aes-v2 aes-v2.sboxes=1",
        "aes128 ise=aes-v5 aes-v5.sboxes=1",
        "ghash ise=bitmanip+clmul clmul.latency=3",
        "gf-inverse ise=gf-flex",
    ],
)
def test_the_built_in_units_with_state_start_from_anything(tmp_path, line):
    workspace = Workspace(tmp_path)
    bench = Bench(workspace.request(Targets(workspace.catalog, {}).resolve(line, "test")))
    assert any(unit.is_clocked for unit in bench.design.wired_units)
    check_netlists(bench, bench.timed_run())
