"""Drops the set-up of masks and table addresses that rewriting left unread, so that the tables go too."""

from dse.asm.blocks import Block
from dse.asm.flow import ControlFlow
from dse.asm.listing import Listing
from dse.rewrite.code.meaning import meaning_of

SET_UP = ("li", "la", "lla", "lui", "addi", "add", "mv")


def without_idle_constants(listing: Listing, xlen: int) -> dict[str, str]:
    """Changes the listing, and returns its texts."""
    editable = [block for block in listing.blocks if not block.is_frozen]
    while True:
        live_out = ControlFlow(listing).live_out
        if not sum(_drop_idle_constants(block, live_out[block], xlen) for block in editable):
            return listing.texts({}, {})


def _drop_idle_constants(block: Block, live: int, xlen: int) -> int:
    """Returns how many instructions it dropped."""
    kept = set()
    for place, line in reversed(list(enumerate(block.body))):
        instruction = line.instruction
        is_read_later = live >> instruction.writes & 1
        if is_read_later or instruction.mnemonic not in SET_UP or meaning_of(instruction, xlen) is None:
            kept.add(place)
            live = live & ~(1 << instruction.writes) | instruction.read_mask
    dropped = len(block.body) - len(kept)
    block.keep_only(kept)
    return dropped
