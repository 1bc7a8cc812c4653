"""A replaced sequence as it was written, apart from its registers: what a unit must be proved equal to."""

from itertools import product
from typing import NamedTuple

from dse.rewrite.algebra.operations import address_parts, masked, substituted
from dse.rewrite.algebra.semantics import Formula, evaluated
from dse.rewrite.algebra.words import Word, ones, register
from dse.rewrite.code.flow import is_known
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.instructions import Kind
from dse.rewrite.code.matches import Match, looked_up
from dse.rewrite.code.program import Program
from dse.rewrite.code.rodata import Table


class Load(NamedTuple):
    table: Table  # its symbol counts as address 0
    lowest: int
    varying: int  # the bits in which an address, less the lowest, can be 1


class Operation(NamedTuple):
    mnemonic: str
    formula: Formula  # for a load, of its address
    operands: tuple[int | str, ...]  # constants, inputs ("in0", "in1") and earlier results ("v0", ...)
    load: Load | None


class Sequence(NamedTuple):
    inputs: tuple[int, ...]  # the bits of each that can be 1
    sources: tuple[int, ...]  # the input for each of the match's sources
    operations: tuple[Operation, ...]


def sequence_of(match: Match, graph: Graph, program: Program) -> Sequence:
    """Assumes as little of the inputs as it can, so that one proof serves many matches."""
    xlen, leaves = program.xlen, match.cut.leaves
    sources = tuple(map(leaves.index, match.sources))
    supports = [graph.facts[leaf].support for leaf in leaves]
    assumptions = [(ones(xlen), ones(-(-bits.bit_length() // 8) * 8), bits) for bits in supports]
    for inputs in product(*map(dict.fromkeys, assumptions)):
        operands = [masked(register(n, xlen), bits) for n, bits in enumerate(inputs)]
        operations, value = _followed(match, operands, graph, program)
        if value is substituted(match.pattern, operands[sources[0]], operands[sources[-1]]):
            break
    return Sequence(inputs, sources, tuple(operations))


def _followed(
    match: Match, inputs: list[Word], graph: Graph, program: Program
) -> tuple[list[Operation], Word | None]:
    """The instructions from the leaves to the root, and their value; None if a load can leave its table."""
    names: dict[int, int | str] = {leaf: f"in{n}" for n, leaf in enumerate(match.cut.leaves)}
    values = dict(zip(match.cut.leaves, inputs, strict=True))
    operations: list[Operation] = []

    def visit(node: int) -> bool:
        if node in names:
            return True
        if is_known(fact := graph.facts[node]):
            parts = address_parts(fact)
            names[node], values[node] = parts[1] if parts else fact.constant, fact
            return True
        instruction, operands, load = graph.instruction(node), graph.operands[node], None
        if instruction.formula is None or not all(map(visit, operands)):
            return False
        value = evaluated(instruction.formula, values[operands[0]], values[operands[-1]])
        if instruction.kind is Kind.LOAD:
            symbol, offset, index = address_parts(value) or ("", 0, value)
            table = program.table(graph.block.file, symbol)
            if not table or not (entry := looked_up(table, offset, index, instruction.mnemonic)):
                return False
            load, value = Load(table, offset + (index.constant & ~index.varying), index.varying), entry
        names[node], values[node] = f"v{len(operations)}", value
        read = tuple(names[operand] for operand in operands)
        operations.append(Operation(instruction.mnemonic, instruction.formula, read, load))
        return True

    return (operations, values[match.root]) if visit(match.root) else ([], None)
