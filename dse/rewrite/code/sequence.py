"""A replaced sequence as it was written, apart from its registers: what a unit must be proved equal to."""

from itertools import product
from typing import NamedTuple

from dse.asm.rodata import ConstantTable
from dse.rewrite.algebra.integers import look_alike
from dse.rewrite.algebra.operations import address_parts, masked, substituted
from dse.rewrite.algebra.semantics import Formula, evaluated
from dse.rewrite.algebra.words import Word, ones, register, whole_bytes
from dse.rewrite.code.facts import is_known
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match, looked_up


class TableRead(NamedTuple):
    table: ConstantTable  # its symbol counts as address 0
    lowest: int
    varying: int  # the bits in which an address, less the lowest, can be 1


class ReplacedInstruction(NamedTuple):
    mnemonic: str
    formula: Formula  # for a load, of its address
    operands: tuple[int | str, ...]  # constants, inputs ("in0", ...) and earlier results ("v0", ...)
    load: TableRead | None


class ReplacedSequence(NamedTuple):
    xlen: int
    inputs: tuple[int, ...]  # the bits of each that can be 1
    sources: tuple[int, ...]  # the input for each of the match's sources
    operations: tuple[ReplacedInstruction, ...]

    def __str__(self) -> str:
        return "; ".join(operation.mnemonic for operation in self.operations)


def sequence_of(match: Match, graph: Graph) -> ReplacedSequence:
    """Assumes as little of the inputs as it can, so that one proof serves many matches."""
    xlen, leaves = graph.xlen, match.cut.leaves
    sources = tuple(map(leaves.index, match.sources))
    supports = [graph.facts[leaf].support for leaf in leaves]
    # From the weakest to the strongest: any value, whole bytes, and just the bits that can be 1.
    assumptions = [(ones(xlen), whole_bytes(bits.bit_length()), bits) for bits in supports]
    for inputs in product(*map(dict.fromkeys, assumptions)):
        operands = [masked(register(n, xlen), bits) for n, bits in enumerate(inputs)]
        operations, value = _followed(match, operands, graph)
        if value and look_alike(value, substituted(match.pattern, tuple(operands[n] for n in sources))):
            break
    return ReplacedSequence(xlen, inputs, sources, tuple(operations))


def _followed(
    match: Match, inputs: list[Word], graph: Graph
) -> tuple[list[ReplacedInstruction], Word | None]:
    """The instructions from the leaves to the root, and their value; None if a load can leave its table."""
    names: dict[int, int | str] = {leaf: f"in{n}" for n, leaf in enumerate(match.cut.leaves)}
    values = dict(zip(match.cut.leaves, inputs, strict=True))
    operations: list[ReplacedInstruction] = []

    def visit(node: int) -> bool:
        if node in names:
            return True
        if is_known(fact := graph.facts[node]):
            parts = address_parts(fact)
            names[node], values[node] = parts[1] if parts else fact.constant, fact
            return True
        instruction, operands, load = graph.instruction(node), graph.operands[node], None
        formula = graph.formulas[node]
        if formula is None or not all(map(visit, operands)):
            return False
        value = evaluated(formula, tuple(values[operand] for operand in operands), graph.xlen)
        if graph.is_load(node):
            symbol, offset, index = address_parts(value) or ("", 0, value)
            table = graph.constants.get(symbol)
            if not table or not (entry := looked_up(table, offset, index, instruction.mnemonic)):
                return False
            load, value = TableRead(table, offset + (index.constant & ~index.varying), index.varying), entry
        names[node], values[node] = f"v{len(operations)}", value
        read = tuple(names[operand] for operand in operands)
        operations.append(ReplacedInstruction(instruction.mnemonic, formula, read, load))
        return True

    return (operations, values[match.root]) if visit(match.root) else ([], None)
