"""Finds a statement's effects. What it does not understand is UNKNOWN, and nothing moves across that."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from dse.asm.effects import Effect, Immediate, MachineInstruction, Relocation
from dse.asm.mnemonics import BRANCHES, COMPUTING, JUMPS, LOAD_BYTES, STORE_BYTES, TAKES_EITHER, Signature
from dse.asm.numbers import number
from dse.asm.registers import NUMBERS, RA, T1, ZERO
from dse.asm.syntax import NUMBERED_LABEL, SYMBOL, Statement
from dse.catalog.instructions import REGISTER_POSITIONS, Instruction
from dse.catalog.platform import Platform

# For each format of `.insn`, the lowest bit of each operand in the instruction word.
INSN_FORMATS = {"r": (0, 12, 25, 7, 15, 20), "r4": (0, 12, 25, 7, 15, 20, 27), "i": (0, 12, 7, 15, 20)}

_SYMBOL = re.compile(SYMBOL)
_LABEL = re.compile(rf"(?!\.$){SYMBOL}|{NUMBERED_LABEL}")
_ADDRESS = re.compile(r"(?P<offset>.*)\(\s*(?P<base>\w+)\s*\)")
_RELOCATION = re.compile(rf"(?:(?P<part>%hi|%lo)\()?(?P<symbol>{SYMBOL})(?P<offset>[-+]\w+)?\)?")


@dataclass(frozen=True)
class InstructionSet:
    """What code may use beside the base instructions. It is plain data, which can be sent to a worker."""

    xlen: int
    rows: tuple[Instruction, ...] = ()
    stateful_units: frozenset[str] = frozenset()

    @classmethod
    def of(cls, platform: Platform, xlen: int) -> "InstructionSet":
        return cls(xlen, tuple(platform.instructions(xlen)), frozenset(platform.stateful_units))


class Decoder:
    def __init__(self, instructions: InstructionSet, added: Mapping[str, Signature] | None = None) -> None:
        """`added` has further mnemonics that do nothing but compute a register."""
        self._instructions = instructions
        self._rows = {row.name: row for row in instructions.rows}
        self._computing = {**COMPUTING, **(added or {})}
        self._remembered = lru_cache(1 << 15)(self._decode)

    def decode(self, statement: Statement) -> MachineInstruction:
        return self._remembered(statement.mnemonic, statement.operands)

    def _decode(self, mnemonic: str, operand_text: str) -> MachineInstruction:
        statement = Statement(mnemonic=mnemonic, operands=operand_text)
        operands = statement.arguments
        unknown = MachineInstruction(Effect.UNKNOWN, mnemonic, _escaped(statement.code))
        if mnemonic == ".insn":
            return self._encoded(operands) or replace(unknown, effect=Effect.ERRATIC)
        if mnemonic in LOAD_BYTES or mnemonic in STORE_BYTES:
            return _memory_access(mnemonic, operands) or unknown
        return self._named(mnemonic, operands) or _control_transfer(unknown, operands)

    def _named(self, mnemonic: str, operands: list[str]) -> MachineInstruction | None:
        """An instruction whose registers come first, and then its immediates."""
        row = None
        if mnemonic in TAKES_EITHER and operands and not _may_be_register(operands[-1]):
            effect, signature = Effect.COMPUTE, Signature(True, 1, 1)
        elif row := self._rows.get(mnemonic):
            effect, signature = self._effect_of(row), _signature_of(row)
        elif mnemonic in self._computing:
            effect, signature = Effect.COMPUTE, self._computing[mnemonic]
        else:
            return None
        count = signature.has_result + signature.sources
        registers, others = operands[:count], operands[count:]
        if len(operands) != count + signature.immediates or not all(name in NUMBERS for name in registers):
            return None
        immediates = tuple(map(_immediate, others))
        found = _instruction(effect, mnemonic, operands, signature.has_result, range(count), immediates)
        return _as_row(found, row) if row else found

    def _encoded(self, operands: list[str]) -> MachineInstruction | None:
        """`.insn r OPCODE, FUNCT3, FUNCT7, RD, RS1, RS2` or `.insn i OPCODE, FUNCT3, RD, RS1, IMMEDIATE`.

        `.insn r4` is like the first, with two bits in place of FUNCT7, and RS3 at the end.
        """
        form, opcode, *_ = *"".join(operands[:1]).split(None, 1), "", ""
        positions = INSN_FORMATS.get(form, ())
        values = [NUMBERS.get(operand, number(operand)) for operand in (opcode, *operands[1:])]
        if len(values) != len(positions) or None in values:
            return None
        word = sum((value or 0) << low for value, low in zip(values, positions, strict=True)) % 2**32
        row = next((row for row in self._instructions.rows if row.matches(word)), None)
        if row is None or any(REGISTER_POSITIONS[role] not in positions for role in row.registers):
            return None
        if form == "i" and "rs2" in row.registers:
            return None
        places = [positions.index(REGISTER_POSITIONS[role]) for role in row.registers]
        if any(operands[place] not in NUMBERS for place in places):
            return None
        immediates = tuple(field.of(word) for field in row.immediates)
        found = _instruction(self._effect_of(row), ".insn", operands, row.writes_rd, places, immediates)
        return _as_row(found, row)

    def _effect_of(self, row: Instruction) -> Effect:
        only_computes = row.writes_rd and row.unit not in self._instructions.stateful_units
        return Effect.COMPUTE if only_computes else Effect.STATE


@lru_cache(8)
def decoder_for(instructions: InstructionSet) -> Decoder:
    """One decoder serves many points, whose variants share most of their lines."""
    return Decoder(instructions)


def _signature_of(row: Instruction) -> Signature:
    return Signature(row.writes_rd, len(row.registers) - row.writes_rd, len(row.immediates))


def _as_row(instruction: MachineInstruction, row: Instruction) -> MachineInstruction:
    """Adds what the table knows, and the operands do not show."""
    reads = (*instruction.reads, instruction.writes) if row.reads_rd else instruction.reads
    return replace(instruction, mnemonic=row.name, reads=reads, reads_rd=row.reads_rd)


def _may_be_register(operand: str) -> bool:
    """Any symbol may be another name for a register."""
    return bool(_SYMBOL.fullmatch(operand))


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _immediate(operand: str) -> Immediate:
    if (value := number(operand)) is not None:
        return value
    parts = _RELOCATION.fullmatch(operand.replace(" ", ""))
    if parts is None or (offset := number(parts["offset"] or "0")) is None:
        return None
    return Relocation(parts["part"] or "", parts["symbol"], offset)


def _instruction(
    effect: Effect,
    mnemonic: str,
    operands: Sequence[str],
    has_result: bool,
    register_places: Iterable[int],
    immediates: tuple[Immediate, ...],
) -> MachineInstruction:
    """`register_places` says which of the operands are registers. The result's place comes first."""
    fields = list(map(_escaped, operands))
    registers = [] if has_result else [ZERO]
    for place in register_places:
        fields[place] = f"{{{len(registers)}}}"
        registers.append(NUMBERS[operands[place]])
    template = f"{mnemonic} {', '.join(fields)}".rstrip()
    return MachineInstruction(effect, mnemonic, template, registers[0], tuple(registers[1:]), immediates)


