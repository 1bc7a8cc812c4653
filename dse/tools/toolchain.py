"""The tools that measure a point, as a value, and which of them each stage uses."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path

from dse.errors import MachineFault, PointFailure
from dse.tools.cache import cached_json
from dse.tools.programs import VERILATOR, Tool, yosys_version
from dse.tools.runner import run


class Stage(Enum):
    """A step in measuring a point, and the tools that can change its result."""

    COMPILE = ("gcc", "picolibc")
    ASSEMBLE = ("binutils",)
    LINK = ("gcc", "binutils", "picolibc")  # libgcc comes with the compiler
    SIMULATE = ("verilator",)
    SYNTHESIZE = ("yosys",)
    REPLAY = ("verilator", "yosys")  # of a simulation, on the netlists


@dataclass(frozen=True)
class Toolchain:
    prefix: str = "riscv64-unknown-elf-"  # of the GNU programs

    @property
    def gcc(self) -> Tool:
        return Tool("gcc", self.program("gcc"), "gcc-riscv64-unknown-elf")

    @property
    def binutils(self) -> Tool:
        return Tool("binutils", self.program("as"), "binutils-riscv64-unknown-elf")

    def program(self, name: str) -> str:
        """A GNU program such as `ld`, as it is called for RISC-V."""
        return self.prefix + name

    def picolibc_version(self) -> str:
        return _picolibc_version(self.gcc)

    def versions(self, *stages: Stage) -> dict[str, str]:
        """The version of each tool that these stages use, or that any stage uses if none is named.

        No other tool is asked. So a tool that a stage does not use can come, change or go, and that stage's
        cache entries stay valid.
        """
        readers: dict[str, Callable[[], str]] = {
            "verilator": VERILATOR.version,
            "gcc": self.gcc.version,
            "binutils": self.binutils.version,
            "picolibc": self.picolibc_version,
            "yosys": yosys_version,
        }
        used = {tool for stage in stages or Stage for tool in stage.value}
        return {tool: read() for tool, read in readers.items() if tool in used}


@cache
def _picolibc_version(gcc: Tool) -> str:
    """Every process reads the header again, because an upgrade of picolibc alone changes no program."""
    remedy = "install it (on Debian: apt-get install picolibc-riscv64-unknown-elf)"

    def find_header(_: Path) -> str:
        command = [gcc.program, "--specs=picolibc.specs", "-M", "-xc", "-"]
        try:
            return run(command, stdin="#include <picolibc.h>\n")
        except PointFailure:
            raise MachineFault(f"{gcc.program} does not find picolibc; {remedy}") from None

    header = cached_json("version", ["picolibc.h", shutil.which(gcc.program), gcc.version()], find_header)
    path = Path(header.split()[-1])
    version = re.search(r'PICOLIBC_VERSION_*\s+"(.*)"', path.read_text()) if path.is_file() else None
    if version is None:
        raise MachineFault(f"{path} is gone or names no version of picolibc; {remedy}")
    return version[1]
