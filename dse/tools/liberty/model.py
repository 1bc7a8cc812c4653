"""A cell library. Whatever its files' units, figures here are in ns, pF, pJ, nW and V."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from dse.tools.liberty.functions import Sense, holds, truth_table, variables

T = TypeVar("T")

RISE, FALL = 0, 1  # as indices into `Edges`
BUFFER, INVERTER, NAND, NOR = "01", "10", "1110", "1000"  # truth tables
# The edges at an arc's input that can cause a rise at its output, and those that can cause a fall.
CAUSES = {
    "positive_unate": ((RISE,), (FALL,)),
    "negative_unate": ((FALL,), (RISE,)),
    "non_unate": ((RISE, FALL), (RISE, FALL)),
}
NANDS_PER_AND = 1.5  # six transistors against four


class Edges(NamedTuple, Generic[T]):
    rise: T
    fall: T


@dataclass(frozen=True)
class LibTable:
    """Values by the transition time at a cell's input and by the load on its output."""

    slews: tuple[float, ...]
    loads: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]  # a row for each slew

    def at(self, slew: float, load: float = 0.0) -> float:
        """Interpolates between the nearest entries, and extrapolates beyond the last ones."""
        row, next_row, down = _between(self.slews, slew)
        left, right, across = _between(self.loads, load)
        upper, lower = self.values[row], self.values[next_row]
        first = upper[left] + (upper[right] - upper[left]) * across
        second = lower[left] + (lower[right] - lower[left]) * across
        return first + (second - first) * down


def _between(axis: Sequence[float], value: float) -> tuple[int, int, float]:
    """Two neighbours on the axis, and how far the value lies from the first towards the second."""
    if len(axis) == 1:
        return 0, 0, 0.0
    above = bisect(axis, value, 1, len(axis) - 1)
    start = axis[above - 1]
    return above - 1, above, (value - start) / (axis[above] - start)


@dataclass(frozen=True)
class Arc:
    """The way from a gate's input, or from a flip-flop's clock, to an output. Edges are the output's."""

    pin: str
    output: str
    sense: Sense
    delay: Edges[LibTable | None]
    slew: Edges[LibTable | None]


class Transition(NamedTuple):
    """One case of an arc: the edge `cause` on `pin` makes the edge `edge` on the output."""

    pin: str
    edge: int
    cause: int
    delay: LibTable
    slew: LibTable


@dataclass(frozen=True)
class Setup:
    """How long before the clock a flip-flop's input must be steady, by its own slew and then the clock's."""

    pin: str
    time: Edges[LibTable | None]


@dataclass(frozen=True)
class Power:
    """The energy spent within a cell on each edge of `pin`, which may be an input or an output."""

    pin: str
    related: str | None  # the input whose change causes the edge
    when: str | None  # a condition on the other pins
    energy: Edges[LibTable | None]
    supply: str | None = None  # the rail that it is drawn from, if the library lists rails apart


