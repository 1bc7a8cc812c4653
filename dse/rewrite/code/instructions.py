"""Reads one line of assembly. Whatever it does not understand is UNKNOWN, which nothing is moved across."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from dse.catalog.instructions import REGISTER_POSITIONS
from dse.catalog.instructions import Instruction as Row
from dse.render.listing import LOAD_BYTES, REGISTERS, STORE_BYTES
from dse.rewrite.algebra.semantics import Address, Formula, formula_of
from dse.rewrite.code.numbers import number
from dse.rewrite.code.registers import NUMBERS, RESERVED, mask_of

SYMBOL = r"[A-Za-z_.$][\w.$]*"
MULTIPLIES = re.compile(r"(mul(h|hu|hsu)?|divu?|remu?)w?")
BRANCHES = re.compile(r"b(eq|ne|lt|ge|gt|le)[uz]?")
JUMPS = ("j", "jal", "jr", "jalr", "jump", "call", "tail", "auipc")
RA, T1 = NUMBERS["ra"], NUMBERS["t1"]


class Kind(Enum):
    PURE = auto()  # has a formula
    LOAD = auto()
    EFFECT = auto()  # stays, and stays in order, but its registers may be renamed
    # The kinds below end a block.
    PINNED = auto()  # writes a reserved register
    BRANCH = auto()
    JUMP = auto()
    CALL = auto()
    RETURN = auto()
    UNKNOWN = auto()  # may read and write every register
    ERRATIC = auto()  # besides, may depend on the distances between instructions

    @property
    def ends_block(self) -> bool:
        return self.value >= Kind.PINNED.value


@dataclass(frozen=True)
class Instruction:
    kind: Kind
    mnemonic: str
    template: str  # {0} stands for the register written, and {1} and {2} for those read
    writes: int = 0
    reads: tuple[int, ...] = ()
    formula: "Formula | None" = None  # of the result, or of a load's address
    target: str = ""  # the label jumped to, or the upper part that a %lo completes

    @property
    def text(self) -> str:
        return self.template.format(*(REGISTERS[number] for number in (self.writes, *self.reads)))

    @cached_property
    def read_mask(self) -> int:
        return mask_of(self.reads)


class Reader:
    """Reads instructions for one XLEN and one table of units' instructions."""

    def __init__(self, xlen: int, rows: Iterable[Row], more: Mapping[str, list[str]] | None = None) -> None:
        """`more` gives the register operands of further mnemonics."""
        self.xlen = xlen
        self.rows = tuple(rows)
        self._roles = {row.name: row.registers for row in self.rows} | dict(more or {})
        self._known: dict[str, Instruction] = {}

    def read(self, text: str) -> Instruction:
        if (instruction := self._known.get(text)) is None:
            instruction = self._known[text] = self._read(text)
        return instruction

    def _read(self, text: str) -> Instruction:
        mnemonic, *rest = text.split(None, 1)
        operands = [operand.strip() for operand in rest[0].split(",")] if rest else []
        verbatim = Instruction(Kind.UNKNOWN, mnemonic, text.replace("{", "{{").replace("}", "}}"))
        if mnemonic == ".insn":
            found = self._encoded(operands) or replace(verbatim, kind=Kind.ERRATIC)
        else:
            found = _control(verbatim, operands) or self._data(mnemonic, operands) or verbatim
        if not found.kind.ends_block and found.writes and RESERVED >> found.writes & 1:
            return replace(found, kind=Kind.PINNED)
        return replace(found, kind=Kind.EFFECT) if not found.kind.ends_block and not found.writes else found

    def _data(self, mnemonic: str, operands: list[str]) -> Instruction | None:
        if mnemonic == "nop":
            return Instruction(Kind.EFFECT, mnemonic, mnemonic)
        if mnemonic in LOAD_BYTES or mnemonic in STORE_BYTES:
            return _memory(mnemonic, operands)
        roles = self._roles.get(mnemonic, ["rd", "rs1", "rs2"])
        places = {role: n for n, role in enumerate(roles[: len(operands)]) if operands[n] in NUMBERS}
        if list(places) != roles[: len(places)]:
            return None
        found = _with_registers(mnemonic, operands, places)
        others = operands[len(places) :]
        if "rd" in places and (relocated := _relocated(found, others)):
            return relocated
        numbers = [number(operand) for operand in others]
        formula = formula_of(mnemonic, len(found.reads), tuple(value or 0 for value in numbers), self.xlen)
        if any(re.fullmatch(SYMBOL, operand) for operand in others):
            return None  # it may be another name for a register
        if formula is not None and "rd" in places:
            return found if None in numbers else replace(found, kind=Kind.PURE, formula=formula)
        is_known = mnemonic in self._roles or MULTIPLIES.fullmatch(mnemonic)
        return found if is_known and len(places) == len(roles) else None

    def _encoded(self, operands: list[str]) -> Instruction | None:
        """`.insn r OPCODE, FUNCT3, FUNCT7, RD, RS1, RS2` or `.insn i OPCODE, FUNCT3, RD, RS1, IMMEDIATE`."""
        form, _, opcode = " ".join("".join(operands[:1]).split()).partition(" ")
        positions = {"r": (0, 12, 25, 7, 15, 20), "i": (0, 12, 7, 15, 20)}.get(form, ())
        values = [NUMBERS.get(operand, number(operand)) for operand in (opcode, *operands[1:])]
        if len(values) != len(positions) or None in values:
            return None
        word = (
            sum((value or 0) << position for value, position in zip(values, positions, strict=True)) % 2**32
        )
        row = next((row for row in self.rows if row.matches(word)), None)
        if row is None or (form == "i" and "rs2" in row.registers):
            return None
        places = {role: positions.index(REGISTER_POSITIONS[role]) for role in row.registers}
        if any(operands[place] not in NUMBERS for place in places.values()):
            return None
        found = replace(_with_registers(".insn", operands, places), mnemonic=row.name)
        immediates = tuple(field.of(word) for field in row.immediates)
        formula = formula_of(row.name, len(found.reads), immediates, self.xlen)
        return found if formula is None else replace(found, kind=Kind.PURE, formula=formula)


