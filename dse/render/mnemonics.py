"""Assembler macros and C intrinsics from the instruction table, both by way of `.insn`."""

import re
from collections.abc import Callable, Iterable

from dse.catalog.instructions import REGISTER_POSITIONS, Field, Instruction

INTRINSICS_HEAD = "/* Intrinsics for the added instructions. Immediates must be constants. */\n#pragma once\n"


def assembler_macros(instructions: Iterable[Instruction]) -> str:
    """A macro for each instruction that the assembler may not know, which includes all of a user's."""
    return "".join(_macro(row) for row in instructions if not row.is_known_to_the_assembler)


def intrinsics_header(instructions: Iterable[Instruction], volatile_units: Iterable[str] = ()) -> str:
    """`rv_NAME(...)` for each instruction. Those of `volatile_units` may have effects beyond their result."""
    units = set(volatile_units)
    macros = [_intrinsic(row, row.unit in units or not row.writes_rd) for row in instructions]
    return "\n".join([INTRINSICS_HEAD, *macros])


def mentioned(instructions: Iterable[Instruction], texts: Iterable[str]) -> list[Instruction]:
    """Those that the texts name, as a mnemonic or as an intrinsic."""
    words = {word for text in texts for word in re.findall(r"[a-z][\w.]*", " ".join(set(text.split())))}
    return [row for row in instructions if row.name in words or f"rv_{row.identifier}" in words]


def _macro(row: Instruction) -> str:
    form, parts = _insn(row, lambda field: f"(\\{field.name})")
    operands = ", ".join(f"\\{part}" if part in REGISTER_POSITIONS else part for part in parts)
    lines = [f"# {' '.join(row.does.split())}", f".macro {row.name} {', '.join(row.operands)}"]
    for field in row.immediates:
        lines += [
            f"    .if (\\{field.name}) < 0 || (\\{field.name}) > {field.highest}",
            f'    .error "{_out_of_range(row, field)}"',
            "    .endif",
        ]
    return "\n".join([*lines, f"    .insn {form} {operands}", ".endm", "", ""])


def _intrinsic(row: Instruction, volatile: bool) -> str:
    """An immediate may become a constant only by inlining, which is too late for a static assertion.

    So a wrong one calls a function with the attribute `error`, which the compiler reports after optimizing.
    """
    parameters = ", ".join([*row.sources, *(field.name for field in row.immediates)])
    refusals = {f"rv_{row.identifier}_bad_{field.name}": field for field in row.immediates}
    declarations = [
        f'void {function}(void) __attribute__((error("{_out_of_range(row, field)}")));'
        for function, field in refusals.items()
    ]
    checks = [
        f"if ((unsigned long long)({field.name}) > {field.highest}) {function}();"
        for function, field in refusals.items()
    ]
    body = [*checks, *_asm_statement(row, volatile)]
    if row.writes_rd:
        body = ["unsigned long rv_result;", *body, "rv_result;"]
    definition = " \\\n    ".join([f"#define rv_{row.identifier}({parameters}) ({{", *body]) + " })"
    return "\n".join([f"/* {row.does.replace('*/', '* /')} */", *declarations, definition, ""])


def _asm_statement(row: Instruction, volatile: bool) -> list[str]:
    # Operands are named with a suffix, which keeps the preprocessor from replacing the names.
    form, parts = _insn(row, lambda field: f"%[{field.name}_]")
    operands = ", ".join(f"%[{part}_]" if part in REGISTER_POSITIONS else part for part in parts)
    output = '[rd_] "=r"(rv_result)' if row.writes_rd else ""
    inputs = [_input(name) for name in row.sources]
    inputs += [f'[{field.name}_] "i"({field.name})' for field in row.immediates]
    keyword, clobbers = ("__asm__ volatile", ' : "memory"') if volatile else ("__asm__", "")
    return [f'{keyword}(".insn {form} {operands}"', f"    : {output} : {', '.join(inputs)}{clobbers});"]


def _input(register: str) -> str:
    constraint = '"0"' if register == "rd" else f'[{register}_] "r"'  # "0" shares the result's register
    return f"{constraint}((unsigned long)({register}))"


def _out_of_range(row: Instruction, field: Field) -> str:
    return f"{field.name} is out of range: {row.name} takes 0 to {field.highest}"


def _insn(row: Instruction, operand: Callable[[Field], str]) -> tuple[str, list[str]]:
    """The `.insn` format and its parts. Registers appear by name, for the caller to spell."""

    def bits(low: int, width: int) -> str:
        window = (1 << width) - 1 << low
        terms = [f"({operand(field)}<<{field.low - low})" for field in row.immediates if field.mask & window]
        return "|".join([hex((row.match & window) >> low), *terms])

    def register(name: str) -> str:
        return name if name in row.registers else f"x{row.match >> REGISTER_POSITIONS[name] & 31}"

    opcode, funct3, registers = bits(0, 7), bits(12, 3), [register("rd"), register("rs1")]
    if "rs3" in row.sources:
        return "r4", [opcode, funct3, bits(25, 2), *registers, "rs2", "rs3"]
    if "rs2" in row.sources:
        return "r", [opcode, funct3, bits(25, 7), *registers, "rs2"]
    return "i", [opcode, funct3, *registers, f"(({bits(20, 12)})^0x800)-0x800"]  # the immediate is signed
