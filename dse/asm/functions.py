"""One function of a compiler's output: its blocks, their edges, and the registers that are live.

Unlike `flow`, this takes every call and return to follow the standard convention, so it needs no other
function. A compiler may still rely on a callee leaving some temporaries alone. So a register that the
function does not write is live throughout, and a call ends no value's life.
"""

from collections.abc import Iterator
from dataclasses import replace

from dse.asm.blocks import (
    ALIGNMENTS,
    SECTION_SWITCHES,
    AssemblyFile,
    AssemblySection,
    Block,
    Line,
    is_note,
    spelled,
)
from dse.asm.decoding import Decoder
from dse.asm.effects import STRAIGHT_LINE, Effect, MachineInstruction, Relocation
from dse.asm.liveness import live_after
from dse.asm.outline import NEUTRAL, Outline, PlacedStatement
from dse.asm.registers import (
    ALL,
    NUMBERS,
    RA,
    RESERVED,
    SEEN_BY_CALLEE,
    SEEN_BY_CALLER,
    SP,
    mask_of,
)
from dse.asm.symbols import ASSIGNMENTS
from dse.asm.syntax import Statement

STATIC_CHAIN = 1 << NUMBERS["t2"]  # a nested function's hidden argument
ARGUMENTS = SEEN_BY_CALLEE | STATIC_CHAIN
OUTLINED = "OUTLINED_FUNCTION"  # Clang moves shared tails into functions of this name, with no convention
SAVES_REGISTERS = "__riscv_save_"  # under -msave-restore, a prologue calls such a routine by way of t0
RESTORES_REGISTERS = "__riscv_restore_"  # and an epilogue returns through one without arguments


class NotUnderstood(Exception):
    """Its text completes the sentence "It ..."."""


