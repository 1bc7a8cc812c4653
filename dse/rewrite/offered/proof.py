"""Proves that a replacement's instructions give what the old ones gave, for every input.

Both are written out instruction by instruction, with the table bytes from the program, and each bit of their
results is brought into algebraic normal form. A load is proved to stay within its table on the way.
"""

from dataclasses import dataclass
from functools import lru_cache, partial

from dse.asm.rodata import ConstantTable
from dse.rewrite.algebra import polynomials
from dse.rewrite.algebra.operations import signed
from dse.rewrite.algebra.polynomials import Bits
from dse.rewrite.algebra.semantics import Formula
from dse.rewrite.offered.frame import symbol_and_offset
from dse.rewrite.offered.network import Substitute, Tables, Value
from dse.rewrite.offered.table_reads import loaded


@dataclass(frozen=True)
class _Variable:
    support: int  # the bits that may be 0 or 1
    ones: int = 0  # those that are 1


@dataclass(frozen=True)
class _Constant:
    value: int
    table: ConstantTable | None = None  # for an address, which counts from this table's symbol


@dataclass(frozen=True)
class _Computed:
    mnemonic: str
    formula: Formula
    operands: tuple[int, ...]  # the places of earlier steps
    is_load: bool


_Step = _Variable | _Constant | _Computed


def is_proved(replacement: Substitute, tables: Tables) -> bool:
    steps: list[_Step] = []
    places: dict[Value, int] = {}

    def add(value: Value) -> int:
        if value not in places:
            steps.append(step_of(value))
            places[value] = len(steps) - 1
        return places[value]

    def step_of(value: Value) -> _Step:
        if not value.fact.inputs and not value.is_new:
            return _Constant(value.fact.constant)
        if (address := symbol_and_offset(value.fact)) and (table := tables(address[0])):
            return _Constant(address[1], table)
        if (
            (value.is_new or value in replacement.interior)
            and value.instruction
            and value.formula is not None
        ):
            operands = tuple(map(add, value.operands))
            return _Computed(value.instruction.mnemonic, value.formula, operands, value.is_load)
        return _Variable(value.support)

    old, new = add(replacement.root), add(replacement.result)
    return _agree(tuple(steps), old, new, replacement.root.fact.xlen)


@lru_cache(1 << 12)  # unrolled code asks for the same proofs again and again
def _agree(steps: tuple[_Step, ...], old: int, new: int, xlen: int) -> bool:
    """Shifts by a register have large polynomials, so each amount is proved on its own."""
    result = steps[new]
    if isinstance(result, _Computed) and isinstance(result.formula, tuple) and result.formula[0] == "ror":
        place = result.operands[-1]
        if len(result.operands) > 1 and isinstance(amount := steps[place], _Variable):
            cases = (
                _Variable(amount.support & -xlen, low) for low in range(xlen) if not low & ~amount.support
            )
            return all(
                _are_equal((*steps[:place], case, *steps[place + 1 :]), old, new, xlen) for case in cases
            )
    return _are_equal(steps, old, new, xlen)


def _are_equal(steps: tuple[_Step, ...], old: int, new: int, xlen: int) -> bool:
    values: list[Bits] = []
    bases: list[ConstantTable | None] = []  # the table, if any, to whose address each value is added
    variables = 0
    for step in steps:
        base = None
        if isinstance(step, _Variable):
            free, variables = polynomials.variable(variables, step.support, xlen), variables + 1
            bits = polynomials.evaluated(("xor", "a", step.ones), [free], xlen)
        elif isinstance(step, _Constant):
            bits, base = polynomials.constant(step.value, xlen), step.table
        else:
            bits = polynomials.evaluated(step.formula, [values[place] for place in step.operands], xlen)
            addresses = [place for place in step.operands if bases[place]]
            if addresses and (len(addresses) > 1 or not _only_adds(step, addresses[0])):
                return False
            base = bases[addresses[0]] if addresses else None
            if step.is_load:
                if base is None:
                    return False
                bits, base = polynomials.tabulated(partial(_entry, base, step.mnemonic, xlen), bits), None
        values.append(bits)
        bases.append(base)
    return values[old] == values[new] and None not in values[old] and not bases[old] and not bases[new]


def _only_adds(step: _Computed, address: int) -> bool:
    """Whether the result moves with the address, so that its true value does not matter."""
    source = "ab"[step.operands.index(address)]
    formula = step.formula
    return formula == source or (isinstance(formula, tuple) and formula[0] == "add" and source in formula[1:])


def _entry(table: ConstantTable, mnemonic: str, xlen: int, offset: int) -> int | None:
    return loaded(table, signed(offset, xlen), mnemonic, xlen)
