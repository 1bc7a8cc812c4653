"""An independent count of toggles, from the waves of Icarus running netlists on Yosys's cell models."""

import json
import subprocess
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from dse.tools.synthesis import TRANSISTORS

CELL_MODELS = Path(find_spec("pyosys").origin).parent / "share" / "simcells.v"
TRACE_PORTS = ("valid", "pc", "rd", "value", "stall", "cause", "address")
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
    steps = [
        f"clk = 1; {' '.join(f'{name} <= {value};' for name, value in inputs.items())} #1 clk = 0; #1;"
        for inputs in stimuli
    ]
    bench = [
        "module bench;",
        "reg clk = 0;",
        *(f"reg [31:0] {name};" for name in stimuli[0]),
        f"core_with_units dut({', '.join(f'.{name}({name})' for name in ['clk', *stimuli[0]])});",
        'initial begin $dumpfile("waves.vcd");',
        *(f"$dumpvars(1, dut.{scope});" for scope in scopes.values()),
        steps[0].replace("clk = 1;", ""),
        *steps[1:],
        "end endmodule",
    ]
    texts = [*(as_verilog(*item) for item in netlists.items()), system, "\n".join(bench)]
    (folder / "bench.v").write_text("\n".join(texts))
    for command in (["iverilog", "-s", "bench", "-o", "bench", "bench.v", CELL_MODELS], ["vvp", "bench"]):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    changes = changes_in((folder / "waves.vcd").read_text(), counted)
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
