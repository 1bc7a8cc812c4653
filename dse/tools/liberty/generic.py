"""A small cell library of our own, for comparing clock periods where the user gives none.

Its delays follow the method of logical effort (Sutherland, Sproull and Harris, 1999): a gate takes its
parasitic delay, plus the load over its drive strength, and its logical effort is the capacitance of each
input. It models no real process, so only ratios of its delays mean anything.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dse import names
from dse.tools.liberty.functions import sense_of, truth_table, variables
from dse.tools.liberty.model import Arc, Cell, Edges, Liberty, LibTable, Setup

TAU_NS = 0.015  # the smallest inverter's delay for each like inverter that it drives
INVERTER_PF = 0.004  # its input capacitance
SLEW_PER_DELAY = 1.2  # a stage's output transition, against its delay
DELAY_PER_SLEW = 0.2  # what a slow input adds
# A flip-flop, in multiples of TAU_NS.
CLOCK_TO_OUTPUT, SETUP = 11, 8
FLIP_FLOP_STRENGTH = 2
SLEWS_NS = (0.01, 0.04, 0.1, 0.25, 0.6)
LOADS = (0.5, 2, 4, 10, 30)  # in inverters, for each unit of strength


class _Gate(NamedTuple):
    function: str
    transistors: int
    effort: float  # an input's capacitance in inverters, at strength 1
    parasitic: float
    strengths: tuple[int, ...] = (1, 2)
    has_driver: bool = False  # it ends in an inverter, which alone grows in step with the strength


GATES = {
    "INV": _Gate("!A", 2, 1, 1, (1, 2, 4, 8)),
    "BUF": _Gate("A", 4, 1, 4, (2, 4, 8), has_driver=True),
    "NAND2": _Gate("!(A&B)", 4, 4 / 3, 2),
    "NAND3": _Gate("!(A&B&C)", 6, 5 / 3, 3, (1,)),
    "NOR2": _Gate("!(A|B)", 4, 5 / 3, 2),
    "NOR3": _Gate("!(A|B|C)", 6, 7 / 3, 3, (1,)),
    "AND2": _Gate("A&B", 6, 4 / 3, 5, (2,), has_driver=True),
    "OR2": _Gate("A|B", 6, 5 / 3, 5.5, (2,), has_driver=True),
    "AOI21": _Gate("!(A&B|C)", 6, 2, 7 / 3, (1,)),
    "OAI21": _Gate("!((A|B)&C)", 6, 2, 8 / 3, (1,)),
    "AOI22": _Gate("!(A&B|C&D)", 8, 2, 4, (1,)),
    "OAI22": _Gate("!((A|B)&(C|D))", 8, 2, 4, (1,)),
    "XOR2": _Gate("A^B", 12, 3, 5, (1,)),
    "XNOR2": _Gate("!(A^B)", 12, 3, 5, (1,)),
    "MUX2": _Gate("A&!S|B&S", 12, 2, 8, (2,), has_driver=True),
}
FLIP_FLOPS = {"DFF": (16, {}), "DFFSR": (28, {"clear": "!RN", "preset": "!SN"})}


@cache
def generic_library() -> Liberty:
    gates = [_gate(name, gate, strength) for name, gate in GATES.items() for strength in gate.strengths]
    flip_flops = [_flip_flop(name, *details) for name, details in FLIP_FLOPS.items()]
    cells = sorted(gates + flip_flops, key=lambda cell: (cell.area, cell.name))
    return Liberty("generic", names.digest(repr(cells)), tuple(cells))


def _gate(name: str, gate: _Gate, strength: int) -> Cell:
    inputs = sorted(variables(gate.function))
    table = truth_table(gate.function, inputs)
    input_size = max(1, strength / 4) if gate.has_driver else strength
    return Cell(
        f"{name}_X{strength}",
        gate.transistors / 4 * (1 + (strength - 1) / (4 if gate.has_driver else 2)),
        inputs,
        {"Y": gate.function},
        capacitance=dict.fromkeys(inputs, _both(INVERTER_PF * gate.effort * input_size)),
        arcs=tuple(
            Arc(pin, "Y", sense_of(table, place), *_stage(gate.parasitic, strength, gate.has_driver))
            for place, pin in enumerate(inputs)
        ),
    )


def _flip_flop(name: str, transistors: int, asynchronous: dict[str, str]) -> Cell:
    inputs = ["CK", "D", *(pin.lstrip("!") for pin in asynchronous.values())]
    setup = LibTable(SLEWS_NS, (0.0,), tuple((SETUP * TAU_NS + DELAY_PER_SLEW * slew,) for slew in SLEWS_NS))
    return Cell(
        name,
        transistors / 4,
        inputs,
        {"Q": "IQ"},
        ["IQ", "IQN"],
        {"clocked_on": "CK", "next_state": "D", **asynchronous},
        capacitance=dict.fromkeys(inputs, _both(INVERTER_PF)),
        arcs=(Arc("CK", "Q", "non_unate", *_stage(CLOCK_TO_OUTPUT, FLIP_FLOP_STRENGTH, has_driver=True)),),
        setups=(Setup("D", Edges(setup, setup)),),
    )


def _stage(
    parasitic: float, strength: int, has_driver: bool
) -> tuple[Edges[LibTable | None], Edges[LibTable | None]]:
    """The tables of delay and of output slew."""
    last_parasitic = GATES["INV"].parasitic if has_driver else parasitic

    def tables(value: Callable[[float, float], float]) -> Edges[LibTable | None]:
        rows = tuple(tuple(value(slew, load) for load in LOADS) for slew in SLEWS_NS)
        table = LibTable(SLEWS_NS, tuple(INVERTER_PF * strength * load for load in LOADS), rows)
        return Edges(table, table)

    return (
        tables(lambda slew, load: TAU_NS * (parasitic + load) + DELAY_PER_SLEW * slew),
        tables(lambda _, load: SLEW_PER_DELAY * TAU_NS * (last_parasitic + load)),
    )


def _both(value: float) -> Edges[float]:
    return Edges(value, value)
