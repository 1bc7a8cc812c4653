"""Runs linked programs on the RTL."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.design.hardware import Hardware
from dse.errors import CycleLimit, InputError, PointFailure
from dse.measure.design import Design, naming_sources
from dse.measure.layout import RAM_BASE
from dse.render.listing import REGISTERS
from dse.render.port import PORT_MODULE
from dse.render.rtl import CORE_MODULE
from dse.tools import verilator
from dse.tools.elf import Elf
from dse.tools.runner import run

Reply = dict[str, Any]

STOPPED = 3  # the harness's exit status after it has printed why
SLOWEST_CYCLES_PER_SECOND = 100_000
DEFAULT_MAX_CYCLES = 1_000_000_000
STOPPING_FUNCTIONS = {  # of templates/supercop/runtime.c
    "__assert_func": "an assertion fails",
    **{name: f"the program calls {name}" for name in ("abort", "exit", "_exit")},
}


class UnknownInstruction(PointFailure):
    """The hardware lacks an instruction, which a unit that is added later may bring."""


@dataclass(frozen=True)
class ProgramResult:
    tohost: int
    cycles: int
    instructions: int
    signature: bytes | None


class Simulator:
    """By default the core and the units are Verilated apart; `exact` and waves take the whole RTL as one."""

    def __init__(
        self, design: Design, exact: bool = False, vcd: Path | None = None, pins: Path | None = None
    ) -> None:
        self.hardware = hardware = design.hardware
        harness = hardware.platform.shared.under("rtl/harness/")
        separate = bool(hardware.groups) and not (exact or vcd)
        defines = {"XLEN": hardware.xlen, "SEPARATE_PORT": int(separate)}
        self._options: dict[str, object] = {
            "--code-wait": hardware.core_values.get("code_wait", 0),
            "--data-wait": hardware.core_values.get("data_wait", 0),
        }
        with naming_sources(hardware):
            files, top = (design.core_files, CORE_MODULE) if separate else (design.files, design.top)
            self._executable = verilator.build_simulator(files, top, harness, defines, waves=bool(vcd))
            if separate:
                signals = {
                    "CLOCKED": int(any(unit.is_clocked for unit in design.wired_units)),
                    "MASTER": int(any(unit.is_master for unit in design.wired_units)),
                }
                files = design.unit_files | design.port_files
                self._options["--port"] = verilator.build_port(files, PORT_MODULE, harness, signals)
        if vcd:
            self._options["--vcd"] = vcd
        if pins:
            self._options["--pins"] = pins

    def run_script(self, program: Path, script: str, max_cycles: int, mode: str = "script") -> list[Reply]:
        options = {**self._options, "--mode": mode, "--max-cycles": max_cycles}
        command = [
            str(self._executable),
            str(program),
            *(str(word) for option in options.items() for word in option),
        ]
        patience = min(max_cycles / SLOWEST_CYCLES_PER_SECOND, 1e6)
        output = run(command, stdin=script, accept=(0, STOPPED), extra_seconds=patience)
        replies = [json.loads(line) for line in output.splitlines() if line.startswith('{"')]
        if replies and "error" in replies[-1]:
            elf = Elf(program)
            reply = _from_the_caller(replies[-1], elf)
            failure = _explain(reply, elf, self.hardware)
            failure.address = reply["pc"]
            raise failure
        return replies

    def run_program(self, program: Path, max_cycles: int = DEFAULT_MAX_CYCLES) -> ProgramResult:
        """Runs from reset to a store to `tohost`, and reads the signature if the program has one."""
        elf = check_program(program, self.hardware)
        begin, end = elf.address_of("begin_signature"), elf.address_of("end_signature")
        script = f"read {begin:x} {end - begin:x}\n" if begin and end and begin <= end else ""
        ended, *read = self.run_script(program, script, max_cycles, "program")
        signature = bytes.fromhex(read[0]["data"]) if read else None
        return ProgramResult(ended["result"], ended["cycles"], ended["instructions"], signature)


def check_program(program: Path, hardware: Hardware) -> Elf:
    elf = Elf(program)
    if not elf.is_riscv_program:
        raise InputError(f"{program}: not a linked RISC-V program; link it with riscv64-unknown-elf-gcc")
    if elf.xlen != hardware.xlen:
        raise InputError(
            f"{program}: a {elf.xlen}-bit program on a {hardware.xlen}-bit core; use rv{elf.xlen}i"
        )
    if elf.entry != RAM_BASE:
        raise InputError(f"{program}: starts at {elf.entry:#x}; link it to start at {RAM_BASE:#x}")
    if elf.address_of("tohost") is None:
        raise InputError(f"{program}: has no symbol tohost; define one, and store 1 there to end the run")
    return elf


def _from_the_caller(reply: Reply, elf: Elf) -> Reply:
    """A function that only stops, such as `abort`, is of less interest than the call to it."""
    function = elf.function_at(reply["pc"])
    if reply["error"] != "environment-call" or function not in STOPPING_FUNCTIONS:
        return reply
    return {"error": "gave-up", "pc": reply["detail"] - 2, "detail": STOPPING_FUNCTIONS[function]}


def _explain(reply: Reply, elf: Elf, hardware: Hardware) -> PointFailure:
    pc, detail = reply["pc"], reply["detail"]
    function = elf.function_at(pc)
    place = f"{pc:#010x}" + (f" in {function}" if function else "")
    if reply["error"] == "limit":
        return CycleLimit(
            f"still running after {detail:,} cycles, at {place}; if it ends, raise --max-cycles"
        )
    if reply["error"] == "gave-up":
        return PointFailure(f"{detail} at {place}")
    if reply["error"] == "unknown-instruction":
        return UnknownInstruction(f"{_lacking(detail, hardware)} at {place}")
    messages = {
        "misaligned-access": f"misaligned access to {detail:#010x} at {place}; try core.misaligned=split",
        "misaligned-jump": f"jump to the misaligned address {detail:#010x} at {place}",
        "wild-jump": f"jump to {detail:#010x}, outside the RAM, after {place}",
        "outside": f"access to {detail:#010x}, outside the RAM, just after {place}",
        "environment-call": f"ecall or ebreak at {place}",
        "clobbered": f"{function or place} does not restore the register {REGISTERS[detail % 32]}",
        "stack": f"sp becomes {detail:#010x} at {place}; keep it within the 3 MiB of stack",
        "underrun": f"{function or place} writes to {detail:#010x}, before the start of its first buffer",
        "oscillation": f"the core and its units form a combinational loop, at {place}",
        "elf": f"{elf.path} does not fit the 16 MiB of RAM at {RAM_BASE:#x}",
    }
    return PointFailure(messages.get(reply["error"], f"the simulation stopped: {reply['error']}"))


def _lacking(word: int, hardware: Hardware) -> str:
    if row := hardware.platform.decode([word], hardware.xlen).get(word):
        return f"this hardware lacks {row.name} (unit {row.unit}, group {row.group})"
    if word & 3 != 3:
        name = "a compressed instruction, which needs core.c=true" if word & 0xFFFF else "an empty word"
        return f"this hardware lacks {word & 0xFFFF:#06x} ({name})"
    if word >> 25 == 1 and word & 0x77 == 0x33:
        name = ("mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu")[word >> 12 & 7]
        return f"this hardware lacks {name}{'w' * (word >> 3 & 1)} (the M extension, core.m)"
    return f"unknown instruction {word:#010x}"
