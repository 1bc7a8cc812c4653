"""How control passes between a program's blocks, and which registers are live after each.

Calls within the program follow no convention: they are edges like any other. Only library routines,
callers from outside and callers that a compiler wrote are taken to follow the standard one.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from dse.asm.blocks import Block
from dse.asm.effects import NOT_UNDERSTOOD, Effect
from dse.asm.listing import Listing
from dse.asm.liveness import live_after
from dse.asm.registers import ALL, CALLER_SAVED, RA, RESERVED, SCRATCH, SEEN_BY_CALLEE, SEEN_BY_CALLER


class ControlFlow:
    def __init__(self, listing: Listing) -> None:
        self.blocks = listing.blocks
        self._targets = {block: listing.blocks_at(block.file, block.target) for block in self.blocks}
        files = listing.files.values()
        self.exported = {file.labels[label] for file in files for label in file.exported & file.labels.keys()}
        self._call_sites: dict[Block, list[Block]] = defaultdict(list)
        for block in self.blocks:
            for callee in self.callees(block):
                self._call_sites[callee].append(block)
        # For each block, the entries of the routines that it is part of.
        self._entries_of: dict[Block, list[Block]] = defaultdict(list)
        for entry in {*self.exported, *self._call_sites}:
            for block in () if entry.is_frozen else self._reached_from([entry], into_calls=False):
                self._entries_of[block].append(entry)
        # A return from one of these blocks may lead anywhere.
        self._after_frozen = self._reached_from((b for b in self.blocks if b.is_frozen), into_calls=False)
        self._clobbered: dict[Block, int] = {}

    def callees(self, block: Block) -> list[Block]:
        return self._targets[block] if block.exit_effect is Effect.CALL else []

    def successors(self, block: Block) -> list[Block]:
        """The blocks that may run next in the same routine. A call is stepped over."""
        jumps = self._targets[block] if block.exit_effect in (Effect.BRANCH, Effect.JUMP) else []
        falls_through = block.exit_effect not in (Effect.JUMP, Effect.RETURN)
        return [*jumps, block.following] if falls_through and block.following else jumps

    def written_by_exit(self, block: Block) -> int:
        """The registers that the block's exit may change, without those of a callee in the program."""
        if block.exit_effect in NOT_UNDERSTOOD or block.is_frozen:
            return ALL
        if block.target and not self._targets[block]:
            return CALLER_SAVED
        return 1 << block.exit.instruction.writes if block.exit else 0

    def clobbered_by(self, callee: Block) -> int:
        """The registers that a call of this block may change."""
        if callee not in self._clobbered:
            self._clobbered[callee] = 0
            for block in self._reached_from([callee], into_calls=True):
                self._clobbered[callee] |= self.written_by_exit(block) | block.reads_and_writes()[1]
        return self._clobbered[callee]

    @cached_property
    def live_out(self) -> dict[Block, int]:
        """The registers whose values matter after each block's body, its exit included."""
        frozen = {block for block in self.blocks if block.is_frozen}
        return live_after(self.blocks, lambda block, live: self._live_at_exit(block, live) | RESERVED, frozen)

    def _reached_from(self, entries: Iterable[Block], *, into_calls: bool) -> set[Block]:
        reached, pending = set(), list(entries)
        while pending:
            if (block := pending.pop()) not in reached:
                reached.add(block)
                pending += self.successors(block) + (self.callees(block) if into_calls else [])
        return reached

    def _live_at_exit(self, block: Block, live_in: dict[Block, int]) -> int:
        effect, targets = block.exit_effect, self._targets[block]
        leaves_program = bool(block.target) and not targets
        if effect in NOT_UNDERSTOOD or (effect is Effect.BRANCH and leaves_program):
            return ALL
        if effect is Effect.RETURN:
            live = self._live_after_return(block, live_in)
        elif effect is Effect.JUMP:
            live = self._live_after_return(block, live_in) | SEEN_BY_CALLEE | 1 << RA if leaves_program else 0
        elif effect is Effect.CALL:
            live = _live_after(block, live_in) | SEEN_BY_CALLEE if leaves_program else 0
        else:
            live = _live_after(block, live_in)
        for target in targets:
            live |= live_in[target]
        return live | block.exit.instruction.read_mask if block.exit else live

    def _live_after_return(self, block: Block, live_in: dict[Block, int]) -> int:
        live = ALL if block in self._after_frozen else 0
        for entry in self._entries_of.get(block, ()):
            if entry in self.exported:
                live |= SEEN_BY_CALLER
            for site in self._call_sites.get(entry, ()):
                live |= _live_after(site, live_in) & ~self._lost_in_call(site, entry)
        return live

    def _lost_in_call(self, site: Block, callee: Block) -> int:
        """A compiled caller expects nothing in the temporaries that its callee writes."""
        return self.clobbered_by(callee) & SCRATCH if site.file.follows_convention else 0


def _live_after(block: Block, live_in: dict[Block, int]) -> int:
    return live_in[block.following] if block.following else ALL