@dataclass(frozen=True)
class Cell:
    """A gate with one output, or a flip-flop."""

    name: str
    area: float  # in the library's own unit
    inputs: list[str]
    outputs: dict[str, str]  # each one's function
    state: list[str] = field(default_factory=list)  # a flip-flop's stored bit and its complement
    clocking: dict[str, str] = field(default_factory=dict)  # the attributes of its `ff` group
    capacitance: dict[str, Edges[float]] = field(default_factory=dict)  # of each pin
    arcs: tuple[Arc, ...] = ()
    setups: tuple[Setup, ...] = ()
    powers: tuple[Power, ...] = ()
    leakage_nw: float = 0.0

    @cached_property
    def truth_table(self) -> str:
        """Empty for a flip-flop."""
        return "" if self.state else truth_table(next(iter(self.outputs.values())), self.inputs)

    @cached_property
    def clock_pins(self) -> set[str]:
        return variables(self.clocking.get("clocked_on", ""))

    @cached_property
    def stores_on_fall(self) -> bool:
        """Whether this flip-flop takes the falling edge at its clock pin."""
        return holds(self.clocking["clocked_on"], dict.fromkeys(self.clock_pins, 0))

    @cached_property
    def unchecked_pins(self) -> list[str]:
        """A flip-flop's data inputs for which the library gives no setup time."""
        data = variables(self.clocking.get("next_state", "")) - {setup.pin for setup in self.setups}
        return [pin for pin in self.inputs if pin in data]

    @cached_property
    def transitions(self) -> dict[str, list[Transition]]:
        """For each output, all the ways in which it can switch."""
        found: dict[str, list[Transition]] = {output: [] for output in self.outputs}
        for arc in self.arcs:
            for edge, delay, slew in zip((RISE, FALL), arc.delay, arc.slew, strict=True):
                if delay and slew:
                    causes = CAUSES[arc.sense][edge]
                    found[arc.output] += [Transition(arc.pin, edge, cause, delay, slew) for cause in causes]
        return found

    @property
    def is_and_like(self) -> bool:
        """Whether it is an AND of two inputs, with any of its three pins inverted."""
        return len(self.truth_table) == len(NAND) and self.truth_table.count("1") % 2 == 1

    @property
    def has_timing(self) -> bool:
        """Whether every way through it has a delay for both edges."""
        pins = self.clock_pins if self.state else self.inputs
        needed = {(pin, edge) for pin in pins for edge in (RISE, FALL)}
        return all({(way.pin, way.edge) for way in ways} == needed for ways in self.transitions.values())


@dataclass(frozen=True)
class Liberty:
    name: str
    digest: str  # of all its files
    cells: tuple[Cell, ...] = field(compare=False, repr=False)  # the usable ones, smallest first
    voltage: float | None = field(default=None, compare=False)
    wire_load: LibTable | None = field(default=None, compare=False, repr=False)  # pF, by fan-out

    @cached_property
    def by_name(self) -> dict[str, Cell]:
        return {cell.name: cell for cell in self.cells}

    @cached_property
    def timed(self) -> "Liberty":
        """The library of those cells that have timing tables."""
        cells = tuple(cell for cell in self.cells if cell.has_timing)
        return replace(self, digest=f"{self.digest} timed", cells=cells)

    @property
    def has_timing(self) -> bool:
        return not lacking(self.timed.cells)

    @property
    def has_power(self) -> bool:
        powered = [cell for cell in self.timed.cells if cell.powers]
        return self.voltage is not None and not lacking(powered)

    @cached_property
    def area_per_ge(self) -> float:
        """The area of the smallest two-input NAND gate. A NOR has as many transistors, and can stand in."""
        if gate := self.smallest(NAND) or self.smallest(NOR):
            return gate.area
        return next(cell.area for cell in self.cells if cell.is_and_like) / NANDS_PER_AND

    @property
    def inverter(self) -> Cell:
        """The smallest one."""
        return next(cell for cell in self.cells if cell.truth_table == INVERTER)

    def smallest(self, table: str) -> Cell | None:
        """The smallest gate with this truth table."""
        return next((cell for cell in self.cells if cell.truth_table == table), None)

    def wire_capacitance(self, fanout: int) -> float:
        """By the library's default wire-load model. Without one, wires cost nothing."""
        return max(0.0, self.wire_load.at(fanout)) if self.wire_load and fanout else 0.0


def lacking(cells: Sequence[Cell]) -> list[str]:
    """The kinds of cell that mapping needs, and that are not among these."""
    needed: dict[str, Iterable[bool]] = {
        "inverter": (cell.truth_table == INVERTER for cell in cells),
        "two-input NAND, NOR, AND or OR gate": (cell.is_and_like for cell in cells),
        "flip-flop": (bool(cell.state) for cell in cells),
    }
    return [kind for kind, found in needed.items() if not any(found)]
