"""The energy of a job: its pins are replayed on the netlist that gives the clock period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dse.measure.bench import Bench
from dse.measure.gates import FRAME
from dse.measure.recording import Recording, recorded
from dse.measure.timing import delay_netlist, measure_clock
from dse.tools.activity import Activity, Frame, Start, activity, activity_in_stretches, stretch_of
from dse.tools.circuit import Circuit, CircuitBuilder
from dse.tools.delay_mapping import Mapped
from dse.tools.energy import Breakdown, NetActivity, cell_energies, inverts_its_state
from dse.tools.liberty.model import Liberty
from dse.tools.netlist import Netlist

MEMORIES = "memories"  # they stand beside the modules, with a kind for each sort of access
SYSTEM = "system"
LONG_RECORDING = 200_000  # cycles; from here on, building a simulator for snapshots saves time
PJ_PER_NJ = 1000
DIGITS = 7


@dataclass(frozen=True)
class Energy:
    by_module: Breakdown  # in nJ
    accesses: dict[str, int]
    cycles: int
    period_ns: float  # the clock at which leakage is counted

    @property
    def total(self) -> float:
        return total_of(self.by_module)


def total_of(breakdown: Breakdown) -> float:
    return significant(sum(sum(kinds.values()) for kinds in breakdown.values()))


def significant(energy: float) -> float:
    return float(f"{energy:.{DIGITS}g}")


def measure_energy(bench: Bench) -> Energy:
    """Of the job's timed calls, at the hardware's fastest clock. The library must have power tables."""
    technology = bench.request.options.technology
    liberty, period = technology.liberty, measure_clock(bench.design, technology).period_ns
    assert liberty is not None
    assert period is not None
    mapped = delay_netlist(bench.design, technology)
    circuit = circuit_of(mapped.netlist, liberty)
    with recorded(bench) as recording:
        counts, accesses = _replayed(circuit, mapped, liberty, recording), recording.accesses()
    in_pj = cell_energies(mapped.netlist, mapped.owners, liberty, by_net(circuit, counts), period)
    in_pj = dict(sorted(in_pj.items()))
    in_pj[MEMORIES] = {access: count * technology.memory_pj[access] for access, count in accesses.items()}
    in_nj = {
        module: {kind: significant(energy / PJ_PER_NJ) for kind, energy in kinds.items()}
        for module, kinds in in_pj.items()
    }
    return Energy(in_nj, accesses, counts.cycles, period)


def circuit_of(netlist: Netlist, liberty: Liberty, frame: Frame = FRAME) -> Circuit:
    builder = CircuitBuilder({SYSTEM: netlist}, liberty)
    ports = builder.add(SYSTEM)
    recorded_inputs = {name: ports[name] for name in netlist["inputs"] if name in frame.sizes}
    return builder.finish(ports["clk"], recorded_inputs, {name: ports[name] for name in frame.conditions})


def by_net(circuit: Circuit, counts: Activity) -> NetActivity:
    """The counts under the netlist's own names for its nets."""
    numbers = circuit.nets[SYSTEM]
    return NetActivity(
        counts.cycles,
        {net: counts.transitions[number] for net, number in numbers.items()},
        {net: counts.highs[number] / max(1, counts.cycles) for net, number in numbers.items()},
        {net for net, number in numbers.items() if number in circuit.clock_nets},
    )


def _replayed(circuit: Circuit, mapped: Mapped, liberty: Liberty, recording: Recording) -> Activity:
    """Both ways give the same counts. The RTL's registers only help to start in the middle of the job."""
    arguments = circuit, recording.path, FRAME, recording.windows
    if recording.cycles >= LONG_RECORDING and not circuit.has_derived_clocks:
        later = recording.snapshots(stretch_of(recording.cycles))[1:]
        if counts := activity_in_stretches(*arguments, *_starts(circuit, mapped, liberty, later)):
            return counts
    return activity(*arguments)


def _starts(
    circuit: Circuit, mapped: Mapped, liberty: Liberty, snapshots: Sequence[Mapping[str, int]]
) -> tuple[list[Start], int]:
    """The flip-flops' values in each snapshot, and a mask of those that no register of the RTL stands for.

    Synthesis adds such flip-flops, as for the addresses of a register file.
    """
    named = {bit.net: bit for bit in mapped.stored_bits if bit.wire in snapshots[0]}
    starts, unknown = [0] * len(snapshots), 0
    for index, flop in enumerate(circuit.flip_flops):
        kind, pins = mapped.netlist["cells"][flop.cell]
        cell = liberty.by_name[kind]
        outputs = {pin: named[net] for pin in cell.outputs for net in pins.get(pin, ()) if net in named}
        if not outputs:
            unknown |= 1 << index
        for pin, bit in outputs.items():
            inverted = bit.inverted != inverts_its_state(cell, pin)
            for lane, values in enumerate(snapshots):
                starts[lane] |= ((values[bit.wire] >> bit.bit & 1) ^ inverted) << index
    return starts, unknown
