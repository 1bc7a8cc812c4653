"""Runs linked programs on the RTL."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dse.design.hardware import Hardware
from dse.design.memory_map import RAM_BASE
from dse.design.memory_timing import MemoryTiming
from dse.errors import InputError
from dse.measure.design import Design, naming_sources
from dse.measure.replies import ProgramReply, ReadReply, Reply, StopReply, parse_replies
from dse.measure.stops import explain
from dse.render.harness import port_sources, simulator_sources
from dse.render.port import PORT_MODULE
from dse.render.rtl import CORE_MODULE
from dse.tools import verilator
from dse.tools.elf import Elf
from dse.tools.runner import run

# Follow the script; print a profile too; first run from reset until a store to `tohost`; or log every cycle.
Mode = Literal["script", "profile", "program", "log"]

EXIT_STOPPED = 3  # the harness has printed why
SLOWEST_CYCLES_PER_SECOND = 100_000
MOST_PATIENCE_SECONDS = 1e6
DEFAULT_MAX_CYCLES = 1_000_000_000


@dataclass(frozen=True)
class ProgramResult:
    tohost: int
    cycles: int
    instructions: int
    signature: bytes | None


class Simulator:
    """The hardware under Verilator.

    By default the core and the units are Verilated apart, so that one core serves every subset of units.
    With `exact`, or with a `vcd` file for waves, the whole RTL is one model. With `snapshots`, the waves have
    only the first cycle of every so many. A core's caches are emptied before each call, unless they
    are to stay `warm`.
    """

    def __init__(
        self,
        design: Design,
        exact: bool = False,
        vcd: Path | None = None,
        pins: Path | None = None,
        snapshots: int = 0,
        warm: bool = False,
    ) -> None:
        self.hardware = hardware = design.hardware
        harness = simulator_sources(hardware)
        separate = bool(hardware.groups) and not (exact or vcd)
        needs = design.port_needs
        loans = {
            "THIRD_SOURCE": int(needs.loans.third_source),
            "SHARED_MULTIPLIER": int(needs.loans.multiplier),
        }
        defines = {"XLEN": hardware.xlen, "SEPARATE_PORT": int(separate), **loans}
        self._options = MemoryTiming.of(hardware.knobs).options
        if warm:
            self._options["--caches"] = "warm"
        with naming_sources(hardware):
            files, top = (design.core_files, CORE_MODULE) if separate else (design.files, design.top)
            self._executable = verilator.build_simulator(files, top, harness, defines, waves=bool(vcd))
            if separate:
                signals = {"CLOCKED": int(needs.clock), "MASTER": int(needs.memory), **loans}
                files = design.unit_files | design.port_files
                sources = port_sources(hardware.platform.shared)
                self._options["--port"] = verilator.build_port(files, PORT_MODULE, sources, signals)
        self._folder = verilator.folder_to_run_in(design.core_files | design.unit_files)
        if vcd:
            self._options["--vcd"] = vcd.absolute()
        if snapshots:
            self._options["--snapshots"] = snapshots
        if pins:
            self._options["--pins"] = pins.absolute()

    def run_script(self, program: Path, script: str, max_cycles: int, mode: Mode = "script") -> list[Reply]:
        """Runs on freshly reset hardware. `max_cycles` limits each call. Raises if the run stops early."""
        replies = self.replies(program, script, max_cycles, mode)
        if replies and isinstance(replies[-1], StopReply):
            raise explain(replies[-1], Elf(program), self.hardware)
        return replies

    def replies(self, program: Path, script: str, max_cycles: int, mode: Mode) -> list[Reply]:
        options = {**self._options, "--mode": mode, "--max-cycles": max_cycles}
        command = [
            str(self._executable),
            str(program.absolute()),
            *(str(word) for option in options.items() for word in option),
        ]
        patience = min(max_cycles / SLOWEST_CYCLES_PER_SECOND, MOST_PATIENCE_SECONDS)
        output = run(command, self._folder, stdin=script, accept=(0, EXIT_STOPPED), extra_seconds=patience)
        return parse_replies(output)

    def run_program(self, program: Path, max_cycles: int = DEFAULT_MAX_CYCLES) -> ProgramResult:
        """Runs from reset to a store to `tohost`, and reads the signature if the program has one."""
        elf = check_program(program, self.hardware)
        begin, end = elf.address_of("begin_signature"), elf.address_of("end_signature")
        script = f"read {begin:x} {end - begin:x}\n" if begin and end and begin <= end else ""
        replies = self.run_script(program, script, max_cycles, "program")
        (ended,) = (reply for reply in replies if isinstance(reply, ProgramReply))
        signature = next((reply.data for reply in replies if isinstance(reply, ReadReply)), None)
        return ProgramResult(ended.tohost, ended.cycles, ended.instructions, signature)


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
