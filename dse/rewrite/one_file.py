"""Puts proposals into one file of a build whose other files are out of sight.

The matches are those of `code`. But functions are seen as in `offered`, which assumes nothing of the others.
"""

from dataclasses import dataclass, replace

from dse.asm.blocks import AssemblyFile, Block, Line
from dse.asm.compiled import CompiledFile
from dse.asm.functions import NotUnderstood
from dse.asm.rodata import ConstantTable
from dse.rewrite.code.analysis import Matched
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import find_matches
from dse.rewrite.code.regroup import regrouped
from dse.rewrite.code.replace import BlockReplacer, Claim
from dse.rewrite.offered.frame import knowledge_before
from dse.rewrite.offered.leftovers import remove_leftovers
from dse.rewrite.offers import most_inputs


@dataclass(frozen=True)
class _OwnTables:
    compiled: CompiledFile

    def table(self, file: AssemblyFile, symbol: str) -> ConstantTable | None:
        return self.compiled.table(symbol)


def with_proposals(file: CompiledFile, replacer: BlockReplacer, xlen: int) -> list[Claim]:
    """Changes the file, and returns what is yet to be proved."""
    tables, inputs, claims = _OwnTables(file), most_inputs(replacer.offers), list[Claim]()
    for name in file.outline.functions:
        try:
            function = file.function(name)
        except NotUnderstood:
            continue
        known, live_out, earlier = knowledge_before(function, xlen), function.live_out(), len(claims)
        for block in (block for block in function.blocks if len(block.body) > 1):
            graph = Graph(block, live_out[block], tuple(known[block].registers))
            graphs = filter(None, [graph, regrouped(graph)])
            body = replacer.best_body(Matched(each, find_matches(each, tables, inputs)) for each in graphs)
            if body and len(body.lines) < len(block.body):
                claims += body.claims
                _set_body(block, body.lines, body.trailing)
        if len(claims) > earlier:
            remove_leftovers(function, xlen)
            file.keep(function)
    return list(dict.fromkeys(claims))


def _set_body(block: Block, lines: list[Line], trailing: list[str]) -> None:
    """Debugging labels keep their order, also where a line has moved ahead of others."""
    notes = iter([note for line in block.body for note in line.above])
    block.body = [replace(line, above=tuple(next(notes) for _ in line.above)) for line in lines]
    block.below = (*trailing, *block.below)
