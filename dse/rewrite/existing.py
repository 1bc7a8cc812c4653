"""Finds the base instructions, and the rows of the instruction table, that compute a pattern.

They are compared by their values on samples, so the spelling does not matter. Before one replaces any code,
it is proved equal to that code.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from dse.catalog.platform import built_in_platform
from dse.rewrite.algebra.integers import Sample, formula_value, samples, value_of
from dse.rewrite.algebra.meanings import row_formula
from dse.rewrite.algebra.operations import MEMO, signed
from dse.rewrite.algebra.semantics import Formula
from dse.rewrite.algebra.words import REGISTERS, Word, ones

BASE = "base"
STATUSES = (BASE, "ratified", "draft", "custom")
IMMEDIATES = range(-2048, 2048)
_ON_REGISTERS = "add sub and or xor sll srl sra slt sltu mul mulh mulhu"
_SHIFTS = "slli srli srai"

# For each register that an instruction reads, the pattern's register that it gets. None stands for zero.
Binding = tuple[int | None, ...]


class Existing(NamedTuple):
    """An instruction, with the operands that make it compute some pattern."""

    mnemonic: str
    immediates: tuple[int, ...]
    binding: Binding
    formula: Formula
    status: str = BASE
    unit: str = ""

    def value(self, sample: Sample, xlen: int) -> int:
        return formula_value(self.formula, [0 if n is None else sample[n] for n in self.binding], xlen)


@lru_cache(MEMO)
def equals(pattern: Word) -> tuple[Existing, ...]:
    """Base instructions come first, then ratified ones. Among each, the plainest use of one comes first."""
    xlen, registers = pattern.xlen, set(pattern.registers)
    suspects = [*_with_first_value(value_of(pattern, *samples(xlen)[0]), xlen), *_with_immediates(pattern)]
    found = [each for each in suspects if set(each.binding) - {None} == registers]
    for sample in samples(xlen):
        if not found:
            break
        value = value_of(pattern, *sample)
        found = [each for each in found if each.value(sample, xlen) == value]
    return tuple(sorted(found, key=lambda each: (STATUSES.index(each.status), len(each.binding))))


def is_base(pattern: Word) -> bool:
    return any(each.status == BASE for each in equals(pattern))


def ratified_equals(pattern: Word) -> list[Existing]:
    """Empty also if a base instruction computes the pattern."""
    return [] if is_base(pattern) else [each for each in equals(pattern) if each.status == "ratified"]


def _with_immediates(pattern: Word) -> Iterator[Existing]:
    """The base instructions whose immediates are too many to list. The pattern suggests which to try."""
    xlen = pattern.xlen
    if pattern.inputs != 1:
        return
    suggested = {value_of(pattern, 0), value_of(pattern, ones(xlen))}
    suggested |= {arg.constant for atom in pattern.atoms for arg in atom.args}
    for mnemonic, value in product(("addi", "andi", "ori", "xori", "slti", "sltiu", "addiw"), suggested):
        immediates = (signed(value, xlen),)
        if immediates[0] in IMMEDIATES and (formula := row_formula(mnemonic, 1, immediates, xlen)):
            yield Existing(mnemonic, immediates, (0,), formula)


@lru_cache(MEMO)
def _with_first_value(value: int, xlen: int) -> list[Existing]:
    """Without those that their operands make constant, as `xor rd, rs1, rs1` is."""
    found = _by_first_value(xlen).get(value, ())
    return [each for each in found if any(each.value(sample, xlen) != value for sample in samples(xlen))]


@cache
def _by_first_value(xlen: int) -> dict[int, list[Existing]]:
    found = defaultdict(list)
    for mnemonic, sources, immediates, status, unit in _instructions(xlen):
        if (formula := row_formula(mnemonic, sources, immediates, xlen)) is not None:
            for binding in _bindings(sources):
                each = Existing(mnemonic, immediates, binding, formula, status, unit)
                found[each.value(samples(xlen)[0], xlen)].append(each)
    return found


def _instructions(xlen: int) -> Iterator[tuple[str, int, tuple[int, ...], str, str]]:
    """The mnemonic, number of sources, immediates, status and unit of each."""
    for suffix, width in {"": xlen, "w": 32}.items():
        yield from ((name + suffix, 2, (), BASE, "") for name in _ON_REGISTERS.split())
        yield from ((name + suffix, 1, (n,), BASE, "") for name in _SHIFTS.split() for n in range(width))
    for row in built_in_platform().instructions(xlen):
        if row.writes_rd and not row.reads_rd:
            for immediates in product(*(range(field.highest + 1) for field in row.immediates)):
                yield row.name, len(row.sources), immediates, row.status, row.unit


@cache
def _bindings(sources: int) -> list[Binding]:
    """Each way to give an instruction a pattern's registers, which are numbered without gaps."""

    def has_no_gap(binding: Binding) -> bool:
        used = set(binding) - {None}
        return bool(used) and used == set(range(len(used)))

    return list(filter(has_no_gap, product((*range(len(REGISTERS)), None), repeat=sources)))
