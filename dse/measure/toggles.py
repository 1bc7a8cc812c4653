"""Switching activity: the RTL run's pins, replayed on the very netlists whose area is reported."""

import json
from functools import lru_cache
from pathlib import Path

from dse.measure.area import synthesize_parts
from dse.measure.bench import Bench
from dse.measure.simulator import Simulator
from dse.render.port import PORT_MODULE
from dse.render.rtl import CORE_MODULE
from dse.tools.activity import Frame, replay
from dse.tools.cache import work_folder
from dse.tools.circuit import Circuit, CircuitBuilder
from dse.tools.synthesis import Liberty

INPUTS = ("rst", "imem_ready", "imem_rdata", "dmem_ready", "dmem_rdata")
REQUEST = ("dmem_valid", "dmem_addr", "dmem_wstrb", "dmem_wdata")
# As the harness's pins.h writes it.
FRAME = Frame(
    sizes={
        **dict.fromkeys(("dmem_rdata", "dmem_wdata"), 8),
        **dict.fromkeys(("imem_rdata", "imem_addr", "dmem_addr"), 4),
        **dict.fromkeys(("dmem_wstrb", "rst", "live", "trap", "imem_valid", "imem_ready"), 1),
        **dict.fromkeys(("dmem_valid", "dmem_writes", "dmem_ready"), 1),
    },
    conditions={
        **dict.fromkeys(("trap", "imem_valid", "dmem_valid"), "live"),
        "imem_addr": "imem_valid",
        "dmem_addr": "dmem_valid",
        "dmem_wstrb": "dmem_valid",
        "dmem_wdata": "dmem_writes",
    },
)


def measure_toggles(bench: Bench) -> dict[str, int]:
    """Of the job's timed calls: for the core, the port and each unit, by the name of its module."""
    options, script = bench.request.options, bench.timed_script()
    parts = synthesize_parts(bench.design, options.liberty)
    circuit = _system(tuple((module, part.netlist) for module, part in parts.items()), options.liberty)
    with work_folder() as folder:
        simulator = Simulator(bench.design, options.exact, pins=folder / "pins")
        script.receive(simulator.run_script(bench.program.path, script.text, bench.request.max_cycles))
        script.check()
        windows = [(call.reply["start"], call.reply["cycles"]) for call in script.calls if call.timed]
        toggles = replay(circuit, folder / "pins", FRAME, windows)
    return {module: round(toggles[module]) for module in parts}


@lru_cache(maxsize=4)
def _system(netlists: tuple[tuple[str, Path], ...], liberty: Liberty | None) -> Circuit:
    """The parts, joined as core_with_units.v.j2 joins their RTL."""
    modules = {module: json.loads(path.read_text()) for module, path in netlists}
    builder = CircuitBuilder(modules, liberty)
    core = builder.add(CORE_MODULE)
    outputs = {name: core[name] for name in FRAME.conditions}
    if PORT_MODULE in modules:
        for name, nets in builder.add(PORT_MODULE).items():
            if name in REQUEST:
                outputs[name] = nets
            elif name in modules[PORT_MODULE]["outputs"]:
                builder.connect(nets, core[f"ise_{name}"])
            else:
                builder.connect(core.get(f"ise_{name}") or core[name.removeprefix("core_")], nets)
    return builder.finish(core["clk"], {name: core[name] for name in INPUTS}, outputs)
