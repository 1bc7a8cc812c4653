"""Counts how often the gates switch, by replaying the RTL run's pins on the netlists."""

from dse.measure.area import synthesize_parts
from dse.measure.bench import Bench
from dse.measure.gates import FRAME, system_circuit
from dse.measure.recording import recorded
from dse.tools.activity import replay


def measure_toggles(bench: Bench) -> dict[str, int]:
    """Of the job's timed calls: for the core, the port and each unit, by the name of its module."""
    technology = bench.request.options.technology
    circuit = system_circuit(bench.design, technology)
    with recorded(bench) as recording:
        toggles = replay(circuit, recording.path, FRAME, recording.windows)
    return {module: round(toggles[module]) for module in synthesize_parts(bench.design, technology)}
