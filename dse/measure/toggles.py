"""Counts how often the gates switch, by replaying the RTL run's pins on the netlists."""

from dse.measure.area import synthesize_parts
from dse.measure.bench import Bench
from dse.measure.gates import FRAME, system_circuit
from dse.measure.simulator import Simulator
from dse.tools.activity import replay
from dse.tools.cache import work_folder


def measure_toggles(bench: Bench) -> dict[str, int]:
    """Of the job's timed calls: for the core, the port and each unit, by the name of its module."""
    options, script = bench.request.options, bench.timed_script()
    circuit = system_circuit(bench.design, options.technology)
    with work_folder() as folder:
        simulator = Simulator(bench.design, options.exact, pins=folder / "pins")
        script.receive(simulator.run_script(bench.program.path, script.text, bench.request.max_cycles))
        script.check()
        windows = [
            window
            for call in script.calls
            if call.timed
            for window in call.reply.windows or [(call.reply.start, call.reply.cycles)]
        ]
        toggles = replay(circuit, folder / "pins", FRAME, windows)
    return {module: round(toggles[module]) for module in synthesize_parts(bench.design, options.technology)}
