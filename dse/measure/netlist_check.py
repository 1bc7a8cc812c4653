"""Checks that the netlists of a user's unit do what its RTL did, from whatever state they start in.

Verilator reads an undefined bit as 0, while Yosys drops all logic that depends on it: such a unit gives right
answers and has too little area. And Verilator starts each register from 0 or its initial value, while silicon
starts it from anything.
"""

import os
from contextlib import suppress
from dataclasses import replace

from dse.catalog.cores import TRAITS
from dse.design.hardware import core_knobs
from dse.errors import CycleLimit
from dse.measure.bench import Bench
from dse.measure.design import naming_sources
from dse.measure.gates import FRAME, system_circuit
from dse.measure.replies import ProfileReply
from dse.measure.script import Script
from dse.measure.simulator import Simulator
from dse.tools.cache import work_folder
from dse.tools.elf import Elf
from dse.tools.power_up import check_every_start

CHECKED_CYCLES = 20_000  # gates simulate a hundred times slower than the RTL


def check_netlists(bench: Bench, timed: Script) -> None:
    """Replays the job from power-on, until CHECKED_CYCLES after each of the user's instructions has run."""
    if bench.design.hardware.core.wrapping:  # a cache has no gates to replay, and the core is not in question
        bench = _on_the_default_core(bench)
        timed = bench.timed_run()
    design, last = bench.design, timed.calls[-1].reply
    cycles = CHECKED_CYCLES
    if last.start + last.cycles + last.untimed_cycles > CHECKED_CYCLES:
        cycles += _latest_first_use(bench)
    script = timed.text_of_first(sum(call.reply.start < cycles for call in timed.calls))
    circuit = system_circuit(design, bench.request.options.technology)
    with work_folder() as folder:
        recording = folder / "pins"
        with suppress(CycleLimit):
            Simulator(design, pins=recording).run_script(bench.program.path, script, cycles)
        os.truncate(recording, min(recording.stat().st_size, cycles * FRAME.bytes))
        with naming_sources(design.hardware):
            check_every_start(circuit, recording, FRAME, design.files_by_unit.keys())


def _on_the_default_core(bench: Bench) -> Bench:
    request, values = bench.request, bench.design.hardware.core_values
    others = {name: value for name, value in request.point.changes.items() if not core_knobs({name: value})}
    traits = {f"core.{name}": values[name] for name in TRAITS if name in values}
    return Bench(replace(request, point=replace(request.point, changes=others | traits)))


def _latest_first_use(bench: Bench) -> int:
    """The cycle by which the timed calls have run each instruction of a user's unit that they ever run."""
    hardware = bench.design.hardware
    words = dict(pair for span in Elf(bench.program.path).spans() for pair in span.words())
    rows = hardware.platform.decode(words.values(), hardware.xlen)
    first_uses: dict[str, int] = {}
    for reply in bench.run(bench.timed_script(), "profile"):
        if not isinstance(reply, ProfileReply):
            continue
        row = rows.get(words.get(reply.address, 0))
        if row and not row.built_in:
            first_uses[row.name] = min(reply.first, first_uses.get(row.name, reply.first))
    return max(first_uses.values(), default=0)
