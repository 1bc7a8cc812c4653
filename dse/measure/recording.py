"""A job's pins in every cycle, as the RTL recorded them for a replay on gates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dse.measure.bench import Bench
from dse.measure.gates import FRAME
from dse.measure.simulator import Simulator
from dse.tools import waves
from dse.tools.activity import Window
from dse.tools.cache import work_folder


@dataclass(frozen=True)
class Recording:
    bench: Bench
    path: Path
    windows: list[Window]  # the cycles of the timed calls

    @property
    def cycles(self) -> int:
        """All of them, from power-on."""
        return self.path.stat().st_size // FRAME.bytes

    def accesses(self) -> dict[str, int]:
        """How many words the memories give or take during the timed calls."""
        layout = np.dtype([(name, f"<u{size}") for name, size in FRAME.sizes.items()])
        frames = np.memmap(self.path, layout, mode="r")
        fetches = moves = writes = 0
        for start, length in self.windows:
            pins = frames[start : start + length]
            fetches += int(np.count_nonzero(pins["imem_valid"] & pins["imem_ready"]))
            moves += int(np.count_nonzero(pins["dmem_valid"] & pins["dmem_ready"]))
            writes += int(np.count_nonzero(pins["dmem_writes"] & pins["dmem_ready"]))
        return {"fetch": fetches, "read": moves - writes, "write": writes}

    def snapshots(self, period: int) -> list[dict[str, int]]:
        """Runs the job again, for the value of each of the RTL's signals in every so many cycles."""
        bench, file = self.bench, self.path.with_name("snapshots.vcd")
        simulator = Simulator(bench.design, vcd=file, snapshots=period)
        simulator.run_script(bench.program.path, bench.timed_script().text, bench.request.max_cycles)
        return list(waves.snapshots(file))


@contextmanager
def recorded(bench: Bench) -> Iterator[Recording]:
    script = bench.timed_script()
    with work_folder() as folder:
        simulator = Simulator(bench.design, bench.request.options.exact, pins=folder / "pins")
        script.receive(simulator.run_script(bench.program.path, script.text, bench.request.max_cycles))
        script.check()
        windows = [
            window
            for call in script.calls
            if call.timed
            for window in call.reply.windows or [(call.reply.start, call.reply.cycles)]
        ]
        yield Recording(bench, folder / "pins", windows)