class Function:
    def __init__(self, name: str, outline: Outline, decoder: Decoder) -> None:
        self.name, self._outline, self._decoder = name, outline, decoder
        self.blocks: list[Block] = []
        self._pieces: list[str | Block] = []
        self._labels: dict[str, Block] = {}
        self._open_block: Block | None = None
        self._notes: list[str] = []
        self._upper_parts: dict[str, Relocation] = {}  # by the label of their `auipc`
        self._read(outline.functions[name])
        self._taken = [block for label, block in self._labels.items() if label in outline.taken]
        self._successors = {block: self._find_successors(block) for block in self.blocks}
        self._restored = {block: _restored_by(block) for block in self.blocks}
        instructions = [line.instruction for block in self.blocks for line in lines_in(block)]
        self._never_written = ALL & ~mask_of(each.writes for each in instructions)
        saved = mask_of(each.reads[0] for each in instructions if _is_on_stack(each, Effect.STORE))
        # What the function does not save may be a global variable in a register, which a callee reads.
        self._read_by_callee = ARGUMENTS | SEEN_BY_CALLER & ~saved

    def successors(self, block: Block) -> list[Block]:
        return self._successors[block]

    def leaves(self, block: Block) -> bool:
        """Whether the block's exit may be a tail call."""
        return block.exit_effect is Effect.JUMP and block.target not in self._labels

    def live_out(self) -> dict[Block, int]:
        """The registers whose values matter after each block's body."""
        always = self._never_written | RESERVED
        return live_after(self.blocks, lambda block, live: self._live_at_exit(block, live) | always)

    def rows(self) -> Iterator[str]:
        for piece in self._pieces:
            if isinstance(piece, str):
                yield piece
            else:
                yield from (*spelled(piece.body), *piece.below, *spelled([piece.exit] if piece.exit else []))

    def _live_at_exit(self, block: Block, live_in: dict[Block, int]) -> int:
        effect, live = block.exit_effect, 0
        falls_off_the_end = effect not in (Effect.JUMP, Effect.RETURN) and block.following is None
        if effect is Effect.UNKNOWN or (falls_off_the_end and effect is not Effect.CALL):
            return ALL
        for successor in self._successors[block]:
            live |= live_in[successor]
        if block.exit is None:
            return live
        instruction = block.exit.instruction
        live = live & ~(1 << instruction.writes) | instruction.read_mask
        if effect is Effect.CALL:
            live |= self._read_by_callee
        if self.leaves(block):
            live |= SEEN_BY_CALLER | 1 << RA
            live |= 0 if (block.target or "").startswith(RESTORES_REGISTERS) else ARGUMENTS
        if effect is Effect.RETURN:
            live |= SEEN_BY_CALLER
        return live | self._restored[block]

    def _find_successors(self, block: Block) -> list[Block]:
        effect, successors = block.exit_effect, []
        if effect in (Effect.BRANCH, Effect.JUMP) and block.target in self._labels:
            successors.append(self._labels[block.target])
        elif effect is Effect.BRANCH or (effect is Effect.CALL and block.target in self._labels):
            raise NotUnderstood(f"goes to {block.target} in a way that compilers do not")
        elif effect in (Effect.CALL, Effect.UNKNOWN) or (effect is Effect.JUMP and not block.target):
            successors += self._taken  # by a jump table, an exception or a non-local goto
        if effect not in (Effect.JUMP, Effect.RETURN) and block.following:
            successors.append(block.following)
        return successors

    def _read(self, statements: list[PlacedStatement]) -> None:
        first, *rest = statements
        if first.is_inline or first.statement.mnemonic:
            raise NotUnderstood("is written in assembly")
        self._pieces.append(f"{self.name}:")
        self._block()
        for placed in rest:
            statement = placed.statement
            if placed.is_expanded or statement.mnemonic in self._outline.macros:
                raise NotUnderstood("uses the assembler's macros, repetitions or conditionals")
            if OUTLINED in self.name + statement.operands:
                raise NotUnderstood("shares code with others, outside the calling convention")
            if placed.section == first.section:
                self._add(placed)
            elif statement.is_instruction:
                raise NotUnderstood("lies in several sections")
            else:
                self._close_block(str(statement))
        self._close_block("")

    def _add(self, placed: PlacedStatement) -> None:
        statement, directive = placed.statement, placed.statement.mnemonic
        if statement.label:
            self._add_label(statement.label)
        if statement.is_instruction:
            self._add_instruction(statement, is_inline=placed.is_inline)
        elif not directive or is_note(directive):
            self._notes.append(f"    {statement.code} {statement.comment}".rstrip())
        elif (
            directive in (*SECTION_SWITCHES, *ALIGNMENTS, *NEUTRAL, *ASSIGNMENTS)
            and "." not in statement.names
        ):
            self._close_block(f"    {statement.code}")
        else:
            raise NotUnderstood(f"has `{statement.code}` among its instructions")

    def _add_label(self, label: str) -> None:
        outline = self._outline
        jumpers = outline.jumped_to_from.get(label, set())
        if label.isdecimal():
            raise NotUnderstood("has numbered labels")
        if label in outline.exported or jumpers - {self.name}:
            raise NotUnderstood(f"can be entered at {label}")
        if jumpers or label in outline.taken:
            self._close_block(f"{label}:")
            self._labels[label] = self._block()
        else:  # it serves debugging, which must not change the code
            self._notes.append(f"{label}:")

    def _add_instruction(self, statement: Statement, *, is_inline: bool) -> None:
        instruction = self._decoded(statement)
        if instruction.effect is Effect.ERRATIC or (is_inline and instruction.effect is Effect.CALL):
            raise NotUnderstood(f"has `{statement.code}`, whose effect is not certain")
        if is_inline and instruction.effect in STRAIGHT_LINE:
            instruction = replace(instruction, effect=Effect.STATE)
        block, line = self._block(), Line(instruction, statement.comment, tuple(self._notes))
        self._notes = []
        if instruction.ends_block or is_inline:  # an exit stays just as it is
            block.exit, block.target, self._open_block = line, instruction.target, None
        else:
            block.body.append(line)

    def _decoded(self, statement: Statement) -> MachineInstruction:
        """Also knows jumps and calls through a register, and addresses that are relative to the pc."""
        instruction, operands = self._decoder.decode(statement), statement.arguments
        through_register = len(operands) == 1 and operands[0] in NUMBERS
        if through_register and statement.mnemonic == "jalr":
            return replace(instruction, effect=Effect.CALL, writes=RA, reads=(NUMBERS[operands[0]],))
        if through_register and statement.mnemonic == "jr" and instruction.effect is not Effect.RETURN:
            return replace(instruction, effect=Effect.JUMP, reads=(NUMBERS[operands[0]],))
        if statement.mnemonic == "call" and operands[-1].startswith(SAVES_REGISTERS):
            return replace(instruction, effect=Effect.UNKNOWN)
        if statement.mnemonic == "auipc" and "%pcrel_hi" in statement.operands and self._notes:
            return self._upper_part(statement) or instruction
        if statement.mnemonic == "addi" and operands[-1].startswith("%pcrel_lo("):
            upper = self._upper_parts.get(operands[-1].removeprefix("%pcrel_lo(").removesuffix(")"))
            return replace(instruction, immediates=(upper._replace(part="%lo") if upper else None,))
        return instruction

    def _upper_part(self, statement: Statement) -> MachineInstruction | None:
        """An `auipc` means what `lui` would. It takes the label above it along wherever it moves."""
        absolute = self._decoder.decode(Statement("", "lui", statement.operands.replace("%pcrel_hi", "%hi")))
        labels = [note for note in self._notes if note.startswith(".Lpcrel_hi")]
        if len(labels) != 1 or not absolute.immediates or not isinstance(absolute.immediates[0], Relocation):
            return None
        self._notes.remove(labels[0])
        self._upper_parts[labels[0].removesuffix(":")] = absolute.immediates[0]
        return replace(absolute, template=f"{labels[0]} auipc {{0}}, {statement.arguments[1]}")

    def _block(self) -> Block:
        if self._open_block is None:
            self._open_block = Block(AssemblyFile(), AssemblySection(self.name))
            if self.blocks:
                self.blocks[-1].following = self._open_block
            self.blocks.append(self._open_block)
            self._pieces.append(self._open_block)
        return self._open_block

    def _close_block(self, text: str) -> None:
        self._pieces += [*self._notes, text]
        self._open_block, self._notes = None, []


def lines_in(block: Block) -> list[Line]:
    return [*block.body, block.exit] if block.exit else block.body


def _restored_by(block: Block) -> int:
    """What an epilogue loads and does not read. Under some attributes, that includes temporaries."""
    restored = 0
    for line in block.body if block.exit and block.exit.instruction.writes == SP else ():
        restored &= ~line.instruction.read_mask & ~(1 << line.instruction.writes)
        if _is_on_stack(line.instruction, Effect.LOAD):
            restored |= 1 << line.instruction.writes
    return restored


def _is_on_stack(instruction: MachineInstruction, effect: Effect) -> bool:
    return instruction.effect is effect and instruction.base == SP
