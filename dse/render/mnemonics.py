"""Assembler macros and C intrinsics from the instruction table, both by way of `.insn`."""

import re
from collections.abc import Callable, Iterable

from dse.catalog.instructions import REGISTER_POSITIONS, Field, Instruction


def assembler_macros(instructions: Iterable[Instruction]) -> str:
    """A macro for each instruction that the assembler does not know."""
    return "".join(_macro(row) for row in instructions if row.status != "ratified")


def intrinsics_header(instructions: Iterable[Instruction], volatile_units: Iterable[str] = ()) -> str:
    """`rv_NAME(...)` for each instruction. Those of `volatile_units` may have effects beyond their result."""
    units = set(volatile_units)
    macros = [_intrinsic(row, row.unit in units or not row.writes_rd) for row in instructions]
    head = "/* Intrinsics for the added instructions. Immediates must be constants. */\n#pragma once\n"
    return "\n".join([head, *macros])


def mentioned(instructions: Iterable[Instruction], texts: Iterable[str]) -> list[Instruction]:
    """Those that the texts name, as a mnemonic or as an intrinsic."""
    words = {word for text in texts for word in re.findall(r"[a-z][\w.]*", text)}
    return [row for row in instructions if row.name in words or f"rv_{row.identifier}" in words]


def _macro(row: Instruction) -> str:
    form, parts = _insn(row, lambda field: f"(\\{field.name})")
    operands = ", ".join(f"\\{part}" if part in REGISTER_POSITIONS else part for part in parts)
    checks = "".join(
        f'    .if (\\{field.name}) >> {field.width}\n    .error "{field.name} is out of range"\n    .endif\n'
        for field in row.immediates
    )
    head = f"# {' '.join(row.does.split())}\n.macro {row.name} {', '.join(row.operands)}\n"
    return f"{head}{checks}    .insn {form} {operands}\n.endm\n\n"


def _intrinsic(row: Instruction, volatile: bool) -> str:
    sources = list(row.sources)
    form, parts = _insn(row, lambda field: f"%[{field.name}]")
    text = ", ".join(f"%[{part}]" if part in REGISTER_POSITIONS else part for part in parts)
    # Operands are named with a suffix, which keeps the preprocessor from replacing the names.
    text = re.sub(r"%\[(\w+)\]", r"%[\1_]", text)
    inputs = [f'[{name}_] "r"((unsigned long)({name}))' for name in sources]
    inputs += [f'[{field.name}_] "i"({field.name})' for field in row.immediates]
    writes = row.writes_rd
    keyword = "__asm__ volatile" if volatile else "__asm__"
    output = '[rd_] "=r"(rv_result)' if writes else ""
    lines = [
        f"#define rv_{row.identifier}({', '.join(sources + [field.name for field in row.immediates])}) ({{",
        *(["    unsigned long rv_result;"] if writes else []),
        f'    {keyword}(".insn {form} {text}"',
        f"        : {output} : {', '.join(inputs)}" + (' : "memory");' if volatile else ");"),
        "    rv_result; })" if writes else "})",
    ]
    return f"/* {row.does.replace('*/', '* /')} */\n" + " \\\n".join(lines) + "\n"


def _insn(row: Instruction, operand: Callable[[Field], str]) -> tuple[str, list[str]]:
    """The `.insn` format and its parts. Registers appear by name, for the caller to spell."""

    def bits(low: int, width: int) -> str:
        window = (1 << width) - 1 << low
        terms = [f"({operand(field)}<<{field.low - low})" for field in row.immediates if field.mask & window]
        return "|".join([hex((row.match & window) >> low), *terms])

    def register(name: str) -> str:
        return name if name in row.registers else f"x{row.match >> REGISTER_POSITIONS[name] & 31}"

    opcode, funct3, registers = bits(0, 7), bits(12, 3), [register("rd"), register("rs1")]
    if "rs2" in row.registers:
        return "r", [opcode, funct3, bits(25, 7), *registers, "rs2"]
    return "i", [opcode, funct3, *registers, f"(({bits(20, 12)})^0x800)-0x800"]  # the immediate is signed
