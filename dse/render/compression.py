"""Renames registers so that more instructions have a 16-bit form, most of which reach only x8 to x15.

Within a function, the registers that its frame saves are as free as the temporaries. So the renaming
exchanges such registers in the body alone, and adds or moves no instruction.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from dse.render import listing
from dse.render.listing import ARGUMENTS, LOAD_BYTES, REGISTERS, SAVED, STORE_BYTES, TEMPORARIES, Line

COMPRESSIBLE = frozenset(REGISTERS[8:16])
RESULTS = ("a0", "a1")
_WORD = re.compile(r"[\w.$]+")
_JUMP = re.compile(r"j|b(eq|ne|lt|ge|gt|le)[uz]?")
_PLAIN_DIRECTIVES = ("", ".section", ".globl", ".type", ".size", ".set")
_OPAQUE = re.compile(r"\.(macro|include)\b|\b(jalr|jr|tail|ecall|fp|x\d+)\b")


@dataclass(frozen=True)
class _Section:
    lines: Sequence[Line]

    @property
    def name(self) -> str:
        return next((line.label[:-1] for line in self.lines if line.label), "")

    @property
    def is_function(self) -> bool:
        return any(line.mnemonic == ".globl" for line in self.lines)

    @property
    def code(self) -> list[int]:
        return [index for index, line in enumerate(self.lines) if line.is_instruction]

    @property
    def calls(self) -> set[str]:
        return {line.operands for line in self.lines if line.mnemonic in ("call", "jal")}

    @property
    def exits(self) -> set[str]:
        """The targets of its jumps and branches that lie elsewhere."""
        jumps = [line for line in self.lines if _JUMP.fullmatch(line.mnemonic)]
        targets = {line.operands.rpartition(",")[2].strip() for line in jumps}
        return {name for name in targets if not name[:1].isdigit()} - {line.label[:-1] for line in self.lines}

    @property
    def is_plain(self) -> bool:
        """As `function` and `routine` write it: instructions alone, and one return."""
        mnemonics = [self.lines[index].mnemonic for index in self.code]
        return (
            all(line.is_instruction or line.mnemonic in _PLAIN_DIRECTIVES for line in self.lines)
            and (mnemonics.count("ret"), mnemonics[-1]) == (1, "ret")
            and sum(line.mnemonic == ".size" for line in self.lines) == 1
        )

    def frame(self) -> dict[str, tuple[int, int]]:
        """Each saved register, and the lines that store and restore it."""
        stores = self._transfers(self.code, STORE_BYTES)
        loads = self._transfers(self.code[-2::-1], LOAD_BYTES)
        return {_registers(slot)[0]: (stores[slot], loads[slot]) for slot in stores if slot in loads}

    def _transfers(self, order: Iterable[int], mnemonics: Collection[str]) -> dict[str, int]:
        def is_frame(index: int) -> bool:
            line = self.lines[index]
            moved = line.mnemonic in mnemonics and re.fullmatch(r"(ra|s\d+), \d+\(sp\)", line.operands)
            return bool(moved) or line.operands.startswith("sp, sp, ")

        frame = [index for index in takewhile(is_frame, order) if self.lines[index].mnemonic in mnemonics]
        return {self.lines[index].operands: index for index in frame}

    def body(self) -> list[int]:
        frame = {index for pair in self.frame().values() for index in pair} if self.is_function else set()
        return [index for index in self.code if index not in frame]


def favour_compressible(text: str, movable: Collection[str], no_result: Collection[str] = ()) -> str:
    """Renames only `movable` registers. `no_result` names the added instructions that write no register."""
    lines = listing.parse(text)
    starts = [0, *(index for index, line in enumerate(lines) if line.mnemonic == ".section"), len(lines)]
    sections = {start: _Section(lines[start:end]) for start, end in pairwise(starts)}
    code = {start: section for start, section in sections.items() if section.code}
    opaque = any(_OPAQUE.search(f"{line.mnemonic} {line.operands}") for line in lines)
    if opaque or not _has_clear_flow(code.values()):
        return text
    code = {start: section for start, section in code.items() if not section.exits}
    # Routines share registers with their callers, so all of those take one renaming.
    linked = [start for start, section in code.items() if section.calls or not section.is_function]
    for group in [linked, *([start] for start in code if start not in linked)]:
        body = [start + index for start in group for index in code[start].body()]
        free = _free([code[start] for start in group], movable, no_result)
        names = _best_names(Counter(_needs(lines[index]) for index in body), free)
        for index in body:
            lines[index] = _renamed(lines[index], names)
    return "".join(f"{line}\n" for line in lines)


def _has_clear_flow(code: Collection[_Section]) -> bool:
    """Only routines are called, and only a function without calls jumps away, to another function."""
    functions = {section.name for section in code if section.is_function}
    routines = {section.name for section in code} - functions
    return all(
        section.is_plain
        and section.calls <= routines
        and section.exits <= (functions if section.is_function and not section.calls else set())
        for section in code
    )


def _free(group: list[_Section], movable: Collection[str], no_result: Collection[str]) -> list[str]:
    """The registers that carry nothing into or out of the group's functions."""
    functions = [section for section in group if section.is_function]
    routine_lines = [line for section in group if not section.is_function for line in section.lines]
    named = {name for section in group for line in section.lines for name in _registers(line.operands)}
    free = {name for name in (*TEMPORARIES, *ARGUMENTS, *SAVED) if name in movable or name not in named}
    for function in functions:
        free -= set(SAVED) - set(function.frame())
        free -= set(ARGUMENTS) & _read_first([*function.lines, *routine_lines], no_result)
    return [name for name in REGISTERS if name in free and name not in RESULTS and functions]


def _read_first(lines: Iterable[Line], no_result: Collection[str]) -> set[str]:
    written: set[str] = set()
    read: set[str] = set()
    for line in lines:
        used = _registers(line.operands)
        only_reads = line.mnemonic in (*STORE_BYTES, *no_result) or listing.CONTROL.fullmatch(line.mnemonic)
        outputs = 0 if only_reads else 1
        read |= set(used[outputs:]) - written
        written |= set(used[:outputs])
    return read


def _needs(line: Line) -> frozenset[str]:
    """The registers that must be compressible to shorten the instruction; none if names change nothing."""
    mnemonic, used = line.mnemonic, _registers(line.operands)
    number = re.search(r", (-?(?:0x[0-9a-f]+|[1-9]\d*|0))(\(\w+\))?$", line.operands)
    immediate = int(number[1], 0) if number else None
    if mnemonic in ("lw", "sw", "ld", "sd"):
        size = (LOAD_BYTES | STORE_BYTES)[mnemonic]
        shortens = immediate in range(0, 32 * size, size)
    elif mnemonic in ("and", "or", "xor", "addw"):
        shortens = used[0] in used[1:]
    elif mnemonic in ("sub", "subw", "srli", "srai", "andi"):
        shortens = used[:1] == used[1:2] and (mnemonic != "andi" or immediate in range(-32, 32))
    else:
        shortens = mnemonic in ("beqz", "bnez")
    return frozenset(used if shortens else ())


def _best_names(needs: Counter[frozenset[str]], free: list[str]) -> dict[str, str]:
    """Climbs from the present holders of x8 to x15, and from the most needed registers."""

    def shortened(holders: frozenset[str]) -> int:
        return sum(count for need, count in needs.items() if need <= holders)

    def climb(holders: frozenset[str]) -> frozenset[str]:
        exchanged = [holders ^ {a, b} for a in free if a in holders for b in free if b not in holders]
        best = max([holders, *exchanged], key=shortened)
        return holders if best == holders else climb(best)

    fixed = COMPRESSIBLE - set(free)
    uses = Counter(name for need in needs.elements() for name in need)
    ranked = sorted(free, key=lambda name: (-uses[name], name not in COMPRESSIBLE))
    most_needed = fixed | set(ranked[: len(COMPRESSIBLE - fixed)])
    holders = max(climb(COMPRESSIBLE), climb(most_needed), key=shortened)
    pairs = list(zip(sorted(holders - COMPRESSIBLE), sorted(COMPRESSIBLE - holders), strict=True))
    return {old: new for a, b in pairs for old, new in ((a, b), (b, a))}


def _renamed(line: Line, names: dict[str, str]) -> Line:
    return replace(line, operands=_WORD.sub(lambda word: names.get(word[0], word[0]), line.operands))


def _registers(operands: str) -> list[str]:
    return [word for word in _WORD.findall(operands) if word in REGISTERS]
