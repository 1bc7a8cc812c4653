"""Renames registers so that more instructions have a 16-bit form, most of which reach only x8 to x15.

Within a function, the registers that its frame saves are as free as the temporaries. So the renaming
exchanges such registers in the body alone, and adds or moves no instruction. It works on the sections that
the templates' `function` and `routine` write, and leaves any other text as it is.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from dse.asm.decoding import Decoder
from dse.asm.effects import NOT_UNDERSTOOD, Effect, MachineInstruction
from dse.asm.printing import text_of
from dse.asm.registers import ARGUMENTS, NUMBERS, REGISTERS, RESULTS, SAVED, SP, TEMPORARIES
from dse.asm.syntax import Statement, parse

COMPRESSIBLE = frozenset(REGISTERS[8:16])
OFFSETS_IN_REACH = 32  # a compressed load or store reaches so many words from its base
SHORT_IMMEDIATES = range(-32, 32)
PLAIN_DIRECTIVES = ("", ".section", ".globl", ".type", ".size", ".set")
# With these, registers are used where the text does not show it.
OPAQUE_MNEMONICS = (".macro", ".include", "jalr", "jr", "tail", "ecall")
OTHER_SPELLINGS = frozenset(NUMBERS) - set(REGISTERS)

Need = frozenset[str]  # the registers that must all be compressible for one instruction to get shorter


class _Routine:
    """One section of code. It is a function if it is global, and otherwise shares its callers' registers."""

    def __init__(self, statements: Sequence[Statement], places: range, decoder: Decoder) -> None:
        self.statements = {place: statements[place] for place in places}
        self.code = {place: decoder.decode(s) for place, s in self.statements.items() if s.is_instruction}
        labels = [statement.label for statement in self.statements.values() if statement.label]
        self.name = labels[0] if labels else ""
        self.is_function = any(statement.mnemonic == ".globl" for statement in self.statements.values())
        self.calls = self._targets(Effect.CALL)
        jumps = self._targets(Effect.BRANCH, Effect.JUMP)
        self.exits = {label for label in jumps if not label[0].isdigit()} - set(labels)

    @property
    def is_plain(self) -> bool:
        """Whether it holds instructions alone, jumps only to labels, and ends with its only return."""
        mnemonics = [statement.mnemonic for statement in self.statements.values()]
        effects = [instruction.effect for instruction in self.code.values()]
        return (
            all(s.is_instruction or s.mnemonic in PLAIN_DIRECTIVES for s in self.statements.values())
            and not any(map(_jumps_blindly, self.code.values()))
            and (effects.count(Effect.RETURN), effects[-1]) == (1, Effect.RETURN)
            and mnemonics.count(".size") == 1
        )

    @cached_property
    def frame(self) -> dict[str, tuple[int, int]]:
        """Each register that it saves, and the places where it is stored and restored."""
        places = list(self.code)
        stores = self._frame_transfers(places, Effect.STORE)
        loads = self._frame_transfers(reversed(places[:-1]), Effect.LOAD)
        return {name: (place, loads[name, at]) for (name, at), place in stores.items() if (name, at) in loads}

    @property
    def body(self) -> list[int]:
        """The places of the instructions to rename."""
        frame = {place for pair in self.frame.values() for place in pair} if self.is_function else set()
        return [place for place in self.code if place not in frame]

    def _targets(self, *effects: Effect) -> set[str]:
        return {instruction.target for instruction in self.code.values() if instruction.effect in effects}

    def _frame_transfers(self, places: Iterable[int], effect: Effect) -> dict[tuple[str, range], int]:
        """The stores or loads of saved registers that come first in these places, by register and slot."""
        transfers = {}
        for place in places:
            instruction = self.code[place]
            if instruction.writes == SP and instruction.reads[:1] == (SP,):
                continue
            slot = instruction.accessed_bytes
            if instruction.effect is not effect or not slot or slot.start < 0 or instruction.reads[-1] != SP:
                break
            name = REGISTERS[instruction.writes if effect is Effect.LOAD else instruction.reads[0]]
            if name not in ("ra", *SAVED):
                break
            transfers[name, slot] = place
        return transfers


def favour_compressible(text: str, movable: Collection[str], decoder: Decoder) -> str:
    """Of the registers that the text names, only the `movable` ones are renamed."""
    statements = parse(text)
    starts = [place for place, statement in enumerate(statements) if statement.mnemonic == ".section"]
    sections = [
        _Routine(statements, range(*ends), decoder) for ends in pairwise([0, *starts, len(statements)])
    ]
    routines = [section for section in sections if section.code]
    if any(map(_is_opaque, set(statements))) or not _has_clear_flow(routines):
        return text
    routines = [routine for routine in routines if not routine.exits]
    # Routines share registers with their callers, so all of those take one renaming.
    linked = [routine for routine in routines if routine.calls or not routine.is_function]
    for group in [linked, *([routine] for routine in routines if routine not in linked)]:
        body = {place: routine.code[place] for routine in group for place in routine.body}
        new_names = _best_names(Counter(map(_need_of, body.values())), _free_registers(group, movable))
        for place in body:
            statements[place] = statements[place].renamed(new_names)
    return text_of(statements)


