"""Orders a changed block's instructions and gives them registers again.

A new instruction reads its sources later than the old ones did, when their registers may have been reused,
and removing instructions can put a load right before its use.
"""

from collections import defaultdict
from dataclasses import dataclass

from dse.render.listing import REGISTERS
from dse.rewrite.code.graph import ENTRIES, Graph
from dse.rewrite.code.instructions import Instruction, Kind
from dse.rewrite.code.program import Line
from dse.rewrite.code.registers import ALL, RESERVED, members

REACH = 12  # how far to look for an instruction that can follow a load


@dataclass(frozen=True)
class Step:
    node: int
    operands: tuple[int, ...]
    line: Line


class Crowded(Exception):
    """No register is free for this node."""

    def __init__(self, node: int) -> None:
        self.node = node


def fill_stalls(graph: Graph, steps: list[Step], fixed: set[int]) -> tuple[list[Step], dict[int, int]]:
    """The new order, and the load after which each moved node now stands.

    Stalls that the block had before are left, so that better scheduling is not taken for a proposal's gain.
    """
    steps, moved = list(steps), {}
    for position in range(len(steps) - 2):
        load = steps[position]
        stalls = load.line.instruction.kind is Kind.LOAD and load.node in steps[position + 1].operands
        if not stalls or load.node in graph.operands[load.node + 1]:
            continue
        passed, passed_effect = {load.node}, False
        for later, step in enumerate(steps[position + 1 : position + REACH], position + 1):
            kind = step.line.instruction.kind
            is_free = kind is Kind.PURE or (kind is Kind.LOAD and not passed_effect)
            if is_free and passed.isdisjoint(step.operands) and step.node not in fixed:
                steps.insert(position + 1, steps.pop(later))
                moved[step.node] = load.node
                break
            passed.add(step.node)
            passed_effect |= kind is Kind.EFFECT
    return steps, moved


def allocate(graph: Graph, steps: list[Step]) -> list[Line]:
    """A linear scan that keeps each old register where it can, and ends with moves where it could not."""
    end = len(steps)
    last_use = {node: position for position, step in enumerate(steps) for node in step.operands}
    last_use |= dict.fromkeys(graph.results.values(), end)
    claims: dict[int, list[int]] = defaultdict(list)  # where each register was written, the nearest last
    for position in reversed(range(end)):
        claims[steps[position].line.instruction.writes].append(position)
    defined = {step.node: position for position, step in enumerate(steps)}
    due = {number: defined.get(node, 0) for number, node in graph.results.items()}
    home = {number: number for number in range(ENTRIES)}
    busy_until = {number: last_use.get(number, 0) for number in members(ALL & ~RESERVED)}

    def choose(step: Step, position: int, until: int) -> int:
        def rank(number: int) -> tuple[bool, bool, int]:
            is_old = number == step.line.instruction.writes
            deadline = due.get(number, end)
            spares_result = deadline >= until or deadline == position or (deadline < position and until < end)
            slack = (claims[number] or [end])[-1] - until
            return spares_result, is_old, end - slack if slack >= 0 else slack

        free = [number for number, busy in busy_until.items() if busy <= position]
        if not free:
            raise Crowded(step.node)
        return max(free, key=rank)

    lines: list[Line] = []
    for position, step in enumerate(steps):
        instruction, written = step.line.instruction, 0
        if instruction.writes:
            claims[instruction.writes].pop()
            until = last_use.get(step.node, position)
            written = home[step.node] = choose(step, position, until)
            busy_until[written] = until
        lines.append(step.line.renamed(written, tuple(home[node] for node in step.operands)))
    misplaced = {to: home[node] for to, node in graph.results.items() if home[node] != to}
    return lines + [Line(Instruction(Kind.EFFECT, text.split()[0], text)) for text in _moves(misplaced)]


def _moves(sources: dict[int, int]) -> list[str]:
    """Copies all the sources to their registers as if at once."""
    lines = []
    while sources:
        to = next((number for number in sources if number not in sources.values()), None)
        if to is not None:
            lines.append(f"mv {REGISTERS[to]}, {REGISTERS[sources.pop(to)]}")
            continue
        to, source = sources.popitem()
        a, b = REGISTERS[to], REGISTERS[source]
        lines += [f"xor {a}, {a}, {b}", f"xor {b}, {b}, {a}", f"xor {a}, {a}, {b}"]
        renamed = {other: source if old == to else old for other, old in sources.items()}
        sources = {other: old for other, old in renamed.items() if other != old}
    return lines
