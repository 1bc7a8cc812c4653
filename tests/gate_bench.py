"""An independent count of toggles, from the waves of Icarus running netlists on their cells' models."""

import json
import re
import struct
import subprocess
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from dse.measure.gates import FRAME
from dse.tools.synthesis import TRANSISTORS

CELL_MODELS = Path(find_spec("pyosys").origin).parent / "share" / "simcells.v"
TRACE_PORTS = ("valid", "pc", "rd", "value", "stall", "cause", "address")
INPUTS = ("rst", "imem_ready", "imem_rdata", "dmem_ready", "dmem_rdata")
FLIP_FLOP = "module DFFPOSX1 (input CLK, D, output reg Q); always @(posedge CLK) Q <= D; endmodule"
PERIOD = 2


def as_verilog(name, netlist):
    def signal(bits):
        return (
            "{"
            + ", ".join(f"n{b}" if isinstance(b, int) else f"1'b{int(b == '1')}" for b in bits[::-1])
            + "}"
        )

    inputs, outputs = netlist["inputs"], netlist["outputs"]
    ports = [f"input [{len(bits) - 1}:0] {port}" for port, bits in inputs.items()]
    ports += [f"output [{len(bits) - 1}:0] {port}" for port, bits in outputs.items()]
    ports += [f"output trace_{port}" for port in TRACE_PORTS if name == "core"]
    groups = [*inputs.values(), *(bits for _, pins in netlist["cells"] for bits in pins.values())]
    lines = [f"module {name}({', '.join(ports)});"]
    lines += [f"wire n{net};" for net in {net for bits in groups for net in bits if isinstance(net, int)}]
    lines += [f"assign {signal(bits)} = {port};" for port, bits in inputs.items()]
    lines += [f"assign {port} = {signal(bits)};" for port, bits in outputs.items()]
    for index, (kind, pins) in enumerate(netlist["cells"]):
        connections = ", ".join(f".{pin}({signal(bits)})" for pin, bits in pins.items())
        lines.append(f"\\{kind} {kind if kind.startswith('unit_') else f'cell{index}'} ({connections});")
        lines += [f"initial cell{index}.Q = 0;"] * ("Q" in pins)
    return "\n".join([*lines, "endmodule", ""])


def weighted_toggles(folder, parts, system, stimuli, counted):
    """`parts` has each module's netlist file, and `stimuli` each cycle's inputs."""
    netlists = {name: json.loads(path.read_text()) for name, path in parts.items()}
    scopes = {name: f"units.{name}" for name in parts} | {"core": "processor", "ise_port": "units"}
    pins = ", ".join(f".{name}({name})" for name in ["clk", *stimuli[0]])
    bench = _bench(f"core_with_units dut({pins});", [f"dut.{scope}" for scope in scopes.values()], stimuli)
    texts = [CELL_MODELS.read_text(), *(as_verilog(*item) for item in netlists.items()), system, bench]
    changes = _simulated(folder, texts, counted)
    return {
        name: sum(
            TRANSISTORS[kind] / 4 * changes[f"bench.dut.{scopes[name]}.n{(pins.get('Y') or pins['Q'])[0]}"]
            for kind, pins in netlist["cells"]
            if kind not in netlists
        )
        for name, netlist in netlists.items()
    }


def changes_in(waves, counted):
    """For each wire, how often it changed in those cycles."""
    scope, codes, values, changes, cycle = [], {}, {}, Counter(), 0
    for line in waves.splitlines():
        words = line.split() or [""]
        if words[0] == "$scope":
            scope.append(words[2])
        elif words[0] == "$upscope":
            scope.pop()
        elif words[0] == "$var":
            codes[".".join([*scope, words[4]])] = words[3]
        elif line.startswith("#"):
            cycle = int(line[1:]) // PERIOD
        elif line.startswith(("0", "1", "x", "z")):
            changes[line[1:]] += cycle in counted and values[line[1:]] != line[0]
            values[line[1:]] = line[0]
    return {name: changes[code] for name, code in codes.items()}


def transitions_in_cells(folder, netlist, models, stimuli, counted):
    """How often each net of a flat netlist changes, on the Verilog `models` of osu018."""
    pins = ", ".join(f".{name}({name})" for name in ["clk", *stimuli[0]])
    bench = _bench(f"system dut({pins});", ["dut"], stimuli)
    # A simulation of the RTL starts from zeros, and a library's flip-flop from an unknown value.
    cells = re.sub(r"module DFFPOSX1 .*?endmodule", FLIP_FLOP, models.read_text(), flags=re.DOTALL)
    texts = [cells, "`timescale 10ps/10ps", as_verilog("system", netlist), bench]
    changes = _simulated(folder, texts, counted)
    return {
        int(name.rpartition(".n")[2]): count for name, count in changes.items() if re.search(r"\.n\d+$", name)
    }


def stimuli_of(recording):
    """Each cycle's inputs."""
    layout = "<" + "".join({1: "B", 4: "I", 8: "Q"}[size] for size in FRAME.sizes.values())
    frames = struct.iter_unpack(layout, recording.read_bytes())
    return [{n: v for n, v in zip(FRAME.sizes, frame, strict=True) if n in INPUTS} for frame in frames]


def _bench(instance, scopes, stimuli):
    steps = [
        f"clk = 1; {' '.join(f'{name} <= {value};' for name, value in inputs.items())} #1 clk = 0; #1;"
        for inputs in stimuli
    ]
    lines = [
        "module bench;",
        "reg clk = 0;",
        *(f"reg [31:0] {name};" for name in stimuli[0]),
        instance,
        'initial begin $dumpfile("waves.vcd");',
        *(f"$dumpvars(1, {scope});" for scope in scopes),
        steps[0].replace("clk = 1;", ""),
        *steps[1:],
        "end endmodule",
    ]
    return "\n".join(lines)


def _simulated(folder, texts, counted):
    (folder / "bench.v").write_text("\n".join(texts))
    for command in (["iverilog", "-s", "bench", "-o", "bench", "bench.v"], ["vvp", "bench"]):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return changes_in((folder / "waves.vcd").read_text(), counted)