def _is_opaque(statement: Statement) -> bool:
    return statement.mnemonic in OPAQUE_MNEMONICS or not OTHER_SPELLINGS.isdisjoint(statement.names)


def _jumps_blindly(instruction: MachineInstruction) -> bool:
    """Whether it is a jump or branch to something other than a label."""
    return instruction.effect is Effect.ERRATIC and instruction.mnemonic not in (".insn", "auipc")


def _has_clear_flow(routines: Collection[_Routine]) -> bool:
    """Whether no function is called, and only functions without calls jump away, to other functions."""
    functions = {routine.name for routine in routines if routine.is_function}
    local = {routine.name for routine in routines} - functions

    def is_clear(routine: _Routine) -> bool:
        allowed_exits = functions if routine.is_function and not routine.calls else set()
        return routine.is_plain and routine.calls <= local and routine.exits <= allowed_exits

    return all(map(is_clear, routines))


def _free_registers(group: list[_Routine], movable: Collection[str]) -> list[str]:
    """The registers that carry nothing into or out of the group's functions."""
    functions = [routine for routine in group if routine.is_function]
    if not functions:
        return []
    local = [routine for routine in group if not routine.is_function]
    statements = {statement for routine in group for statement in routine.statements.values()}
    named = {name for statement in statements for name in statement.names}
    free = {name for name in (*TEMPORARIES, *ARGUMENTS, *SAVED) if name in movable or name not in named}
    for function in functions:
        free -= set(SAVED) - set(function.frame)
        free -= set(ARGUMENTS) & _read_before_written([function, *local])
    return [name for name in REGISTERS if name in free and name not in RESULTS]


def _read_before_written(routines: Iterable[_Routine]) -> set[str]:
    written: set[int] = set()
    read: set[int] = set()
    for routine in routines:
        for place, instruction in routine.code.items():
            if instruction.effect in (*NOT_UNDERSTOOD, Effect.STATE):
                read |= set(routine.statements[place].registers) - written
            else:
                read |= set(instruction.reads) - written
                written.add(instruction.writes)
    return {REGISTERS[number] for number in read}


def _need_of(instruction: MachineInstruction) -> Need:
    """The need is empty where the names of the registers make no difference."""
    mnemonic, reads = instruction.mnemonic, instruction.reads
    is_in_place = reads[:1] == (instruction.writes,)
    if mnemonic in ("lw", "sw", "ld", "sd"):
        slot = instruction.accessed_bytes
        has_short_form = slot is not None and slot.start in range(0, OFFSETS_IN_REACH * len(slot), len(slot))
    elif mnemonic in ("and", "or", "xor", "addw"):
        has_short_form = instruction.writes in reads
    elif mnemonic in ("sub", "subw", "srli", "srai"):
        has_short_form = is_in_place
    elif mnemonic == "andi":
        has_short_form = is_in_place and instruction.immediates[0] in SHORT_IMMEDIATES
    else:
        has_short_form = mnemonic in ("beqz", "bnez")
    used = (instruction.writes, *reads) if instruction.writes else reads
    return frozenset(REGISTERS[number] for number in used) if has_short_form else frozenset()


def _best_names(needs: Counter[Need], free: list[str]) -> dict[str, str]:
    """Chooses the registers that should get the compressible names, and exchanges them with today's.

    The choice is improved one exchange at a time, from two starts: the registers that have those names now,
    and the registers that are needed most often.
    """

    def shortened(holders: frozenset[str]) -> int:
        return sum(count for need, count in needs.items() if need <= holders)

    def improved(holders: frozenset[str]) -> frozenset[str]:
        exchanged = [holders ^ {a, b} for a in free if a in holders for b in free if b not in holders]
        best = max([holders, *exchanged], key=shortened)
        return holders if best == holders else improved(best)

    fixed = COMPRESSIBLE - set(free)
    uses = Counter(name for need in needs.elements() for name in need)
    ranked = sorted(free, key=lambda name: (-uses[name], name not in COMPRESSIBLE))
    most_needed = fixed | set(ranked[: len(COMPRESSIBLE - fixed)])
    holders = max(improved(COMPRESSIBLE), improved(most_needed), key=shortened)
    pairs = list(zip(sorted(holders - COMPRESSIBLE), sorted(COMPRESSIBLE - holders), strict=True))
    return {old: new for a, b in pairs for old, new in ((a, b), (b, a))}
