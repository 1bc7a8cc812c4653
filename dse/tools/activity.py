"""Replays recorded pins on a circuit: checks its outputs, and counts its nets' transitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dse.errors import MachineFault, PointFailure
from dse.tools.cache import cached
from dse.tools.circuit import CLOCK, Circuit
from dse.tools.programs import HOST_COMPILER
from dse.tools.runner import run, write_files

CXX_FLAGS = ("-std=c++17", "-O3")
SLOWEST_GATES_PER_SECOND = 20_000_000
LANES = 64  # the starts that one replay can follow
MOST_PASSES = 8  # over a recording in stretches, before a replay from its start is the safer way

Start = int  # bit i is the first value of the circuit's flip-flop i
Window = tuple[int, int]  # the first cycle that counts, and how many do


@dataclass(frozen=True)
class Frame:
    """The layout of one cycle in a recording."""

    sizes: Mapping[str, int]  # each field's bytes, in order; little-endian
    conditions: Mapping[str, str]  # each output, and the field that says when its value means something

    @property
    def bytes(self) -> int:
        return sum(self.sizes.values())

    def bit(self, name: str, index: int = 0) -> int:
        return 8 * sum(list(self.sizes.values())[: list(self.sizes).index(name)]) + index


@dataclass(frozen=True)
class Difference:
    """Where a circuit first departs from a recording."""

    output: str
    cycle: int
    start: Start  # the first of those that were tried to show it

    @property
    def failure(self) -> PointFailure:
        return PointFailure(
            f"the netlist and the RTL differ in {self.output} in cycle {self.cycle}; look for undefined "
            "values, for a gated clock that glitches, and for Verilog that simulates in one way and "
            "synthesizes in another"
        )


@dataclass(frozen=True)
class Activity:
    """What each net of a circuit did in the cycles that count."""

    cycles: int
    transitions: Sequence[int]  # from one cycle's settled value to the next; for a clock, its edges
    highs: Sequence[float]  # the cycles for which it was high


class _Counts(msgspec.Struct):
    cycles: int
    transitions: list[int]
    highs: list[int]
    half_cycle_transitions: list[int] = []  # only where some clock is gated or inverted
    differing_lanes: int = 0  # it and the next are only for a replay in stretches
    ends: list[int] = []  # for each flip-flop, its last value in each lane


def replay(circuit: Circuit, recording: Path, frame: Frame, windows: Sequence[Window]) -> dict[str, float]:
    """For each part, its cells' output transitions times their sizes."""
    counts = _from_the_start(circuit, recording, frame, windows)
    return {
        part: sum(counts.transitions[net] * size for net, size in loads)
        for part, loads in circuit.loads.items()
    }


def activity(circuit: Circuit, recording: Path, frame: Frame, windows: Sequence[Window]) -> Activity:
    return _with_clock_edges(circuit, _from_the_start(circuit, recording, frame, windows))


