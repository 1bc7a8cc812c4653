"""What the tests of `dse pick` share."""

import subprocess

from dse.measure.request import Options
from dse.picking.steps import pick
from dse.picking.workload import read_workload, requested_figures
from dse.tools.runner import write_files
from dse.workers.workspace import Workspace

ONE_VARIANT = 'knobs = { opt = "O2", lto = false, unroll = false, ise = "base" }'
UNIT = """
verilog = "deep.v"
xlen = [32]
instructions = [{ name = "deep", encoding = "0000000 rs2 rs1 000 rd 1111011", does = "rs1, if rs2 is 0" }]
"""
# A ripple through 32 dependent additions, which changes nothing while rs2 is 0.
DEEP = """module unit_deep (
    input [31:0] rs1,
    input [31:0] rs2,
    output reg [31:0] result
);
    integer i;
    reg [3:0] sum;
    always @* begin
        sum = 0;
        for (i = 0; i < 28; i = i + 1) sum = {sum[0], sum[3:1]} + rs2[i +: 4];
        result = rs1 ^ sum;
    end
endmodule
"""


def write_deep_unit(folder):
    write_files(folder, {"unit.toml": UNIT, "deep.v": DEEP})


def picked_in(folder, text, budget=None):
    """Returns the pick for a workload, and how many points it measured."""
    (folder / "work.toml").write_text(text)
    options = Options(requested=requested_figures(folder / "work.toml"))
    with Workspace(folder / "results", options, workers=1, quiet=True) as workspace:
        return pick(
            workspace, read_workload(folder / "work.toml", workspace.catalog), budget
        ), workspace.measured


def write_hash(folder, body, before=""):
    """A submission whose digest is the variable `sum` at the end of `body`."""
    text = f"""{before}
        int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {{
            unsigned sum = 1;
            {body}
            for (int index = 0; index < 4; index++) out[index] = sum >> 8 * index;
            return 0;
        }}"""
    write_files(folder, {"api.h": "#define CRYPTO_BYTES 4\n", "hash.c": text})


def make(folder, *arguments, fails=False):
    done = subprocess.run(["make", "-s", *arguments], cwd=folder, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr
