"""Which registers are live after each block, and what is known of them before it, on every path.

Calls within the program follow no convention: they are edges like any other. Only library routines, and
callers from outside, are taken to follow the standard one.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from dse.render.listing import LOAD_BYTES
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import MEMO, address_parts, masked, swapped
from dse.rewrite.algebra.semantics import evaluated
from dse.rewrite.algebra.words import SYMBOLIC, Word, ones
from dse.rewrite.code import registers
from dse.rewrite.code.instructions import Instruction, Kind
from dse.rewrite.code.program import Block, Program
from dse.rewrite.code.registers import ALL, RESERVED, members

# A fact is a word: a constant, an address, or rs1 masked with the bits that can be 1.
Facts = tuple[Word, ...]
WIDENINGS = (1, 4, 8, 16, 32, 64)


def is_known(fact: Word) -> bool:
    return not fact.inputs & ~SYMBOLIC


def fact_of(instruction: Instruction, operands: list[Word], xlen: int) -> Word:
    """What is known of an instruction's result."""
    anything = words.register(0, xlen)
    if instruction.kind is Kind.LOAD and instruction.mnemonic.endswith("u"):
        return masked(anything, ones(8 * LOAD_BYTES[instruction.mnemonic]))
    if instruction.kind is not Kind.PURE or instruction.formula is None:
        return anything
    a, b = [*operands, anything, anything][:2]
    if instruction.target and a is not words.symbol(instruction.target, xlen):
        return anything
    return _as_fact(evaluated(instruction.formula, a, swapped(b)))


@lru_cache(MEMO)
def _as_fact(word: Word) -> Word:
    if not word.inputs or (word.inputs == SYMBOLIC and address_parts(word)):
        return word
    return masked(words.register(0, word.xlen), word.support)


class Flow:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._targets = {block: program.blocks_at(block.file, block.target) for block in program.blocks}
        self._exported = {
            file.labels[label]
            for file in program.files.values()
            for label in file.exported & file.labels.keys()
        }
        self._call_sites: dict[Block, list[Block]] = defaultdict(list)
        for block in program.blocks:
            for callee in self._callees(block):
                self._call_sites[callee].append(block)
        entries = {*self._exported, *self._call_sites, *filter(_is_frozen, program.blocks)}
        self._bodies = {
            entry: self._reach([entry], calls=False) for entry in entries if not _is_frozen(entry)
        }
        self._adrift = self._reach(filter(_is_frozen, entries), calls=False)
        self._clobbers: dict[Block, int] = {}

    @cached_property
    def live_out(self) -> dict[Block, int]:
        """The registers whose values matter after each block's body, its exit included."""
        blocks = self.program.blocks
        summaries = {block: _reads_and_writes(block) for block in blocks}
        entries_of: dict[Block, list[Block]] = defaultdict(list)
        for entry, body in self._bodies.items():
            for block in body:
                entries_of[block].append(entry)
        live_in = dict.fromkeys(blocks, 0)
        live_out = dict(live_in)
        changed = True
        while changed:
            changed = False
            for block in reversed(blocks):
                live_out[block] = self._live_at_exit(block, live_in, entries_of[block]) | RESERVED
                reads, writes = summaries[block]
                before = ALL if _is_frozen(block) else reads | live_out[block] & ~writes
                changed |= before != live_in[block]
                live_in[block] = before
        return live_out

    @cached_property
    def facts(self) -> dict[Block, Facts]:
        xlen, blocks = self.program.xlen, self.program.blocks
        nothing = (words.constant(0, xlen), *[words.register(0, xlen)] * 31)
        facts = {block: nothing for block in blocks if block in self._exported or _is_frozen(block)}
        pending = set(facts)
        while pending:
            for block in blocks:
                if block in pending:
                    pending.remove(block)
                    for successor, outgoing in self._outgoing(block, facts[block], nothing):
                        joined = tuple(map(_join, facts.get(successor, outgoing), outgoing))
                        if joined != facts.get(successor):
                            facts[successor] = joined
                            pending.add(successor)
        return {block: facts.get(block, nothing) for block in blocks}

    def _callees(self, block: Block) -> list[Block]:
        return self._targets[block] if block.kind is Kind.CALL else []

    def _successors(self, block: Block) -> list[Block]:
        """Within its routine: a call is stepped over."""
        jumps = self._targets[block] if block.kind in (Kind.BRANCH, Kind.JUMP) else []
        falls = block.following if block.kind not in (Kind.JUMP, Kind.RETURN) else None
        return [*jumps, falls] if falls else jumps

    def _reach(self, entries: Iterable[Block], *, calls: bool) -> set[Block]:
        reached, pending = set(), list(entries)
        while pending:
            if (block := pending.pop()) not in reached:
                reached.add(block)
                pending += self._successors(block) + (self._callees(block) if calls else [])
        return reached

    def _live_at_exit(self, block: Block, live_in: dict[Block, int], entries: list[Block]) -> int:
        def after(site: Block) -> int:
            return live_in[site.following] if site.following else ALL

        def after_return() -> int:
            live = ALL if block in self._adrift else 0
            for entry in entries:
                live |= registers.SEEN_BY_CALLER if entry in self._exported else 0
                for site in self._call_sites.get(entry, ()):
                    live |= after(site)
            return live

        kind, targets = block.kind, self._targets[block]
        if kind in (Kind.UNKNOWN, Kind.ERRATIC) or (kind is Kind.BRANCH and not targets):
            return ALL
        if kind is Kind.RETURN:
            live = after_return()
        elif kind is Kind.JUMP:
            live = 0 if targets else after_return() | registers.ARGUMENTS | 1 << registers.NUMBERS["ra"]
        elif kind is Kind.CALL:
            live = 0 if targets else after(block) | registers.ARGUMENTS
        else:
            live = after(block)
        for target in targets:
            live |= live_in[target]
        return live | block.exit.instruction.read_mask if block.exit else live

    def _outgoing(self, block: Block, entry: Facts, nothing: Facts) -> list[tuple[Block, Facts]]:
        def without(lost: int) -> Facts:
            for number in members(lost):
                facts[number] = nothing[number]
            return tuple(facts)

        facts = list(entry)
        for line in block.body:
            if written := line.instruction.writes:
                operands = [facts[number] for number in line.instruction.reads]
                facts[written] = fact_of(line.instruction, operands, self.program.xlen)
        at_exit = without(self._written_by_exit(block))
        edges = [(callee, at_exit) for callee in self._callees(block)]
        for callee in self._callees(block):
            at_exit = without(self._clobbered_by(callee))
        return edges + [(successor, at_exit) for successor in self._successors(block)]

    def _written_by_exit(self, block: Block) -> int:
        if block.kind in (Kind.UNKNOWN, Kind.ERRATIC) or _is_frozen(block):
            return ALL
        if block.target and not self._targets[block]:
            return registers.CALLER_SAVED
        return 1 << block.exit.instruction.writes if block.exit else 0

    def _clobbered_by(self, callee: Block) -> int:
        if callee not in self._clobbers:
            self._clobbers[callee] = 0
            for block in self._reach([callee], calls=True):
                self._clobbers[callee] |= self._written_by_exit(block) | _reads_and_writes(block)[1]
        return self._clobbers[callee]


def _is_frozen(block: Block) -> bool:
    return block.section.frozen


def _reads_and_writes(block: Block) -> tuple[int, int]:
    """The registers that the body reads before it writes them, and those that it writes."""
    reads = writes = 0
    for line in block.body:
        reads |= line.instruction.read_mask & ~writes
        writes |= 1 << line.instruction.writes
    return reads, writes


def _join(first: Word, second: Word) -> Word:
    if first is second:
        return first
    bits = (first.support | second.support).bit_length()
    return masked(words.register(0, first.xlen), ones(next(width for width in WIDENINGS if width >= bits)))