def stretch_of(cycles: int) -> int:
    """The cycles between the starts of the lanes that share a recording of this length."""
    return -(-cycles // LANES)


def activity_in_stretches(
    circuit: Circuit,
    recording: Path,
    frame: Frame,
    windows: Sequence[Window],
    guesses: Sequence[Start],
    unknown: int = 0,
) -> Activity | None:
    """The same counts as `activity`, from LANES stretches of the recording that run side by side.

    `guesses` are the flip-flops' values at the start of each stretch but the first. They are right if every
    stretch ends as the next one starts. Otherwise those ends are the next guesses. The flip-flops in the
    mask `unknown` are settled first, since a wrong start of theirs spoils the ends of all the others.

    This returns None if the guesses do not settle soon, or if the circuit departs from the recording.
    """
    if circuit.has_derived_clocks:
        return None
    stretch = stretch_of(recording.stat().st_size // frame.bytes)
    starts = [initial_start(circuit), *guesses]
    for _ in range(MOST_PASSES):
        counts = _run(circuit, recording, frame, starts, windows, stretch)
        assert isinstance(counts, _Counts)
        ends = [_column(counts.ends, lane) for lane in range(len(guesses))]
        if ends == starts[1:]:
            is_whole = counts.cycles == sum(length for _, length in windows)
            return _with_clock_edges(circuit, counts) if is_whole and not counts.differing_lanes else None
        mended = [start & ~unknown | end & unknown for start, end in zip(starts[1:], ends, strict=True)]
        starts[1:] = ends if mended == starts[1:] else mended
    return None


def first_difference(
    circuit: Circuit, recording: Path, frame: Frame, starts: Sequence[Start]
) -> Difference | None:
    """Replays the recording from up to LANES starts at once."""
    outcome = _run(circuit, recording, frame, starts, [])
    return outcome if isinstance(outcome, Difference) else None


def initial_start(circuit: Circuit) -> Start:
    """As a simulation of the RTL starts: from the initial values, and from zero where there is none."""
    return sum(flop.initial << index for index, flop in enumerate(circuit.flip_flops))


def _from_the_start(circuit: Circuit, recording: Path, frame: Frame, windows: Sequence[Window]) -> _Counts:
    counts = _run(circuit, recording, frame, [initial_start(circuit)], windows)
    if isinstance(counts, Difference):
        raise counts.failure
    if counts.cycles != sum(length for _, length in windows):
        raise MachineFault(f"{recording} was cut short; free some space, then run again")
    return counts


def _with_clock_edges(circuit: Circuit, counts: _Counts) -> Activity:
    """Nets are read once a cycle, while the clock is low. So a clock would seem to stand still."""
    transitions, highs = counts.transitions, list[float](counts.highs)
    transitions[CLOCK], highs[CLOCK] = 2 * counts.cycles, counts.cycles / 2
    for net in circuit.clock_nets if counts.half_cycle_transitions else ():
        transitions[net] = counts.half_cycle_transitions[net]
    return Activity(counts.cycles, transitions, highs)


def _column(rows: Sequence[int], position: int) -> int:
    """One bit of each row, as a number. It turns starts into a flip-flop's lanes, and back."""
    return sum((row >> position & 1) << index for index, row in enumerate(rows))


def _run(
    circuit: Circuit,
    recording: Path,
    frame: Frame,
    starts: Sequence[Start],
    windows: Sequence[Window],
    stretch: int = 0,
) -> _Counts | Difference:
    checked = [(name, index) for name, nets in circuit.outputs.items() for index in range(len(nets))]
    lists: list[Sequence[tuple[int, ...]]] = [
        [(frame.bit(name, index),) for name, nets in circuit.inputs.items() for index in range(len(nets))],
        [(flop.next, flop.clock, _column(starts, index)) for index, flop in enumerate(circuit.flip_flops)],
        circuit.gates,
        [
            (circuit.outputs[name][index], frame.bit(name, index), frame.bit(frame.conditions[name]))
            for name, index in checked
        ],
        windows,
    ]
    numbers = [len(starts), frame.bytes, stretch]
    for rows in lists:
        numbers += [len(rows), *(number for row in rows for number in row)]
    patience = recording.stat().st_size / frame.bytes * len(circuit.gates) / SLOWEST_GATES_PER_SECOND
    plan = " ".join(map(str, numbers))
    reply = msgspec.json.decode(run([_program(), recording], stdin=plan, extra_seconds=min(patience, 1e6)))
    if "failed_check" not in reply:
        return _Counts(**reply)
    name, index = checked[reply["failed_check"]]
    start = next(start for lane, start in enumerate(starts) if reply["lanes"] >> lane & 1)
    return Difference(f"{name}[{index}]", reply["cycle"], start)


def _program() -> Path:
    source = {"activity.cpp": Path(__file__).with_suffix(".cpp").read_text()}

    def build(folder: Path) -> list[str]:
        write_files(folder, source)
        run([HOST_COMPILER.program, *CXX_FLAGS, *source, "-o", "activity"], folder)
        return ["activity"]

    return cached("host", [source, CXX_FLAGS, HOST_COMPILER.version()], build) / "activity"
