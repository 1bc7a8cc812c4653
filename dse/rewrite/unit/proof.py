"""Proves that an instruction equals the sequences that it replaces.

A sequence is written out instruction by instruction, with the table bytes from the program, and shares
nothing with the normal form by which it was matched. A new instruction is taken from its unit's Verilog, and
a ratified one from its formula.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path

from dse.asm.mnemonics import LOAD_BYTES
from dse.render.engine import render
from dse.rewrite.algebra import polynomials
from dse.rewrite.algebra.operations import signed
from dse.rewrite.algebra.words import ones
from dse.rewrite.code.replace import Claim
from dse.rewrite.code.sequence import TableRead
from dse.rewrite.existing import Existing
from dse.rewrite.unit import build
from dse.rewrite.unit.miter import Miter
from dse.tools import yosys
from dse.tools.cache import cached_json
from dse.tools.programs import yosys_version

TIMEOUT_SECONDS = 60


def proved(claims: Iterable[Claim]) -> set[Claim]:
    """Those that hold. The others are wrong, or took too long."""
    holding: set[Claim] = set()
    batches: dict[object, list[Claim]] = defaultdict(list)
    for claim in claims:
        if _has_equal_polynomials(claim):
            holding.add(claim)
        elif any(step.load for step in claim.sequence.operations):
            batches[claim].append(
                claim
            )  # a table takes far longer than Yosys to start, so it is cached alone
        else:
            batches[None if isinstance(claim.use, Existing) else claim.use.proposal].append(claim)
    for batch in batches.values():
        holding |= {claim for claim, holds in zip(batch, _solve(batch), strict=True) if holds}
    return holding


def _solve(claims: list[Claim]) -> list[bool]:
    """With Yosys's SAT solver. All the claims are of one unit, or of none."""
    use = claims[0].use
    files = {"miters.v": render("miter.v.j2", build.templates(), {"miters": list(map(Miter, claims))})}
    files |= {} if isinstance(use, Existing) else {"unit.v": build.verilog(use.proposal)}
    commands = [f"read_verilog {' '.join(files)}", "proc", "memory_collect", "memory_map", "flatten"]
    # Adders that both sides feed alike become one: a chain of them is too hard for the solver.
    commands += ["opt -keepdc", "simplemap", "opt -keepdc -fast"]
    commands += [f"sat -timeout {TIMEOUT_SECONDS} -prove equal 1 miter{n}" for n in range(len(claims))]

    def run(folder: Path) -> list[bool]:
        return yosys.proved(yosys.run_script(commands, files, folder))

    return list(cached_json("prove", [files, commands, yosys_version()], run))


@lru_cache(1 << 12)
def _has_equal_polynomials(claim: Claim) -> bool:
    """A much quicker proof, which serves for the ratified instructions that neither add nor compare."""
    use, sequence = claim
    if not isinstance(use, Existing):
        return False
    xlen = sequence.xlen
    values = {f"in{n}": polynomials.variable(n, bits, xlen) for n, bits in enumerate(sequence.inputs)}

    def value(operand: int | str) -> polynomials.Bits:
        return values[operand] if isinstance(operand, str) else polynomials.constant(operand, xlen)

    for n, step in enumerate(sequence.operations):
        result = polynomials.evaluated(step.formula, list(map(value, step.operands)), xlen)
        if step.load:
            result = polynomials.tabulated(partial(_entry, step.mnemonic, step.load, xlen), result)
        if None in result:
            return False
        values[f"v{n}"] = result
    sources = [value(0 if n is None else f"in{sequence.sources[n]}") for n in use.binding]
    return result == polynomials.evaluated(use.formula, sources, xlen)


def _entry(mnemonic: str, load: TableRead, xlen: int, address: int) -> int | None:
    width = LOAD_BYTES[mnemonic]
    entry = load.table.entry(signed(address, xlen), width)
    return entry if entry is None or mnemonic.endswith("u") else signed(entry, 8 * width) & ones(xlen)
