"""Replays the RTL run's pins on the netlists whose area is reported, to check them or count toggles."""

import json
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from dse.errors import CycleLimit, PointFailure
from dse.measure.area import synthesize_parts
from dse.measure.bench import Bench
from dse.measure.script import Script
from dse.measure.simulator import Simulator
from dse.render.port import PORT_MODULE, PortNeeds, joints
from dse.render.rtl import CORE_MODULE
from dse.render.signals import inputs, signals_at
from dse.tools.activity import Frame, replay
from dse.tools.cache import work_folder
from dse.tools.circuit import Circuit, CircuitBuilder
from dse.tools.synthesis import Liberty

CHECKED_CYCLES = 20_000  # gates simulate a hundred times slower than the RTL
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
    circuit = _circuit(bench)
    with work_folder() as folder:
        simulator = Simulator(bench.design, options.exact, pins=folder / "pins")
        script.receive(simulator.run_script(bench.program.path, script.text, bench.request.max_cycles))
        script.check()
        windows = [(call.reply.start, call.reply.cycles) for call in script.calls if call.timed]
        toggles = replay(circuit, folder / "pins", FRAME, windows)
    return {module: round(toggles[module]) for module in synthesize_parts(bench.design, options.technology)}


def check_netlists(bench: Bench, timed: Script) -> None:
    """Fails unless the netlists do as the RTL did at the start of this run.

    Verilator reads an undefined bit as 0, while Yosys drops all logic that depends on it. Such a unit gives
    right answers and has too little area.
    """
    try:
        circuit = _circuit(bench)
    except PointFailure:  # a gated or inverted clock, which the replay cannot follow
        return
    ends = accumulate(call.reply.cycles for call in timed.calls)
    script = timed.text_of_first(1 + sum(end < CHECKED_CYCLES for end in ends))
    with work_folder() as folder:
        with suppress(CycleLimit):
            Simulator(bench.design, pins=folder / "pins").run_script(
                bench.program.path, script, CHECKED_CYCLES
            )
        replay(circuit, folder / "pins", FRAME, [])


def _circuit(bench: Bench) -> Circuit:
    technology = bench.request.options.technology
    parts = synthesize_parts(bench.design, technology)
    netlists = tuple((module, part.netlist) for module, part in parts.items())
    return _system(netlists, bench.design.port_needs, technology.liberty)


@lru_cache(maxsize=4)
def _system(netlists: tuple[tuple[str, Path], ...], needs: PortNeeds, liberty: Liberty | None) -> Circuit:
    """The parts, joined as their RTL is."""
    modules = {module: json.loads(path.read_text()) for module, path in netlists}
    builder, joined = CircuitBuilder(modules, liberty), joints(needs)
    wires: dict[str, list[int]] = {}
    for module, connections in ((CORE_MODULE, joined.core), (PORT_MODULE, joined.port)):
        if module not in modules:
            continue
        for name, nets in builder.add(module).items():
            wire = wires.setdefault(connections[name], nets)
            if wire is nets:
                continue
            if name in modules[module]["inputs"]:
                builder.connect(wire, nets)
            else:
                builder.connect(nets, wire)
    recorded = [pin.name for pin in inputs(signals_at(needs.xlen).core) if pin.name != "clk"]
    return builder.finish(
        wires["clk"],
        {name: wires[name] for name in recorded},
        {name: wires[name] for name in FRAME.conditions},
    )
