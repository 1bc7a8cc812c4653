"""The cycles of a job whose code and data are in the core's caches already."""

from dse.measure.bench import Bench
from dse.measure.simulator import Simulator


def warm_cycles(bench: Bench) -> int | None:
    """Runs the job twice without emptying the caches, and counts the second time. A program runs once."""
    if bench.design.hardware.core.caches is None or bench.kernel.interface.is_whole_program:
        return None
    script, request = bench.timed_script((0, 0)), bench.request
    simulator = Simulator(bench.design, request.options.exact, warm=True)
    script.receive(simulator.run_script(bench.program.path, script.text, request.max_cycles))
    script.check()
    timed = [call.reply.cycles for call in script.calls if call.timed]
    return sum(timed[len(timed) // 2 :])
