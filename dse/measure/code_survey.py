"""For each function that ran: its cost, the constants that it forms, and whom it called."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from dse.tools.elf import Elf
from dse.tools.gnu import Disassembled

_WORD_BITS = 32
_WORD_MASK = 0xFFFFFFFF
_UPPER_SHIFT = 12
_ADDING = ("addi", "addiw", "c.addi", "c.addiw")
_LEFT_SHIFTS = ("slli", "slliw", "c.slli")
_RIGHT_SHIFTS = ("srli", "srliw", "c.srli")
_ROTATIONS = ("rori", "roriw")
_JUMPS = ("jal", "c.jal", "c.j")


@dataclass
class CodeSurvey:
    """A function goes by its address, since static ones may share a name."""

    names: dict[int, str]
    cycles: Counter[int] = field(default_factory=Counter)
    instructions: Counter[int] = field(default_factory=Counter)
    entries: Counter[int] = field(default_factory=Counter)  # how often each was called
    calls: Counter[tuple[int, int]] = field(default_factory=Counter)  # by caller and callee
    constants: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    # Each of these is a constant by itself only if the linker or the compiler had no lower bits to add.
    upper_parts: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    # Both by the rotation to the left that the shift could be one half of.
    left_shifts: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    right_shifts: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))

    def instructions_per_call(self, function: int, callers: tuple[int, ...] = ()) -> float:
        """With those of the functions that it calls, unless they call it back."""
        path = (*callers, function)
        callees = [(callee, count) for (caller, callee), count in self.calls.items() if caller == function]
        below = sum(
            count * self.instructions_per_call(callee, path)
            for callee, count in callees
            if callee not in path
        )
        return (self.instructions[function] + below) / max(self.entries[function], 1)

    def rotations(self, function: int) -> set[int]:
        return self.left_shifts[function] & self.right_shifts[function]


def survey(elf: Elf, listing: Mapping[int, Disassembled], ran: Mapping[int, tuple[int, int]]) -> CodeSurvey:
    """`ran` has the count and the cycles of each instruction that ran."""
    code = CodeSurvey(
        {0: "", **{symbol.address: symbol.name for symbol in elf.symbols if symbol.is_function}}
    )
    starts = sorted(code.names)
    upper: dict[tuple[int, str], int] = {}  # what a function last put into the upper bits of a register
    for address in sorted(ran.keys() & listing.keys()):
        (count, cycles), (mnemonic, operands) = ran[address], listing[address]
        function = starts[bisect_right(starts, address) - 1]
        code.cycles[function] += cycles
        code.instructions[function] += count
        code.entries.setdefault(function, count)
        if mnemonic in ("lui", "c.lui", "auipc"):
            value = (int(operands[1], 0) << _UPPER_SHIFT) + (address if mnemonic == "auipc" else 0)
            upper[function, operands[0]] = value
            code.upper_parts[function].add(value & _WORD_MASK)
        elif mnemonic in _ADDING and (function, operands[-2]) in upper:
            code.constants[function].add(upper[function, operands[-2]] + int(operands[-1], 0) & _WORD_MASK)
            if operands[0] == operands[-2]:
                del upper[function, operands[0]]
        elif mnemonic in _JUMPS and (target := int(operands[-1], 16)) in code.names and target != function:
            code.calls[function, target] += count
        if mnemonic in _LEFT_SHIFTS:
            code.left_shifts[function].add(int(operands[-1], 0))
        if mnemonic in (*_RIGHT_SHIFTS, *_ROTATIONS):
            code.right_shifts[function].add(_WORD_BITS - int(operands[-1], 0))
        if mnemonic in _ROTATIONS:
            code.left_shifts[function].add(_WORD_BITS - int(operands[-1], 0))
    return code