def _memory_access(mnemonic: str, operands: list[str]) -> MachineInstruction | None:
    if len(operands) != 2 or operands[0] not in NUMBERS:
        return None
    data, address = NUMBERS[operands[0]], _ADDRESS.fullmatch(operands[1])
    if address is None:
        # `lw rd, symbol` finds the address by way of rd. A store would need a further register.
        loads_symbol = mnemonic in LOAD_BYTES and isinstance(_immediate(operands[1]), Relocation)
        return _instruction(Effect.LOAD, mnemonic, operands, True, [0], (None,)) if loads_symbol else None
    if address["base"] not in NUMBERS:
        return None
    offset, base = _escaped(address["offset"].strip()), NUMBERS[address["base"]]
    immediates = (_immediate(offset or "0"),)
    if mnemonic in STORE_BYTES:
        template = f"{mnemonic} {{1}}, {offset}({{2}})"
        return MachineInstruction(Effect.STORE, mnemonic, template, ZERO, (data, base), immediates)
    return MachineInstruction(
        Effect.LOAD, mnemonic, f"{mnemonic} {{0}}, {offset}({{1}})", data, (base,), immediates
    )


def _control_transfer(unknown: MachineInstruction, operands: list[str]) -> MachineInstruction:
    """The branch, jump, call or return that the instruction is, or else `unknown`."""
    mnemonic, (*before, last) = unknown.mnemonic, operands or [""]
    if mnemonic == "ret" or (mnemonic == "jr" and operands in (["ra"], ["x1"])):
        return replace(unknown, effect=Effect.RETURN, reads=(RA,))
    if mnemonic == "jalr" and len(operands) == 1:  # a call through a pointer, which comes back
        return unknown
    label = last.removesuffix("@plt")
    if _LABEL.fullmatch(label) and all(operand in NUMBERS for operand in before):
        registers = tuple(NUMBERS[operand] for operand in before)
        if mnemonic in BRANCHES:
            return replace(unknown, effect=Effect.BRANCH, reads=registers, target=label)
        if (mnemonic, registers) in (("j", ()), ("jal", (ZERO,))):
            return replace(unknown, effect=Effect.JUMP, target=label)
        if (mnemonic, registers) == ("tail", ()):
            return replace(unknown, effect=Effect.JUMP, writes=T1, target=label)
        if mnemonic in ("call", "jal") and registers in ((), (RA,)):
            return replace(unknown, effect=Effect.CALL, writes=RA, target=label)
    stem = mnemonic.removeprefix("c.")
    uses_its_address = stem in JUMPS or stem in BRANCHES or stem == "auipc"
    return replace(unknown, effect=Effect.ERRATIC) if uses_its_address else unknown
