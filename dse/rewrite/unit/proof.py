"""Proves with Yosys's SAT solver that a unit equals the instruction sequences that it replaces.

A sequence is written out instruction by instruction, with the table bytes from the program, and shares
nothing with the normal form from which the unit was made.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from dse.asm.mnemonics import LOAD_BYTES
from dse.errors import PointFailure
from dse.render.engine import render
from dse.rewrite.algebra.operations import subsets
from dse.rewrite.algebra.semantics import SOURCES, Formula
from dse.rewrite.algebra.words import runs
from dse.rewrite.code.replace import Claim
from dse.rewrite.code.sequence import TableRead
from dse.rewrite.proposal import IMMEDIATE, Proposal
from dse.rewrite.unit import build
from dse.rewrite.unit.verilog import Signal, literal, primitive
from dse.tools import yosys
from dse.tools.cache import cached_json
from dse.tools.programs import yosys_version

TIMEOUT_SECONDS = 60


def prove(proposal: Proposal, claims: Iterable[Claim], unit_verilog: str | None = None) -> None:
    """Raises PointFailure unless every claim holds."""
    # A table takes far longer than Yosys takes to start, so each such proof is cached on its own.
    batches: dict[Claim | None, list[Claim]] = defaultdict(list)
    for claim in claims:
        batches[claim if any(step.load for step in claim.sequence.operations) else None].append(claim)
    for batch in batches.values():
        verdicts = _solve(proposal, batch, unit_verilog or build.verilog(proposal))
        for claim, holds in zip(batch, verdicts, strict=True):
            if not holds:
                replaced = "; ".join(operation.mnemonic for operation in claim.sequence.operations)
                use = f"{proposal.name} with {IMMEDIATE}={claim.use.immediate}"
                raise PointFailure(f"the SAT solver did not prove that {use} equals `{replaced}`")


def _solve(proposal: Proposal, claims: list[Claim], unit_verilog: str) -> list[bool]:
    variables = {
        "miters": list(map(_Miter, claims)),
        "module": build.module_name(proposal),
        "xlen": proposal.xlen,
    }
    files = {"unit.v": unit_verilog, "miters.v": render("miter.v.j2", build.templates(), variables)}
    commands = ["read_verilog unit.v miters.v", "proc", "memory_collect", "memory_map", "flatten"]
    # Adders that both sides feed alike become one: a chain of them is too hard for the solver.
    commands += ["opt -keepdc", "simplemap", "opt -keepdc -fast"]
    commands += [f"sat -timeout {TIMEOUT_SECONDS} -prove equal 1 miter{n}" for n in range(len(claims))]

    def run(folder: Path) -> list[bool]:
        return yosys.proved(yosys.run_script(commands, files, folder))

    return list(cached_json("prove", [files, commands, yosys_version()], run))


@dataclass
class _Miter:
    claim: Claim
    signals: list[Signal] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    ports: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (proposal, immediate, binding), sequence = self.claim
        self.xlen = proposal.xlen
        for n, bits in enumerate(sequence.inputs):
            self._add(f"any{n} & {literal(bits, self.xlen)}", f"in{n}")
        for n, operation in enumerate(sequence.operations):
            operands = [
                self._value(part, {}) if isinstance(part, int) else part for part in operation.operands
            ]
            value = self._value(operation.formula, dict(zip(SOURCES, operands, strict=False)))
            self._add(
                self._read(operation.mnemonic, operation.load, value) if operation.load else value, f"v{n}"
            )
        self.conditions.append(f"result == v{len(sequence.operations) - 1}")
        for register, source in zip(proposal.registers, binding, strict=True):
            self.ports[register] = (
                literal(0, self.xlen) if source is None else f"in{sequence.sources[source]}"
            )
        if proposal.immediate_bits:
            self.ports[IMMEDIATE] = literal(immediate, proposal.immediate_bits)

    def _add(self, value: str, name: str = "") -> str:
        self.signals.append(Signal(name or f"t{len(self.signals)}", self.xlen, [("", value)]))
        return self.signals[-1].name

    def _value(self, formula: Formula, operands: dict[str, str]) -> str:
        if isinstance(formula, str):
            return operands[formula]
        if isinstance(formula, int):
            return self._add(literal(formula, self.xlen))
        op, a, b = formula  # type: ignore[misc]  # an address is a constant, and no part of a sequence
        return self._add(primitive(op, self._value(a, operands), self._value(b, operands), self.xlen))

    def _read(self, mnemonic: str, load: TableRead, address: str) -> str:
        """The proof also fails if the address can lie outside the entries read here."""
        xlen, width, rows = self.xlen, LOAD_BYTES[mnemonic], list[tuple[str, str]]()
        distance = self._add(f"{address} - {literal(load.lowest, xlen)}")
        self.conditions.append(f"({distance} & ~{literal(load.varying, xlen)}) == 0")
        for index, step in enumerate(subsets(load.varying)):
            value = cast(int, load.table.entry(load.lowest + step, width))
            rows.append((literal(index, load.varying.bit_count()), literal(value, 8 * width)))
        fields = [f"{distance}[{low + length - 1}:{low}]" for low, length in reversed(runs(load.varying))]
        entry = f"t{len(self.signals)}"
        self.signals.append(Signal(entry, 8 * width, rows, f"{{{', '.join(fields)}}}"))
        return entry if mnemonic.endswith("u") else f"$signed({entry})"
