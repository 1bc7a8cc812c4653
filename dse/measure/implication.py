"""Proves, with Yosys's SAT solver, that one secret value of a call settles others.

The harness says how the values were computed. Whatever it leaves out may have any value, so a proof holds for
all secrets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dse import paths
from dse.catalog.files import Files
from dse.design.hardware import Hardware
from dse.measure.replies import SteeredSite, Step, StepInput
from dse.render.engine import render
from dse.rewrite.algebra.meanings import row_formula
from dse.rewrite.algebra.semantics import SOURCES, Formula, extended, formula_of
from dse.rewrite.unit.verilog import literal, primitive
from dse.tools import yosys
from dse.tools.cache import cached_json
from dse.tools.programs import yosys_version

TIMEOUT_SECONDS = 20
EQUAL: Formula = ("sltu", ("xor", "a", "b"), 1)


@dataclass(frozen=True)
class Implication:
    """A step has one of these values, or with `is_negated` none of them."""

    site: SteeredSite  # it leaks if the claim is false
    step: int
    values: tuple[int, ...]
    is_negated: bool = False
    is_unconditional: bool = False  # it must hold without the premise


@dataclass(frozen=True)
class Premise:
    """A step of one call has this value, and the claims should follow."""

    derivation: Sequence[Step]
    step: int
    value: int
    claims: Sequence[Implication]


def unproved(premises: Sequence[Premise], hardware: Hardware) -> set[SteeredSite]:
    """The sites of the claims that do not follow."""
    circuits = [_Circuit(premise, hardware) for premise in premises if premise.claims]
    if not circuits:
        return set()
    templates = Files.read(paths.data_folder("templates") / "rtl" / "proof")
    files = {"calls.v": render("implication.v.j2", templates, {"circuits": circuits, "xlen": hardware.xlen})}
    goals = [(call, goal) for call, circuit in enumerate(circuits) for goal in enumerate(circuit.goals)]
    commands = ["read_verilog calls.v", "opt -keepdc"]
    commands += [f"sat -timeout {TIMEOUT_SECONDS} -prove goal{n} 1 call{call}" for call, (n, _) in goals]

    def solve(folder: Path) -> list[bool]:
        return yosys.proved(yosys.run_script(commands, files, folder))

    verdicts = cached_json("implication", [files, commands, yosys_version()], solve)
    return {site for (_, (_, site)), holds in zip(goals, verdicts, strict=True) if not holds}


class _Circuit:
    """A call's derivation as Verilog: free inputs, wires in order, and for each site what it must satisfy."""

    def __init__(self, premise: Premise, hardware: Hardware) -> None:
        self._hardware, self._xlen = hardware, hardware.xlen
        self.inputs: list[str] = []
        self.wires: dict[str, str] = {}  # the name of each expression
        self._steps: dict[int, str] = {}
        self._tag_pieces: dict[int, str] = {}
        for step in premise.derivation:
            self._steps[step.number] = self._computed(step)
        given = self._is_among(premise.step, (premise.value,))
        self.goals: dict[SteeredSite, list[str]] = {}
        for claim in premise.claims:
            holds = self._is_among(claim.step, claim.values)
            holds = f"!{holds}" if claim.is_negated else holds
            goal = holds if claim.is_unconditional else f"(!{given} || {holds})"
            self.goals.setdefault(claim.site, []).append(goal)

    def _is_among(self, step: int, values: Sequence[int]) -> str:
        tests = (f"{self._step(step)} == {literal(value, self._xlen)}" for value in values)
        return f"({' || '.join(tests)})"

    def _step(self, number: int) -> str:
        if not number:
            return self._anything()
        if number not in self._steps:
            self._steps[number] = self._anything()
        return self._steps[number]

    def _anything(self) -> str:
        self.inputs.append(f"any{len(self.inputs)}")
        return self.inputs[-1]

    def _wire(self, expression: str) -> str:
        return self.wires.setdefault(expression, f"value{len(self.wires)}")

    def _computed(self, step: Step) -> str:
        if step.what.startswith("load"):
            lanes = [f"{self._step(byte.step)}[{8 * byte.lane} +: 8]" for byte in reversed(step.inputs)]
            loaded = self._wire(f"{{{', '.join(lanes)}}}")
            width = 8 * len(lanes) if step.what == "load" else self._xlen
            return self._value(extended("a", width, self._xlen), [loaded], {})
        if step.what == "difference":
            return self._wire(" ^ ".join(map(self._operand_or_tag, step.inputs)))
        formula = self._formula(step)
        if formula is None:
            return self._anything()
        return self._value(formula, [self._operand(each) for each in step.inputs], {})

    def _formula(self, step: Step) -> "Formula | None":
        if step.what == "equal":
            return EQUAL
        if step.what != "unit":
            return formula_of(step.what, len(step.inputs), (), self._xlen)
        platform = self._hardware.platform
        row = platform.decode([step.word], self._xlen)[step.word]
        is_built_in = platform.units[row.unit].folder is None
        if not is_built_in or tuple(row.sources) not in (("rs1",), ("rs1", "rs2")):
            return None
        immediates = tuple(field.of(step.word) for field in row.immediates)
        return row_formula(row.name, len(row.sources), immediates, self._xlen)

    def _operand(self, given: StepInput) -> str:
        public = literal(given.value & ~given.secret, self._xlen)
        if not given.secret:
            return self._wire(public)
        return self._wire(f"{self._step(given.step)} & {literal(given.secret, self._xlen)} | {public}")

    def _operand_or_tag(self, given: StepInput) -> str:
        """A public operand may be a piece of the given tag, and the proof should hold for any forgery."""
        if given.secret:
            return self._operand(given)
        if given.value not in self._tag_pieces:
            self._tag_pieces[given.value] = self._anything()
        return self._tag_pieces[given.value]

    def _value(self, formula: Formula, operands: Sequence[str], done: dict[int, str]) -> str:
        """A formula may name one part many times, so `done` holds the parts by their identity."""
        if isinstance(formula, str):
            return operands[SOURCES.index(formula)]
        if isinstance(formula, int):
            return self._wire(literal(formula, self._xlen))
        if id(formula) not in done:
            match formula:
                case (str(op), left, right):
                    a, b = self._value(left, operands, done), self._value(right, operands, done)
                    done[id(formula)] = self._wire(primitive(op, (a, b), self._xlen))
                case _:  # an S-box
                    done[id(formula)] = self._anything()
        return done[id(formula)]
