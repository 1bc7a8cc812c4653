"""Joins blocks into stretches of straight code, so that one instruction can replace a branch or a loop.

A short branch becomes a select, and a short loop with a constant count is written out. A stretch is only a
way to see the code: it takes the place of its blocks only if that leaves no select, and less code.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from dse.asm.blocks import Block, Line
from dse.asm.effects import Effect, MachineInstruction, computing
from dse.asm.flow import ControlFlow
from dse.asm.registers import ALL, ZERO
from dse.asm.values import ENTRIES
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.facts import Facts, fact_of
from dse.rewrite.code.meaning import SELECT, meaning_of

MAX_ARM = 8  # instructions on one side of a branch
MAX_LOOP_BODY, MAX_TRIPS = 16, 16
# For each branch: what it computes, whether with its operands exchanged, and whether it is taken on zero.
TESTS = {
    "bne": ("xor", False, False),
    "beq": ("xor", False, True),
    "blt": ("slt", False, False),
    "bge": ("slt", False, True),
    "bgt": ("slt", True, False),
    "ble": ("slt", True, True),
}


@dataclass(frozen=True)
class CodeStretch:
    """Control enters it at its first block. Registers from ENTRIES up are temporaries without a home."""

    blocks: tuple[Block, ...]
    body: tuple[Line, ...]
    successors: tuple[Block, ...]  # a branch's target comes first
    last: Block | None  # the block whose exit ends it, unless it simply goes on to its one successor
    branches: frozenset[Block] = frozenset()  # the blocks whose exits became selects
    loops: frozenset[Block] = frozenset()  # and those whose exits closed loops

    @property
    def head(self) -> Block:
        return self.blocks[0]

    @property
    def run(self) -> list[Block]:
        """The head, and as many of its other blocks as follow it in the text."""
        run = [self.head]
        while (following := run[-1].following) and following in self.blocks:
            run.append(following)
        return run

    def exits(self) -> dict[Block, list[str]]:
        """The lines that take the place of its blocks' exits, once the head holds all of the code."""
        exits: dict[Block, list[str]] = {block: [] for block in self.blocks if block is not self.last}
        if self.last is None and (end := self.run[-1]).following is not self.successors[0]:
            exits[end] = [f"    j {self._next_label}"]
        return exits

    @property
    def can_be_laid_out(self) -> bool:
        if self.last:
            return self.last in self.run
        return self.run[-1].following is self.successors[0] or bool(self._next_label)

    @property
    def _next_label(self) -> str:
        """Empty if its successor has none in this file, or only numbered ones."""
        labels = self.head.file.labels.items()
        return next((name for name, block in labels if block is self.successors[0] and "/" not in name), "")


class _Speculation(NamedTuple):
    lines: list[Line]
    results: dict[int, tuple[int, int]]  # for each register written, where its value from each body is


