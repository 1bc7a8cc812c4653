"""Puts proposed instructions into a whole program's assembly."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from dse.asm.blocks import Block, spelled
from dse.asm.decoding import Decoder
from dse.asm.listing import Listing
from dse.asm.mnemonics import Signature
from dse.rewrite.code.analysis import Analysis
from dse.rewrite.code.constants import without_idle_constants
from dse.rewrite.code.replace import BlockReplacer, Claim, NewBody
from dse.rewrite.code.stretches import CodeStretch


@dataclass(frozen=True)
class Rewritten:
    texts: dict[str, str]
    claims: list[Claim]


class _Change(NamedTuple):
    stretch: CodeStretch
    body: NewBody

    @property
    def saving(self) -> int:
        """In instructions of the text."""
        blocks, exits = self.stretch.blocks, self.exits
        old = sum(len(block.body) + bool(block.exit and block in exits) for block in blocks)
        return old - len(self.body.lines) - sum(map(len, exits.values()))

    @property
    def exits(self) -> dict[Block, list[str]]:
        return self.stretch.exits() if len(self.stretch.blocks) > 1 else {}


def rewrite(analysis: Analysis, replacer: BlockReplacer) -> Rewritten:
    changes = _changes(analysis, replacer, analysis.stretches, frozenset())
    if not changes:
        return Rewritten(analysis.texts, [])
    bodies: dict[Block, list[str]] = {}
    exits: dict[Block, list[str]] = {}
    for change in changes:
        bodies |= {block: [] for block in change.stretch.blocks}
        bodies[change.stretch.head] = spelled(change.body.lines) + change.body.trailing
        exits |= change.exits
    claims = list(dict.fromkeys(claim for change in changes for claim in change.body.claims))
    added = {use.mnemonic: Signature(True, len(use.binding), len(use.immediates)) for use, _ in claims}
    listing = Listing(analysis.listing.texts(bodies, exits), Decoder(analysis.instructions, added))
    return Rewritten(without_idle_constants(listing, analysis.instructions.xlen), claims)


def _changes(
    analysis: Analysis, replacer: BlockReplacer, stretches: Iterable[CodeStretch], refused: Collection[Block]
) -> list[_Change]:
    changes, straightener = [], analysis.straightener
    for stretch in (each for each in stretches if len(each.body) > 1):
        body = replacer.best_body(map(analysis.matched, analysis.graphs(stretch)))
        whole = [_Change(stretch, body)] if body else []
        if len(stretch.blocks) > 1:
            # A branch stays unless an instruction absorbed its select, and a loop if it is shorter so.
            unabsorbed = straightener.branches_of(body.lines if body else stretch.body)
            kept = {*refused, *(unabsorbed or stretch.loops or stretch.branches)}
            apart = _changes(analysis, replacer, straightener.stretches(stretch.blocks, kept), kept)
            if unabsorbed or not whole or whole[0].saving <= sum(each.saving for each in apart):
                whole = apart
        changes += [change for change in whole if change.saving > 0]
    return changes