def _with_registers(mnemonic: str, operands: list[str], places: dict[str, int]) -> Instruction:
    sources = [place for role, place in places.items() if role != "rd"]
    slots = {place: n for n, place in enumerate([places.get("rd", -1), *sources])}
    template = ", ".join(f"{{{slots[n]}}}" if n in slots else operand for n, operand in enumerate(operands))
    writes = NUMBERS[operands[places["rd"]]] if "rd" in places else 0
    reads = tuple(NUMBERS[operands[place]] for place in sources)
    return Instruction(Kind.EFFECT, mnemonic, f"{mnemonic} {template}".strip(), writes, reads)


def _memory(mnemonic: str, operands: list[str]) -> Instruction | None:
    access = re.fullmatch(r"(.*)\(\s*(\w+)\s*\)", operands[1]) if len(operands) == 2 else None
    if access is None or access[2] not in NUMBERS or operands[0] not in NUMBERS:
        return None
    offset, base, data = access[1].strip(), NUMBERS[access[2]], NUMBERS[operands[0]]
    if mnemonic in STORE_BYTES:
        return Instruction(Kind.EFFECT, mnemonic, f"{mnemonic} {{1}}, {offset}({{2}})", 0, (data, base))
    distance = number(offset or "0")
    address = None if distance is None else ("add", "a", distance)
    return Instruction(Kind.LOAD, mnemonic, f"{mnemonic} {{0}}, {offset}({{1}})", data, (base,), address)


def _relocated(found: Instruction, others: list[str]) -> Instruction | None:
    """`la`, or the pair of `lui` and `addi`. An upper part counts as a symbol of its own."""
    operand = "".join(others).replace(" ", "")
    parts = re.fullmatch(rf"(%hi\(|%lo\()?({SYMBOL})([-+]\w+)?\)?", operand)
    if len(others) != 1 or parts is None or (offset := number(parts[3] or "0")) is None:
        return None
    whole = replace(found, kind=Kind.PURE, formula=("add", Address(parts[2]), offset))
    return {
        ("la", None, 0): whole,
        ("lla", None, 0): whole,
        ("lui", "%hi(", 0): replace(whole, formula=Address(operand)),
        ("addi", "%lo(", 1): replace(whole, target=operand.replace("%lo", "%hi")),
    }.get((found.mnemonic, parts[1], len(found.reads)))


def _control(verbatim: Instruction, operands: list[str]) -> Instruction | None:
    mnemonic, (*before, last) = verbatim.mnemonic, operands or [""]
    if mnemonic == "ret" or (mnemonic == "jr" and operands in (["ra"], ["x1"])):
        return replace(verbatim, kind=Kind.RETURN, reads=(RA,))
    if mnemonic == "jalr" and len(operands) == 1:
        return verbatim
    label = last.removesuffix("@plt")
    is_label = label != "." and re.fullmatch(rf"{SYMBOL}|\d+[fb]", label)
    registers = tuple(NUMBERS[operand] for operand in before if operand in NUMBERS)
    if is_label and len(registers) == len(before):
        if BRANCHES.fullmatch(mnemonic):
            return replace(verbatim, kind=Kind.BRANCH, reads=registers, target=label)
        if (mnemonic, registers) in (("j", ()), ("jal", (0,)), ("tail", ())):
            return replace(verbatim, kind=Kind.JUMP, writes=T1 * (mnemonic == "tail"), target=label)
        if mnemonic in ("call", "jal") and registers in ((), (RA,)):
            return replace(verbatim, kind=Kind.CALL, writes=RA, target=label)
    stem = mnemonic.removeprefix("c.")
    jumps = stem in JUMPS or BRANCHES.fullmatch(stem)
    return replace(verbatim, kind=Kind.ERRATIC) if jumps else None
