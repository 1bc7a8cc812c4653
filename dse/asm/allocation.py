"""Gives registers to the values of a block whose instructions have changed.

A new instruction reads its sources later than the old ones did, when their registers may have been reused.
So one pass over the block assigns all registers again. It keeps each value in its old register where it
can, and ends the block with moves for the results that it could not keep in theirs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dse.asm.blocks import Line
from dse.asm.effects import computing
from dse.asm.registers import ALL, RESERVED, ZERO, members
from dse.asm.values import ENTRIES


@dataclass(frozen=True)
class ValueStep:
    """Computes one node of a block's data flow from others. Its line still has the old registers."""

    node: int
    operands: tuple[int, ...]
    line: Line


class NoFreeRegister(Exception):
    def __init__(self, node: int) -> None:
        self.node = node


def allocate(steps: Sequence[ValueStep], results: Mapping[int, int]) -> list[Line]:
    """`results` has the node that each live register must hold at the end."""
    registers = _RegisterFile(steps, results)
    lines = []
    for position, step in enumerate(steps):
        written = registers.assign(step, position) if step.line.instruction.writes else ZERO
        lines.append(step.line.with_registers(written, tuple(registers.home[node] for node in step.operands)))
    homes = {register: registers.home[node] for register, node in results.items()}
    return lines + _parallel_moves({register: home for register, home in homes.items() if home != register})


class _RegisterFile:
    """Which register holds which value. Times are positions among the steps."""

    def __init__(self, steps: Sequence[ValueStep], results: Mapping[int, int]) -> None:
        self.end = len(steps)
        self.last_use = {node: position for position, step in enumerate(steps) for node in step.operands}
        self.last_use |= dict.fromkeys(results.values(), self.end)
        self.home = {number: number for number in range(ENTRIES)}
        self.busy_until = {number: self.last_use.get(number, 0) for number in members(ALL & ~RESERVED)}
        # When the value is computed that each live register must hold at the end.
        computed_at = {step.node: position for position, step in enumerate(steps)}
        self.result_due = {number: computed_at.get(node, 0) for number, node in results.items()}
        # When the old code goes on to write each register, with the nearest time last.
        self.old_writes: dict[int, list[int]] = defaultdict(list)
        for position in reversed(range(self.end)):
            self.old_writes[steps[position].line.instruction.writes].append(position)

    def assign(self, step: ValueStep, now: int) -> int:
        old_register = step.line.instruction.writes
        self.old_writes[old_register].pop()
        until = self.last_use.get(step.node, now)
        free = [number for number, busy in self.busy_until.items() if busy <= now]
        if not free:
            raise NoFreeRegister(step.node)

        def merit(number: int) -> tuple[bool, bool, int]:
            return self._spares_result(number, now, until), number == old_register, self._fit(number, until)

        chosen = self.home[step.node] = max(free, key=merit)
        self.busy_until[chosen] = until
        return chosen

    def _spares_result(self, number: int, now: int, until: int) -> bool:
        """Whether a value can stay in this register so long, and not keep the block's result out of it."""
        due = self.result_due.get(number, self.end)
        is_free_again_in_time = until <= due
        is_that_result = due == now
        result_went_elsewhere = due < now
        is_free_for_final_move = until < self.end
        return is_free_again_in_time or is_that_result or (result_went_elsewhere and is_free_for_final_move)

    def _fit(self, number: int, until: int) -> int:
        """Is highest for the register that the old code wants soonest after the value's last use.

        That leaves the longer gaps to longer-lived values. It is negative if the register is wanted earlier.
        """
        next_write = self.old_writes[number][-1] if self.old_writes[number] else self.end
        slack = next_write - until
        return self.end - slack if slack >= 0 else slack


def _parallel_moves(sources: dict[int, int]) -> list[Line]:
    """Copies to each register its source, as if all the copies happened at once."""
    instructions = []
    while sources:
        unread = next((number for number in sources if number not in sources.values()), None)
        if unread is not None:
            instructions.append(computing("mv", unread, (sources.pop(unread),)))
            continue
        # Only cycles are left. Three XORs exchange two registers without a third.
        a, b = sources.popitem()
        instructions += [computing("xor", to, (to, other)) for to, other in ((a, b), (b, a), (a, b))]
        exchanged = {to: b if source == a else source for to, source in sources.items()}
        sources = {to: source for to, source in exchanged.items() if to != source}
    return list(map(Line, instructions))
