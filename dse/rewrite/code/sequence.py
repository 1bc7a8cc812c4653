"""A replaced sequence as it was written, apart from its registers: what a unit must be proved equal to."""

from typing import NamedTuple, cast

from dse.rewrite.algebra.operations import address_parts, masked
from dse.rewrite.algebra.semantics import Formula, evaluated
from dse.rewrite.algebra.words import Word, ones, register
from dse.rewrite.code.flow import is_known
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.instructions import Kind
from dse.rewrite.code.matches import Match, looked_up, oriented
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
    leaves, xlen = match.cut.leaves, program.xlen
    names: dict[int, int | str] = {leaf: f"in{n}" for n, leaf in enumerate(leaves)}
    values = {leaf: masked(register(n, xlen), graph.facts[leaf].support) for n, leaf in enumerate(leaves)}
    operations: list[Operation] = []

    def visit(node: int) -> None:
        fact = graph.facts[node]
        if is_known(fact):
            parts = address_parts(fact)
            names[node], values[node] = parts[1] if parts else fact.constant, fact
            return
        instruction, operands, load = graph.instruction(node), graph.operands[node], None
        assert instruction.formula is not None
        for operand in operands:
            if operand not in names:
                visit(operand)
        values[node] = evaluated(instruction.formula, values[operands[0]], values[operands[-1]])
        if instruction.kind is Kind.LOAD:
            symbol, offset, index = cast(tuple[str, int, Word], address_parts(values[node]))
            table = cast(Table, program.table(graph.block.file, symbol))
            load = Load(table, offset + (index.constant & ~index.varying), index.varying)
            values[node] = cast(Word, looked_up(table, offset, index, instruction.mnemonic))
        names[node] = f"v{len(operations)}"
        operations.append(
            Operation(
                instruction.mnemonic, instruction.formula, tuple(map(names.__getitem__, operands)), load
            )
        )

    visit(match.root)
    relies_on_widths = any(op.load or op.mnemonic == "or" for op in operations)
    relies_on_widths |= oriented(match.cut.word)[0] is not match.pattern
    inputs = tuple(graph.facts[leaf].support if relies_on_widths else ones(xlen) for leaf in leaves)
    return Sequence(inputs, tuple(map(leaves.index, match.sources)), tuple(operations))
