"""Replays recorded pins on a circuit: checks its outputs, and counts its cells' transitions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dse.errors import MachineFault, PointFailure
from dse.tools.cache import cached
from dse.tools.circuit import Circuit
from dse.tools.programs import HOST_COMPILER
from dse.tools.runner import run, write_files

CXX_FLAGS = ("-std=c++17", "-O3")
SLOWEST_GATES_PER_SECOND = 20_000_000


@dataclass(frozen=True)
class Frame:
    """The layout of one cycle in a recording."""

    sizes: Mapping[str, int]  # each field's bytes, in order; little-endian
    conditions: Mapping[str, str]  # each output, and the field that says when its value means something

    def bit(self, name: str, index: int = 0) -> int:
        return 8 * sum(list(self.sizes.values())[: list(self.sizes).index(name)]) + index


def replay(
    circuit: Circuit, recording: Path, frame: Frame, windows: Sequence[tuple[int, int]]
) -> dict[str, float]:
    """For each part, its cells' output transitions times their sizes. A window is a cycle and a length."""
    checked = [(name, index) for name, nets in circuit.outputs.items() for index in range(len(nets))]
    lists: list[Sequence[tuple[int, ...]]] = [
        [(frame.bit(name, index),) for name, nets in circuit.inputs.items() for index in range(len(nets))],
        circuit.flip_flops,
        circuit.gates,
        [
            (circuit.outputs[name][index], frame.bit(name, index), frame.bit(frame.conditions[name]))
            for name, index in checked
        ],
        windows,
    ]
    frame_bytes = sum(frame.sizes.values())
    numbers = [frame_bytes]
    for rows in lists:
        numbers += [len(rows), *(number for row in rows for number in row)]
    patience = recording.stat().st_size / frame_bytes * len(circuit.gates) / SLOWEST_GATES_PER_SECOND
    plan = " ".join(map(str, numbers))
    reply = json.loads(run([_program(), recording], stdin=plan, extra_seconds=min(patience, 1e6)))
    if "failed_check" in reply:
        name, index = checked[reply["failed_check"]]
        raise PointFailure(
            f"the netlist and the RTL differ in {name}[{index}] in cycle {reply['cycle']}; look for "
            "undefined values, and for Verilog that simulates in one way and synthesizes in another"
        )
    if reply["cycles"] != sum(length for _, length in windows):
        raise MachineFault(f"{recording} was cut short; free some space, then run again")
    transitions = reply["transitions"]
    return {
        part: sum(transitions[net] * size for net, size in loads) for part, loads in circuit.loads.items()
    }


def _program() -> Path:
    source = {"activity.cpp": Path(__file__).with_suffix(".cpp").read_text()}

    def build(folder: Path) -> list[str]:
        write_files(folder, source)
        run([HOST_COMPILER.program, *CXX_FLAGS, *source, "-o", "activity"], folder)
        return ["activity"]

    return cached("host", [source, CXX_FLAGS, HOST_COMPILER.version()], build) / "activity"
