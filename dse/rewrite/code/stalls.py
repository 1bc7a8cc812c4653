"""Fills the stalls that rewriting opens: removing instructions can put a load right before its use."""

from collections.abc import Collection

from dse.asm.allocation import ValueStep
from dse.asm.schedule import Reach, Slot, fill_stalls
from dse.rewrite.code.graph import Graph

# Each move lengthens a value's life, so the reach is short.
# A stall that a move opens lies ahead, and gets its turn.
REACH = Reach(ahead=12, back=0, may_open_stall=True)


def without_new_stalls(
    graph: Graph, steps: list[ValueStep], unmovable: Collection[int]
) -> tuple[list[ValueStep], dict[int, int]]:
    """The steps in a new order, and for each node that moved, the load that it now follows.

    Stalls that the block had before are left, so that better scheduling is not taken for a proposal's gain.
    """

    def is_new_stall(load: ValueStep) -> bool:
        return load.node + 1 not in graph.nodes or load.node not in graph.operands[load.node + 1]

    def slot(step: ValueStep) -> Slot[ValueStep]:
        is_replaced = step.line.instruction is not graph.instruction(step.node)
        is_opaque = graph.is_opaque(step.node)
        return Slot(
            step,
            reads=frozenset(step.operands),
            writes=frozenset((step.node,)),
            loads=graph.is_load(step.node) and not is_replaced,
            stores=is_opaque,
            may_move=not is_opaque and step.node not in unmovable,
        )

    slots = list(map(slot, steps))
    moves = fill_stalls(slots, REACH, is_new_stall)
    return [slot.item for slot in slots], {filler.node: load.node for filler, load in moves}
