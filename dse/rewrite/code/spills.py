"""Keeps values in the registers that a rewrite has freed, so that they need not come from memory again.

It asks nothing about whose address is known where. Two accesses are apart only if they count from the same
value and do not overlap, and nothing is remembered across a unit's state or a load that may read a device.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from dse.asm.allocation import ValueStep
from dse.asm.effects import Effect
from dse.asm.registers import ALL, RESERVED, SP, members
from dse.asm.schedule import Access
from dse.rewrite.code.graph import Graph

USABLE = members(ALL & ~RESERVED)
LOAD_OF_WHOLE_REGISTER = {("sw", 32): "lw", ("sd", 64): "ld"}  # by the store and XLEN


class Unspilled(NamedTuple):
    steps: list[ValueStep]
    results: dict[int, int]  # the node that each live register must hold at the end
    trailing: list[str]  # the comments that no step follows any more


def without_spills(graph: Graph, steps: Sequence[ValueStep], devices: Collection[int]) -> Unspilled | None:
    """The rewritten steps without the loads and stores that they can spare. None if there are none.

    Those that the old code could have spared too stay, and the registers for that stay unused. So better
    allocation is not taken for a proposal's gain.
    """
    if not (reloads := dict(_reloads(steps, devices, graph.xlen))):
        return None
    old = [ValueStep(node, graph.operands[node], graph.line(node)) for node in graph.nodes]
    spare_before = _affordable(old, graph.results, dict(_reloads(old, devices, graph.xlen)), ())
    spare = _affordable(steps, graph.results, reloads, spare_before) - spare_before
    if not spare:
        return None
    stores = _overwritten(steps, spare) - _overwritten(old, spare_before)
    kept, holders, comments = [], dict[int, int](), tuple[str, ...]()
    for step in steps:
        comments += step.line.above
        if step.node in spare:
            holders[step.node] = holders.get(reloads[step.node], reloads[step.node])
        elif step.node not in stores:
            operands = tuple(holders.get(node, node) for node in step.operands)
            kept.append(ValueStep(step.node, operands, replace(step.line, above=comments)))
            comments = ()
    results = {register: holders.get(node, node) for register, node in graph.results.items()}
    return Unspilled(kept, results, list(comments))


def _access(step: ValueStep) -> Access | None:
    offsets = step.line.instruction.accessed_bytes
    return Access(step.operands[-1], offsets) if offsets else None


def _reloads(steps: Sequence[ValueStep], devices: Collection[int], xlen: int) -> Iterator[tuple[int, int]]:
    """Each load whose value the block has had before, and the node that had it last."""
    holders: dict[tuple[str, Access], int] = {}  # by the load that would give each
    for step in steps:
        instruction, access = step.line.instruction, _access(step)
        if instruction.effect is Effect.COMPUTE:
            continue
        if access and instruction.effect is Effect.STORE:
            holders = {load: node for load, node in holders.items() if access.is_apart_from(load[1])}
            if mnemonic := LOAD_OF_WHOLE_REGISTER.get((instruction.mnemonic, xlen)):
                holders[mnemonic, access] = step.operands[0]
        elif access and instruction.writes and step.node not in devices:
            if (load := (instruction.mnemonic, access)) in holders:
                yield step.node, holders[load]
            holders[load] = step.node
        else:
            holders.clear()


def _affordable(
    steps: Sequence[ValueStep], results: Mapping[int, int], reloads: Mapping[int, int], first: Collection[int]
) -> set[int]:
    """The reloads for whose wait there is a register: the `first` ones, and then those that wait least."""
    born = {step.node: position for position, step in enumerate(steps) if step.line.instruction.writes}
    dies = {node: position + 1 for node, position in born.items()}
    dies |= {node: position for position, step in enumerate(steps) for node in step.operands}
    dies |= dict.fromkeys(results.values(), len(steps))
    changes = [0] * (len(steps) + 1)
    for node in (*USABLE, *born):
        changes[born.get(node, 0)] += 1
        changes[dies.get(node, 0)] -= 1
    held = list(accumulate(changes))  # how many registers are taken after each step
    waits = {load: range(dies[holder], born[load]) for load, holder in reloads.items()}
    affordable = set()
    for load in sorted(waits, key=lambda load: (load not in first, len(waits[load]))):
        if all(held[position] < len(USABLE) for position in waits[load]):
            affordable.add(load)
            for position in waits[load]:
                held[position] += 1
    return affordable


def _overwritten(steps: Sequence[ValueStep], spared: Collection[int]) -> set[int]:
    """The stores to the stack that the block repeats before anything may read them, but the spared loads."""
    found, unread = set(), dict[Access, int]()
    for step in steps:
        effect, access = step.line.instruction.effect, _access(step)
        if effect is Effect.COMPUTE or step.node in spared:
            continue
        if access is None or access.base != SP:
            unread.clear()
        elif effect is Effect.LOAD:
            unread = {place: store for place, store in unread.items() if access.is_apart_from(place)}
        else:
            if access in unread:
                found.add(unread[access])
            unread[access] = step.node
    return found