class Straightener:
    def __init__(self, flow: ControlFlow, facts: Mapping[Block, Facts]) -> None:
        self._flow, self._facts = flow, facts
        self._numbers = {block: number for number, block in enumerate(flow.blocks)}
        self._temporaries = count(ENTRIES)
        self._called = flow.exported | {callee for block in flow.blocks for callee in flow.callees(block)}
        self._edges = Counter(successor for block in flow.blocks for successor in flow.successors(block))

    def stretches(self, blocks: Sequence[Block], refused: Collection[Block] = ()) -> list[CodeStretch]:
        """Each of the blocks is in one of them. The exits of the `refused` blocks stay."""
        alone = {block: self._alone(block) for block in blocks}
        pieces, edges = dict(alone), Counter({block: self._edges[block] for block in blocks})
        edges.update(self._called.intersection(blocks))
        changed = True
        while changed:
            changed = False
            for head in reversed(blocks):
                while head in pieces and (grown := self._grown(pieces[head], pieces, edges, refused)):
                    for piece in filter(None, [pieces.pop(block, None) for block in grown.blocks]):
                        edges.subtract(piece.successors)
                    edges.update(grown.successors)
                    pieces[head], changed = grown, True
        found: list[CodeStretch] = []
        for piece in (pieces[block] for block in blocks if block in pieces):
            is_of_use = (piece.branches or piece.loops) and piece.can_be_laid_out
            found += [self._pruned(piece)] if is_of_use else map(alone.__getitem__, piece.blocks)
        return found

    def live_out(self, stretch: CodeStretch) -> int:
        if stretch.last or len(stretch.blocks) == 1:
            return self._flow.live_out[stretch.last or stretch.head]
        (successor,) = stretch.successors
        reads, writes = successor.reads_and_writes()
        return ALL if successor.is_frozen else reads | self._flow.live_out[successor] & ~writes

    def branches_of(self, lines: Iterable[Line]) -> set[Block]:
        """The blocks whose exits the selects among the lines stand for."""
        selects = (line.instruction for line in lines if line.instruction.mnemonic == SELECT)
        return {self._flow.blocks[n] for each in selects for n in each.immediates if isinstance(n, int)}

    def _alone(self, block: Block) -> CodeStretch:
        successors = tuple(self._flow.successors(block))
        is_plain_jump = block.exit is not None and block.exit.instruction.mnemonic == "j"
        goes_on = len(successors) == 1 and (block.exit is None or is_plain_jump)
        return CodeStretch((block,), tuple(block.body), successors, None if goes_on else block)

    def _grown(
        self,
        piece: CodeStretch,
        pieces: Mapping[Block, CodeStretch],
        edges: Counter[Block],
        refused: Collection[Block],
    ) -> CodeStretch | None:
        """The piece with what follows it, if nothing else leads there."""
        after = [pieces.get(block) if block is not piece.head else None for block in piece.successors]
        private = [each if each and edges[each.head] == 1 else None for each in after]
        if piece.last:
            return self._with_selects(piece, *private) if _ends_in_test(piece, refused) else None
        if private[0]:
            joined = _joined([piece, private[0]], piece.body + private[0].body)
            return joined if joined.can_be_laid_out else None
        if (loop := after[0]) and edges[loop.head] == 2 and _ends_in_test(loop, refused):
            return self._with_loop(piece, loop) if loop.successors[0] is loop.head else None
        return None

    def _with_selects(self, piece: CodeStretch, *arms: CodeStretch | None) -> CodeStretch | None:
        assert piece.last and piece.last.exit
        taken, other = (arm if arm and self._only_computes(arm, MAX_ARM) else None for arm in arms)
        for sides in ((taken, other), (taken, None), (None, other)):
            if any(sides) and len(set(map(_ending, sides, piece.successors))) == 1:
                break
        else:
            return None
        test, is_taken_on_zero = _test(piece.last.exit.instruction, next(self._temporaries))
        bodies = [side.body if side else () for side in sides]
        both = self._speculated(*(reversed(bodies) if is_taken_on_zero else bodies))
        selects = [
            computing("mv", register, (first,))
            if first == second
            else computing(SELECT, register, (test.writes, first, second), (self._numbers[piece.last],))
            for register, (first, second) in both.results.items()
        ]
        # Where the compiler gave each side a copy of a loop's end, the copy that branches back stays.
        present = sorted(filter(None, sides), key=lambda side: side.successors[0] is piece.head)
        joined = _joined([piece, *present], (*piece.body, Line(test), *both.lines, *map(Line, selects)))
        return replace(joined, branches=joined.branches | {piece.last})

    def _with_loop(self, piece: CodeStretch, loop: CodeStretch) -> CodeStretch | None:
        assert loop.last and loop.last.exit
        if not self._only_computes(loop, MAX_LOOP_BODY):
            return None
        facts = dict(enumerate(self._facts[piece.head]))
        test, repeats_on_zero = _test(loop.last.exit.instruction, next(self._temporaries))
        _follow(piece.body, facts)
        for trips in range(1, MAX_TRIPS + 1):
            _follow((*loop.body, Line(test)), facts)
            if facts[test.writes].terms:
                break
            if bool(facts[test.writes].constant) == repeats_on_zero:
                again = tuple(replace(line, above=()) for line in loop.body) * (trips - 1)
                joined = _joined([piece, loop], piece.body + loop.body + again)
                return replace(
                    joined, successors=loop.successors[1:], last=None, loops=joined.loops | {loop.last}
                )
        return None

    def _only_computes(self, piece: CodeStretch, limit: int) -> bool:
        xlen = self._facts[piece.head][ZERO].xlen
        return len(piece.body) <= limit and all(
            line.instruction.effect is Effect.COMPUTE and meaning_of(line.instruction, xlen) is not None
            for line in piece.body
        )

    def _speculated(self, *bodies: Iterable[Line]) -> _Speculation:
        """Runs both bodies into temporaries. What both of them compute is computed once."""
        lines, computed, renamings = [], dict[MachineInstruction, int](), []
        for body in bodies:
            renamed: dict[int, int] = {}
            for line in body:
                reads = tuple(renamed.get(number, number) for number in line.instruction.reads)
                if (key := line.instruction.with_registers(ZERO, reads)) not in computed:
                    computed[key] = next(self._temporaries)
                    lines.append(line.with_registers(computed[key], reads))
                renamed[line.instruction.writes] = computed[key]
            renamings.append(renamed)
        first, second = renamings
        written = sorted(number for number in {*first, *second} if number < ENTRIES)
        return _Speculation(lines, {n: (first.get(n, n), second.get(n, n)) for n in written})

    def _pruned(self, stretch: CodeStretch) -> CodeStretch:
        """Without loop counters, and the selects of registers that nothing reads."""
        live, kept = self.live_out(stretch), list[Line]()
        for line in reversed(stretch.body):
            instruction = line.instruction
            is_dead = instruction.effect is Effect.COMPUTE and not live >> instruction.writes & 1
            if not is_dead:
                kept.append(line)
                live = live & ~(1 << instruction.writes) | instruction.read_mask
            elif kept:
                kept[-1] = replace(kept[-1], above=line.above + kept[-1].above)
        return replace(stretch, body=tuple(reversed(kept)))


