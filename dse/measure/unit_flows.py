"""Asks the units' netlists where secrets can flow, and tells the harness's tracker (see unit_flow.h).

The question is put for each instruction that a program uses, with its opcode and immediates held fixed. The
answer says which bits of the operands reach each bit of the result, and whether they, the words that the unit
reads, or its state can reach `ready` or an address. Where a unit shares the core's multiplier, each bit of
the factors is taken to reach each bit of the product.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from graphlib import CycleError
from itertools import count, takewhile
from pathlib import Path

from dse import names
from dse.catalog.instructions import REGISTER_POSITIONS, Instruction
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.errors import PointFailure
from dse.measure.area import synthesize_unit
from dse.tools.cache import cached_json
from dse.tools.dependence import Cycle, Logic, Sources, members, union
from dse.tools.netlist import Net, Netlist

FLOW_VERSION = 3  # raise it when the same netlist would give other flows
WORD_BITS = 32
MAX_FOLLOWED_CYCLES = 8
OPERANDS = ("rs1", "rs2", "rs3")
FACTORS, PRODUCT = ("mul_valid", "mul_a", "mul_a_signed", "mul_b", "mul_b_signed"), ("mul_lower", "mul_upper")

# The outputs behind each part of a flow, in the harness's order. The number of accesses is a matter of time.
LATENCY, ADDRESS, STORED, RESULT = (
    ("ready", "mem_valid"),
    ("mem_addr", "mem_write"),
    ("mem_wdata",),
    ("result",),
)
# The harness numbers the groups of flip-flops of all units together, and reserves two numbers.
NO_STATE, OVERHEARING_STATE, FIRST_STATE = 0, 1, 2

Reach = tuple[int, ...]  # the bits of each operand, whether memory, and a group of flip-flops


@dataclass(frozen=True)
class Form:
    """An instruction with all that its word fixes, which is everything but the registers' numbers."""

    row: Instruction
    mask: int
    match: int

    @classmethod
    def of(cls, row: Instruction, word: int) -> "Form":
        mask = row.mask | sum(field.mask for field in row.immediates)
        return cls(row, mask, word & mask)


def tracking_commands(hardware: Hardware, words: Iterable[int]) -> str:
    """Starts the tracker, and describes to it the units' instructions among a program's words."""
    words, lines, states = list(words), ["track\n"], 0
    for unit in hardware.units:
        rows = [row for row in hardware.decoded if row.unit == unit.name]
        used = {Form.of(row, word) for row in rows for word in words if row.matches(word)}
        if not used:
            continue
        forms = sorted(used, key=lambda form: form.match)
        flows = _cached_flows(synthesize_unit(unit, hardware).netlist, forms, hardware.xlen)
        for form, reaches in zip(forms, flows, strict=True):
            numbers = [form.mask, form.match, REGISTER_POSITIONS.get(form.row.third_source or "", 0)]
            for *inputs, state in reaches:
                numbers += [*inputs, state + states if state >= FIRST_STATE else state]
            lines.append(f"unit {' '.join(f'{number:x}' for number in numbers)}\n")
        states += max(state for reaches in flows for *_, state in reaches)
    return "".join(lines)


def check_factors(unit: Unit, hardware: Hardware) -> None:
    """Refuses a unit that would form a combinational loop with the core's multiplier."""
    try:
        _read(synthesize_unit(unit, hardware).netlist, hardware.xlen)
    except CycleError:
        raise PointFailure(
            f"{unit.files.origin(unit.verilog[-1])}: what {unit.module} asks of the multiplier depends on "
            "mul_ready, mul_lower or mul_upper within a cycle; put a register between them"
        ) from None


def _cached_flows(netlist: Path, forms: Sequence[Form], xlen: int) -> list[list[Reach]]:
    described = [(form.row.name, form.row.encoding, form.row.sources, form.match) for form in forms]
    inputs = [netlist.parent.name, described, xlen, FLOW_VERSION]
    return list(cached_json("flows", inputs, lambda _: _read(netlist, xlen).flows(forms)))


