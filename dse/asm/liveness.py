"""Which registers hold values that still matter. A set of registers is a mask with a bit for each."""

from collections.abc import Callable, Collection, Sequence

from dse.asm.blocks import Block
from dse.asm.registers import ALL

# Given what is live at the start of every block, what is live after this block's body.
LiveAtExit = Callable[[Block, dict[Block, int]], int]


def live_after(
    blocks: Sequence[Block], at_exit: LiveAtExit, opaque: Collection[Block] = ()
) -> dict[Block, int]:
    """Works backwards until nothing changes. An `opaque` block may read any register."""
    summaries = {block: block.reads_and_writes() for block in blocks}
    live_in = dict.fromkeys(blocks, 0)
    live_out = dict(live_in)
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live_out[block] = at_exit(block, live_in)
            reads, writes = summaries[block]
            before = ALL if block in opaque else reads | live_out[block] & ~writes
            changed |= before != live_in[block]
            live_in[block] = before
    return live_out
