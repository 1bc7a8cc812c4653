"""Fills the stall after a load with a nearby independent instruction.

The one method serves two callers. A template's code is scheduled on its registers. A rewritten block is
scheduled on its values, before they get registers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from dse.asm.decoding import Decoder
from dse.asm.effects import Effect
from dse.asm.printing import text_of
from dse.asm.registers import ZERO
from dse.asm.syntax import Statement, parse

T = TypeVar("T")


class Access(NamedTuple):
    """The bytes that a load or store touches, counted from the address in `base`."""

    base: int
    offsets: range

    def is_apart_from(self, other: "Access") -> bool:
        overlap = self.offsets.start < other.offsets.stop and other.offsets.start < self.offsets.stop
        return self.base == other.base and not overlap


@dataclass(frozen=True)
class Slot(Generic[T]):
    """An instruction as the scheduler sees it. What it reads and writes are registers, or else values."""

    item: T  # whatever the caller wants back in the new order
    reads: frozenset[int]
    writes: frozenset[int] = frozenset()
    loads: bool = False
    stores: bool = False
    access: Access | None = None
    may_move: bool = True
    is_barrier: bool = False  # nothing moves across it

    def stalls(self, following: "Slot[T]") -> bool:
        return self.loads and not self.writes.isdisjoint(following.reads)

    def may_cross(self, other: "Slot[T]") -> bool:
        if other.is_barrier or self.writes & (other.reads | other.writes) or other.writes & self.reads:
            return False
        if (self.stores and (other.loads or other.stores)) or (self.loads and other.stores):
            return bool(self.access and other.access and self.access.is_apart_from(other.access))
        return True


class Reach(NamedTuple):
    """Where the scheduler looks for an instruction to put after a load."""

    ahead: int
    back: int
    may_open_stall: bool  # whether it takes one that stands between another load and its use


TEMPLATE_REACH = Reach(ahead=48, back=48, may_open_stall=False)


def fill_stalls(
    slots: list[Slot[T]], reach: Reach, is_wanted: Callable[[T], bool] = lambda _: True
) -> list[tuple[T, T]]:
    """Reorders the slots in place, after the loads that are wanted. Returns each moved item with its load."""
    moves = []
    for position in range(len(slots) - 1):
        load = slots[position]
        if not load.stalls(slots[position + 1]) or not is_wanted(load.item):
            continue
        if (source := _find_filler(slots, position, reach)) is not None:
            moves.append((slots[source].item, load.item))
            slots.insert(position + 1 if source > position else position, slots.pop(source))
    return moves


def schedule(text: str, decoder: Decoder) -> str:
    """The `schedule` filter of assembly templates."""
    slots: list[Slot[tuple[Statement, ...]]] = []
    comments: list[Statement] = []
    for statement in parse(text):
        if statement.mnemonic or statement.label:
            slots.append(_slot((*comments, statement), decoder))
            comments.clear()
        else:
            comments.append(statement)
    if comments:
        slots.append(_slot(tuple(comments), decoder))
    fill_stalls(slots, TEMPLATE_REACH)
    return text_of(statement for slot in slots for statement in slot.item)


def _find_filler(slots: list[Slot[T]], load: int, reach: Reach) -> int | None:
    """The nearest instruction after the load that can fill its stall, or else the nearest before it."""
    for later in range(load + 2, min(load + reach.ahead, len(slots))):
        if slots[later - 1].is_barrier:
            break
        if _fits(slots, later, load, reach):
            return later
    for earlier in range(load - 1, max(load - reach.back, -1), -1):
        if slots[earlier].is_barrier:
            break
        if _fits(slots, earlier, load, reach):
            return earlier
    return None


def _fits(slots: list[Slot[T]], source: int, load: int, reach: Reach) -> bool:
    filler = slots[source]
    if not filler.may_move or slots[load].stalls(filler) or filler.stalls(slots[load + 1]):
        return False
    opens_stall = 0 < source < len(slots) - 1 and slots[source - 1].stalls(slots[source + 1])
    if opens_stall and not reach.may_open_stall:
        return False
    crossed = slots[load + 1 : source] if source > load else slots[source + 1 : load + 1]
    return all(map(filler.may_cross, crossed))


def _slot(statements: tuple[Statement, ...], decoder: Decoder) -> Slot[tuple[Statement, ...]]:
    """The slot of the last statement. The others are the comments above it, which move with it."""
    statement = statements[-1]
    instruction = decoder.decode(statement)
    effect, offsets = instruction.effect, instruction.accessed_bytes
    if statement.label or effect not in (Effect.COMPUTE, Effect.LOAD, Effect.STORE):
        return Slot(statements, frozenset(statement.registers), may_move=False, is_barrier=True)
    return Slot(
        statements,
        reads=frozenset(instruction.reads),
        writes=frozenset((instruction.writes,)) - {ZERO},
        loads=effect is Effect.LOAD,
        stores=effect is Effect.STORE,
        access=Access(instruction.reads[-1], offsets) if offsets else None,
    )
