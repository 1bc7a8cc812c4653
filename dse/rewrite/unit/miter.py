"""A circuit whose output is high for all inputs exactly if a claim holds."""

from typing import cast

from dse.asm.mnemonics import LOAD_BYTES
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import PRODUCTS, subsets
from dse.rewrite.algebra.semantics import SOURCES, Address, Formula, Lookup, evaluated
from dse.rewrite.algebra.words import runs
from dse.rewrite.code.replace import Claim
from dse.rewrite.code.sequence import TableRead
from dse.rewrite.existing import Existing
from dse.rewrite.proposal import IMMEDIATE
from dse.rewrite.unit import build
from dse.rewrite.unit.verilog import Signal, literal, primitive


class Miter:
    """A multiplier would stall the solver, so the product is an input like any other.

    Both sides take that input, and the circuit checks that they ask for the same factors and signs.
    """

    def __init__(self, claim: Claim) -> None:
        use, sequence = claim
        self.xlen = xlen = sequence.xlen
        self.signals: list[Signal] = []
        self.conditions: list[str] = []
        self.module, self.ports = "", dict[str, str]()  # of the unit, unless the instruction is ratified
        for n, bits in enumerate(sequence.inputs):
            self._add(f"any{n} & {literal(bits, xlen)}", f"in{n}")
        self._multiplies = not isinstance(use, Existing) and use.proposal.multiplies
        for n, step in enumerate(sequence.operations):
            operands = [self._value(part, []) if isinstance(part, int) else part for part in step.operands]
            value = self._value(step.formula, operands)
            self._add(self._read(step.mnemonic, step.load, value) if step.load else value, f"v{n}")
        sources = [self._value(0, []) if n is None else f"in{sequence.sources[n]}" for n in use.binding]
        if isinstance(use, Existing):
            result = self._value(use.formula, sources)
        else:
            self.module, result = build.module_name(use.proposal), "result"
            self.ports = dict(zip(use.proposal.registers, sources, strict=True))
            if use.immediates:
                self.ports[IMMEDIATE] = literal(use.immediate, use.proposal.immediate_bits)
            if self._multiplies:
                own = ("mul_a", "mul_b", "mul_a_signed", "mul_b_signed", "mul_lower", "mul_upper")
                self.ports |= {port: port for port in own} | {"valid": "1'b1", "mul_ready": "1'b1"}
        self.conditions.append(f"{result} == v{len(sequence.operations) - 1}")

    def _add(self, value: str, name: str = "") -> str:
        self.signals.append(Signal(name or f"t{len(self.signals)}", self.xlen, [("", value)]))
        return self.signals[-1].name

    def _add_table(self, index: str, entries: list[int], width: int) -> str:
        bits = len(entries).bit_length() - 1
        rows = [(literal(n, bits), literal(entry, width)) for n, entry in enumerate(entries)]
        self.signals.append(Signal(f"t{len(self.signals)}", width, rows, index))
        return self.signals[-1].name

    def _value(self, formula: Formula, sources: list[str]) -> str:
        assert not isinstance(formula, Address), "an address is a constant, and no part of a sequence"
        if isinstance(formula, str):
            return sources[SOURCES.index(formula)]
        if isinstance(formula, int):
            return self._add(literal(formula, self.xlen))
        if isinstance(formula, Lookup):
            registers = tuple(words.register(n, self.xlen) for n in range(len(sources)))
            bits = evaluated(formula.index, registers, self.xlen).support.bit_length()
            index = f"{self._value(formula.index, sources)}[{bits - 1}:0]"
            return self._add_table(index, list(map(formula.entry, range(1 << bits))), self.xlen)
        op, operands = formula[0], [self._value(operand, sources) for operand in formula[1:]]
        if op in PRODUCTS:
            self._check_factors(op, *operands)
        return self._add(primitive(op, operands, self.xlen))

    def _check_factors(self, op: str, a: str, b: str) -> None:
        are_the_units = f"({{{a}, {b}}} == {{mul_a, mul_b}} || {{{b}, {a}}} == {{mul_a, mul_b}})"
        self.conditions.append(are_the_units if self._multiplies else "1'b0")
        if op != "mul":
            self.conditions.append(
                "{mul_a_signed, mul_b_signed} == " + ("2'b11" if op == "mulh" else "2'b00")
            )

    def _read(self, mnemonic: str, load: TableRead, address: str) -> str:
        """The proof also fails if the address can lie outside the entries read here."""
        xlen, width = self.xlen, LOAD_BYTES[mnemonic]
        distance = self._add(f"{address} - {literal(load.lowest, xlen)}")
        self.conditions.append(f"({distance} & ~{literal(load.varying, xlen)}) == 0")
        entries = [cast(int, load.table.entry(load.lowest + step, width)) for step in subsets(load.varying)]
        fields = [f"{distance}[{low + length - 1}:{low}]" for low, length in reversed(runs(load.varying))]
        entry = self._add_table(f"{{{', '.join(fields)}}}", entries, 8 * width)
        return entry if mnemonic.endswith("u") else f"$signed({entry})"