@lru_cache(maxsize=32)
def _read(netlist: Path, xlen: int) -> "UnitLogic":
    return UnitLogic(_with_multiplier(json.loads(netlist.read_text())), xlen)


def _with_multiplier(netlist: Netlist) -> Netlist:
    """Adds gates that pass on dependence as the core's multiplier does, if the unit shares that.

    Its time depends on when it is asked, and not on the factors.
    """
    inputs, outputs, cells = netlist["inputs"], netlist["outputs"], list(netlist["cells"])
    if "mul_valid" not in outputs:
        return netlist
    new_nets = (f"multiplier {index}" for index in count())

    def drive(targets: Iterable[Net], sources: Iterable[Net]) -> None:
        mixed: Net = next(new_nets)  # nothing drives it, so no known factor makes the product known
        for source in sources:
            before, mixed = mixed, next(new_nets)
            cells.append(("$_XOR_", {"A": [before], "B": [source], "Y": [mixed]}))
        cells.extend(("$_NOT_", {"A": [mixed], "Y": [target]}) for target in targets)

    drive(inputs["mul_ready"], outputs["mul_valid"])
    drive(
        (net for port in PRODUCT for net in inputs.get(port, ())),
        (net for port in FACTORS for net in outputs.get(port, ())),
    )
    return {**netlist, "cells": cells}


