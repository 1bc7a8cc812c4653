"""Runs a few lines of assembly on a core, and logs what it does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dse.build.builder import Builder
from dse.catalog.knobs import Values
from dse.design.hardware import Hardware
from dse.measure.design import Design
from dse.measure.replies import FetchReply, RetiredReply, StopReply, TransferReply
from dse.measure.simulator import Simulator
from dse.render.harness import link_script, own_start_up
from dse.tools import gnu
from dse.tools.cache import work_folder
from dse.tools.elf import Elf
from dse.tools.runner import write_files
from dse.tools.toolchain import Toolchain

CYCLES = 5000  # for a short program, after any cache has cleared itself
PROGRAM = """
    .option norvc
    .option arch, +zicsr, +zifencei
    .section .start,"ax",@progbits
    .globl _start
_start:
{start_up}
first:
{code}
last:
    ebreak
    .data
    .balign 4
data:
    .word {data}
"""


class Miswired(Exception):
    """The message says what the core did, and where to look."""


@dataclass(frozen=True)
class Log:
    fetched: list[int]
    stores: list[TransferReply]
    retired: list[RetiredReply]  # of the code itself, without any start-up code
    stop: StopReply
    first: int  # the addresses of the code, of the `ebreak` after it, and of the data
    last: int
    data: int

    def values_of(self, register: int) -> list[int]:
        return [step.value for step in self.retired if step.rd == register]


@dataclass(frozen=True)
class Rig:
    hardware: Hardware
    toolchain: Toolchain

    @property
    def builder(self) -> Builder:
        return Builder(self.hardware, self.toolchain)

    def with_knobs(self, knobs: Values) -> "Rig":
        return replace(self, hardware=replace(self.hardware, knobs={**self.hardware.knobs, **knobs}))

    def run(self, code: str, data: Sequence[int] = (0,), cycles: int = CYCLES) -> Log:
        """Statements may be joined by semicolons. The label `data` has these words."""
        hardware, builder = self.hardware, self.builder
        text = PROGRAM.format(start_up=own_start_up(hardware), code=code, data=", ".join(map(str, data)))
        with work_folder() as folder:
            script, program = folder / "link.ld", folder / "probe.elf"
            write_files(folder, {script.name: link_script(hardware.platform.shared)})
            objects = builder.assemble({"probe.s": text})
            gnu.link(self.toolchain, objects, ["_start"], script, builder.target, program)
            *replies, stop = Simulator(Design(hardware)).replies(program, "", cycles, "log")
            first, last, start_of_data = (
                Elf(program).address_of(name) or 0 for name in ("first", "last", "data")
            )
        assert isinstance(stop, StopReply)
        retired = [reply for reply in replies if isinstance(reply, RetiredReply)]
        start = next((index for index, step in enumerate(retired) if step.pc == first), 0)
        return Log(
            [reply.address for reply in replies if isinstance(reply, FetchReply)],
            [reply for reply in replies if isinstance(reply, TransferReply) and reply.lanes],
            retired[start:],
            stop,
            first,
            last,
            start_of_data,
        )
