"""Maps a design to a library's gates for the least delay, with buffering and sizing, and times the result.

ABC's result depends on the order in which it meets the logic, so several orders are mapped. The median stands
for the design, and the others show how much of a difference is chance.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from dse.tools import sta, yosys
from dse.tools.cache import cached
from dse.tools.liberty.model import BUFFER, Cell, Edges, Liberty, LibTable
from dse.tools.liberty.writing import as_liberty
from dse.tools.logic import StoredBit, UnmappedLogic, blif_name, elaboration
from dse.tools.netlist import Net, Netlist
from dse.tools.programs import yosys_version

VERSION = 1  # raise it when the same design would give another netlist or period
ORDERINGS = 5
ABC_SCRIPT = "balance; map; topo; buffer -p -N 10; upsize; dnsize"
INVERTER_PAIR = "dse_inverter_pair"
CONSTANTS = {"_const0_": "0", "_const1_": "1"}  # ABC's gates, and Yosys's nets
FEMTO_PER_PICO = 1000


@dataclass(frozen=True)
class Mapped:
    netlist: Netlist
    owners: list[str]  # the part that each cell belongs to
    stored_bits: list[StoredBit]


@dataclass(frozen=True)
class Stretch:
    """A run of the critical path within one part."""

    module: str
    cells: int
    delay: float


@dataclass(frozen=True)
class Timed:
    periods: list[float]  # of each ordering, shortest first
    path: list[Stretch]  # of the median one, as are the rest
    ends: list[str]  # the registers at which it starts and ends

    @property
    def period(self) -> float:
        return self.periods[len(self.periods) // 2]

    @property
    def spread(self) -> float:
        """From the shortest period to the longest, as a share of the median."""
        return (self.periods[-1] - self.periods[0]) / self.period if self.period else 0.0


@dataclass(frozen=True)
class DelayMapping:
    """`parts` are the modules among which cells and delays are divided. All of `liberty` must have timing."""

    files: Mapping[str, str]
    top: str
    parts: Sequence[str]
    liberty: Liberty
    orderings: int = ORDERINGS

    def timed(self) -> Timed:
        return msgspec.json.decode((self._entry() / "timed.json").read_bytes(), type=Timed)

    def mapped(self) -> Mapped:
        return msgspec.json.decode((self._entry() / "mapped.json").read_bytes(), type=Mapped)

    def _entry(self) -> Path:
        commands = elaboration(self.files, self.top, self.parts)
        method = [VERSION, ABC_SCRIPT, self.orderings, yosys_version()]
        return cached("time", [self.files, commands, self.liberty.digest, method], self._build)

    def _build(self, folder: Path) -> list[str]:
        logic = UnmappedLogic(self.files, self.top, self.parts, self.liberty, folder)
        # A gate loses its module in mapping. Keeping the nets between modules shows where each one ends.
        roots = logic.borders | logic.sinks
        versions = [
            _joined(logic, _Gates(blif, self.liberty, logic), roots)
            for blif in _run_abc(logic.as_blif(list(roots)), self.liberty, self.orderings, folder)
        ]
        analyses = [(sta.analyse(mapped.netlist, self.liberty), mapped) for mapped in versions]
        analyses.sort(key=lambda each: each[0].period)
        analysis, median = analyses[len(analyses) // 2]
        periods = [each.period for each, _ in analyses]
        timed = Timed(periods, _stretches(analysis, median.owners), self._ends(analysis, median))
        (folder / "timed.json").write_bytes(msgspec.json.encode(timed))
        (folder / "mapped.json").write_bytes(msgspec.json.encode(median))
        return ["timed.json", "mapped.json"]

    def _ends(self, analysis: sta.TimingReport, mapped: Mapped) -> list[str]:
        registers = {cell: name for cell, name, _ in mapped.netlist["registers"]}

        def name(steps: Sequence[sta.PathCell], otherwise: str) -> str:
            for cell, _ in steps:
                if self.liberty.by_name[mapped.netlist["cells"][cell][0]].state:
                    return registers.get(cell, f"a register of {mapped.owners[cell]}")
            return otherwise

        return [name(analysis.path[:1], "an input"), name(analysis.path[1:][-1:], "an output")]


def _stretches(analysis: sta.TimingReport, owners: Sequence[str]) -> list[Stretch]:
    stretches, entered = [], 0.0
    for module, run in groupby(analysis.path, key=lambda step: owners[step.cell]):
        steps = list(run)
        stretches.append(Stretch(module, len(steps), steps[-1].time - entered))
        entered = steps[-1].time
    return stretches


def _run_abc(blif: str, liberty: Liberty, orderings: int, folder: Path) -> list[str]:
    """The logic mapped in each order, as BLIF."""
    commands = ["read_lib -w gates.lib", "read_constr surroundings.txt"]
    for seed in range(1, orderings + 1):
        commands += [f"read_blif logic.blif; strash; permute -S {seed}; {ABC_SCRIPT}; write_blif {seed}.blif"]
    files = {
        "logic.blif": blif,
        "gates.lib": _gates_for_abc(liberty),
        "surroundings.txt": surroundings(liberty),
    }
    results = [f"{seed}.blif" for seed in range(1, orderings + 1)]
    return yosys.run_abc(commands, files, results, folder)


def surroundings(liberty: Liberty) -> str:
    """What ABC assumes around the logic, in place of the flip-flops that it does not see."""
    flip_flop = next(cell for cell in liberty.cells if cell.state)
    load = max(max(flip_flop.capacitance[pin]) for pin in flip_flop.inputs if pin not in flip_flop.clock_pins)
    return f"set_driving_cell {liberty.inverter.name}\nset_load {load * FEMTO_PER_PICO:g}\n"


@lru_cache(maxsize=4)
def _gates_for_abc(liberty: Liberty) -> str:
    gates = [cell for cell in liberty.cells if not cell.state]
    return as_liberty(
        gates if liberty.smallest(BUFFER) else [*gates, _pair_of(liberty.inverter)], timing=True
    )


def _pair_of(inverter: Cell) -> Cell:
    """ABC needs a buffer. Without one it gets this guide to two inverters in a row, which then replace it."""
    (pin,), (output,), arc = inverter.inputs, inverter.outputs, inverter.arcs[0]
    between = max(inverter.capacitance[pin])

    def twice(table: LibTable | None) -> LibTable | None:
        if table is None:
            return None
        rows = zip(table.slews, table.values, strict=True)
        return replace(
            table, values=tuple(tuple(v + table.at(slew, between) for v in row) for slew, row in rows)
        )

    both = replace(arc, sense="positive_unate", delay=Edges(*map(twice, arc.delay)))
    return replace(inverter, name=INVERTER_PAIR, area=2 * inverter.area, outputs={output: pin}, arcs=(both,))


class _Gate(NamedTuple):
    kind: str
    inputs: dict[str, str]  # the BLIF's names of nets, by pin
    output_pin: str


class _Gates:
    """The gates of a mapped BLIF file, by the name of the net that each drives."""

    def __init__(self, blif: str, liberty: Liberty, logic: UnmappedLogic) -> None:
        self.driving: dict[str, _Gate] = {}
        self._numbers: dict[str, Net] = {}
        self._fresh = count(logic.highest_net + 1)
        for line in blif.replace("\\\n", " ").splitlines():
            if line.startswith(".gate"):
                _, kind, *connections = line.split()
                pins = dict(each.split("=") for each in connections)
                output_pin, output = pins.popitem()
                gate = _Gate(kind, pins, output_pin)
                if kind in CONSTANTS:
                    self._numbers[output] = CONSTANTS[kind]
                elif kind == INVERTER_PAIR:
                    self.driving[f"{output}'"] = gate = gate._replace(kind=liberty.inverter.name)
                    self.driving[output] = gate._replace(inputs=dict.fromkeys(gate.inputs, f"{output}'"))
                else:
                    self.driving[output] = gate

    def net(self, name: str) -> Net:
        """Nets of the unmapped logic keep their numbers."""
        if name not in self._numbers:
            self._numbers[name] = (
                int(name[1:]) if name[1:].isdecimal() and name[0] == "w" else next(self._fresh)
            )
        return self._numbers[name]

    def cone(self, net: Net, beyond: Container[str]) -> Iterator[str]:
        """The gates that feed the net, up to those in `beyond`, to which the caller adds each as it comes."""
        waiting = [blif_name(net)]
        while waiting:
            name = waiting.pop()
            if name in self.driving and name not in beyond:
                yield name
                waiting += self.driving[name].inputs.values()


def _joined(logic: UnmappedLogic, gates: _Gates, roots: Mapping[Net, str]) -> Mapped:
    """The flip-flops with the gates between them. A gate belongs to the first root that it feeds."""
    owners: dict[str, str] = {}
    for root, owner in roots.items():
        for name in gates.cone(root, owners):
            owners[name] = owner
    needed: dict[str, _Gate] = {}  # without those that only drive a border
    for sink in logic.sinks:
        for name in gates.cone(sink, needed):
            needed[name] = gates.driving[name]

    def connected(pins: Mapping[str, list[Net]]) -> dict[str, list[Net]]:
        """Mapping may find that a net is constant."""
        return {
            pin: [gates.net(blif_name(n)) if n in roots else n for n in nets] for pin, nets in pins.items()
        }

    netlist = logic.flip_flops.copy()
    netlist["outputs"] = connected(netlist["outputs"])
    netlist["cells"] = [(kind, connected(pins)) for kind, pins in netlist["cells"]] + [
        (gate.kind, {pin: [gates.net(net)] for pin, net in (*gate.inputs.items(), (gate.output_pin, name))})
        for name, gate in needed.items()
    ]
    return Mapped(netlist, logic.flip_flop_owners + [owners[name] for name in needed], logic.stored_bits)