class UnitLogic:
    def __init__(self, netlist: Netlist, xlen: int) -> None:
        self._inputs, self._outputs, self._xlen = netlist["inputs"], netlist["outputs"], xlen
        absent: list[Net | None] = [None] * xlen
        self._logic = Logic(
            netlist, [net for port in (*OPERANDS, "mem_rdata") for net in self._inputs.get(port, absent)]
        )

    def flows(self, forms: Sequence[Form]) -> list[list[Reach]]:
        """For each form, what reaches its four kinds of output, its result's bits, and the state."""
        logic = self._logic
        cycles = [logic.cycle(self._inputs_of(form)) for form in forms]
        # Between two instructions the state may move in any way that idling, or one of these, allows.
        ever_stored = [union(sets) for sets in zip(*(c.stored for c in (self._idle, *cycles)), strict=True)]
        groups: dict[Sources, int] = {}

        def group_behind(sources: Sources) -> int:
            state = logic.earlier(sources & logic.whole_state, ever_stored) & logic.whole_state
            return groups.setdefault(state, FIRST_STATE + len(groups)) if state else NO_STATE

        flows = []
        for form, cycle, result in zip(forms, cycles, self._results(forms, cycles), strict=True):
            reaches = []
            for ports in (LATENCY, ADDRESS, STORED, RESULT):
                if ports == RESULT:
                    sources = union(result)
                else:
                    sources = logic.earlier(cycle.sources_of(self._nets(ports)), cycle.stored)
                overhears = ports in (LATENCY, ADDRESS) and self._overhears(form, ports, sources)
                *operands, memory = self._split(sources)
                if ports == RESULT:  # each of its bits has its own operand bits
                    operands = [0] * len(OPERANDS)
                reaches.append((*operands, memory, OVERHEARING_STATE if overhears else group_behind(sources)))
            flows.append([*reaches, *self._result_bits(form, result)])
        for flow, cycle in zip(flows, cycles, strict=True):
            for state, number in groups.items():
                flow.append((*self._split(union(cycle.stored[bit] for bit in members(state))), number))
        return flows

    def _results(self, forms: Sequence[Form], cycles: Sequence[Cycle]) -> list[list[Sources]]:
        """For each form, what reaches each bit of its result.

        Where every instruction takes a fixed course, a register that it writes before reading it, as a
        two-cycle unit does, passes nothing on from one instruction to the next.
        """
        logic, nets = self._logic, self._outputs.get("result", ["0"] * self._xlen)
        courses = list(takewhile(bool, map(self._course, forms)))
        if len(courses) < len(forms):
            return [[logic.earlier(c.sources_of([net]), c.stored) for net in nets] for c in cycles]
        return [
            [reduce(logic.before, reversed(earlier), last.sources_of([net])) for net in nets]
            for *earlier, last in courses
        ]

    def _course(self, form: Form) -> list[Cycle]:
        """The instruction's cycles, if their number is fixed and they bring the unit back to rest."""
        if "ready" not in self._outputs or self._logic.has_gated_clock:
            return []
        state, cycles = self._at_rest, []
        for _ in range(MAX_FOLLOWED_CYCLES):
            cycles.append(cycle := self._logic.cycle({**state, **self._inputs_of(form)}))
            state, ready = self._logic.known_next(cycle), cycle.known.get(self._outputs["ready"][0])
            if ready != 0:
                return cycles if ready and state.items() >= self._at_rest.items() else []
        return []

    def _result_bits(self, form: Form, result: Sequence[Sources]) -> Iterator[Reach]:
        """A result depends on no register that the instruction does not name, whatever the gates suggest."""
        for sources in result:
            rs1, rs2, rs3, _ = self._split(sources)
            named = form.row.registers
            yield rs1 if "rs1" in named else 0, rs2 if "rs2" in named else 0, rs3, 0, NO_STATE

    def _overhears(self, form: Form, ports: Sequence[str], sources: Sources) -> bool:
        """Whether these outputs use what the unit has picked up from its inputs while other instructions ran.

        Many units load their operands in every idle cycle. That is harmless if the first cycle of the
        instruction loads them again, and does not use what was there.
        """
        logic = self._logic
        state = list(members(sources & logic.whole_state))
        if not logic.earlier(sources & logic.whole_state, self._idle.stored) & ~logic.whole_state:
            return False
        first = logic.cycle({**self._at_rest, **self._inputs_of(form)})
        passed_on = union(first.stored[bit] for bit in state)
        used = (first.sources_of(self._nets(ports)) | passed_on) & logic.whole_state
        resting = logic.cycle({**self._at_rest, **self._held(rst=0, valid=0)})
        return bool(logic.earlier(used, resting.stored) & ~logic.whole_state)

    @cached_property
    def _idle(self) -> Cycle:
        return self._logic.cycle(self._held(rst=0, valid=0))

    @cached_property
    def _at_rest(self) -> dict[Net, int]:
        return self._logic.state_at_rest(self._held(rst=1, valid=0), self._held(rst=0, valid=0))

    def _inputs_of(self, form: Form) -> dict[Net, int]:
        selects = {port: int(port == f"op_{names.identifier(form.row.name)}") for port in self._inputs}
        selects = {port: value for port, value in selects.items() if port.startswith("op_")}
        immediates = {field.name: field.of(form.match) for field in form.row.immediates}
        word = {
            net: form.match >> bit & 1
            for bit, net in enumerate(self._inputs.get("insn", ()))
            if form.mask >> bit & 1
        }
        return word | self._held(**(immediates | selects | {"rst": 0, "valid": 1}))

    def _held(self, **ports: int) -> dict[Net, int]:
        return {
            net: value >> bit & 1
            for port, value in ports.items()
            for bit, net in enumerate(self._inputs.get(port, ()))
        }

    def _nets(self, ports: Iterable[str]) -> list[Net]:
        return [net for port in ports for net in self._outputs.get(port, ())]

    def _split(self, sources: Sources) -> tuple[int, ...]:
        """The bits of each operand among the sources, and whether any bit of memory is."""
        inputs, word = sources >> self._logic.state_bits, (1 << self._xlen) - 1
        *operands, memory = (inputs >> index * self._xlen & word for index in range(len(OPERANDS) + 1))
        return *operands, int(memory != 0)