def _joined(pieces: Sequence[CodeStretch], body: tuple[Line, ...]) -> CodeStretch:
    """It ends as the last of them does."""
    return replace(
        pieces[-1],
        blocks=tuple(block for piece in pieces for block in piece.blocks),
        body=body,
        branches=frozenset().union(*(piece.branches for piece in pieces)),
        loops=frozenset().union(*(piece.loops for piece in pieces)),
    )


def _ending(side: CodeStretch | None, start: Block) -> object:
    """Where one side of a branch leads: to one block, or by a test to one of two."""
    if side is None or side.last is None:
        return side.successors[0] if side else start
    if not _ends_in_test(side, ()) or side.last.exit is None:
        return side.last
    test, is_taken_on_zero = _test(side.last.exit.instruction, ZERO)
    return test, side.successors[::-1] if is_taken_on_zero else side.successors


def _ends_in_test(piece: CodeStretch, refused: Collection[Block]) -> bool:
    last = piece.last
    return bool(
        last and last.exit_effect is Effect.BRANCH and last not in refused and len(piece.successors) == 2
    )


def _test(branch: MachineInstruction, register: int) -> tuple[MachineInstruction, bool]:
    """An instruction whose result decides the branch, and whether the branch is taken if that is zero."""
    op, is_exchanged, is_taken_on_zero = TESTS[branch.mnemonic[:3]]
    a, b = (*branch.reads, ZERO)[:2]
    op += "u" if op == "slt" and branch.mnemonic.endswith("u") else ""
    return computing(op, register, (b, a) if is_exchanged else (a, b)), is_taken_on_zero


def _follow(lines: Iterable[Line], facts: dict[int, Word]) -> None:
    for instruction in (line.instruction for line in lines if line.instruction.writes):
        facts[instruction.writes] = fact_of(
            instruction, [facts[n] for n in instruction.reads], facts[ZERO].xlen
        )
