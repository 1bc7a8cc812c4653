"""The tools that measure a point, as a value, and which of them each stage uses."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, partial
from pathlib import Path

from dse.errors import MachineFault, PointFailure
from dse.tools.cache import cached_json
from dse.tools.programs import VERILATOR, Tool, yosys_version
from dse.tools.runner import run

GCC, CLANG = "gcc", "clang"  # the values of the knob `cc`
DEFAULT_PREFIX = "riscv64-unknown-elf-"
PICOLIBC_SPECS = "--specs=picolibc.specs"

_GCC_PACKAGE = "gcc-riscv64-unknown-elf"
_PICOLIBC_REMEDY = "install it (on Debian: apt-get install picolibc-riscv64-unknown-elf)"
_CLANG_NAMES = ("clang", *(f"clang-{major}" for major in range(30, 13, -1)))  # Debian numbers all but one


class Stage(Enum):
    """A step in measuring a point, and the tools that can change its result."""

    COMPILE = ("gcc", "picolibc")
    ASSEMBLE = ("binutils",)
    LINK = ("gcc", "binutils", "picolibc")  # libgcc comes with the compiler
    SIMULATE = ("verilator",)
    SYNTHESIZE = ("yosys",)
    REPLAY = ("verilator", "yosys")  # of a simulation, on the netlists


@dataclass(frozen=True)
class Picolibc:
    gcc: Tool  # the compiler that it was installed for, whose libgcc goes with it
    headers: Path
    version: str


def _from_environment(variable: str, default: str = "") -> str:
    """Tools run in scratch folders, so a relative path is made absolute."""
    folder, slash, name = (os.environ.get(variable, "").strip() or default).rpartition("/")
    return f"{Path(folder + slash).expanduser().absolute()}/{name}" if slash else name


@dataclass(frozen=True)
class Toolchain:
    prefix: str = field(default_factory=partial(_from_environment, "DSE_RISCV_PREFIX", DEFAULT_PREFIX))
    chosen_clang: str = field(default_factory=partial(_from_environment, "DSE_CLANG"))
    extra_flags: tuple[str, ...] = ()  # for every C file, to try out why a point is wrong

    @property
    def gcc(self) -> Tool:
        return self._gnu_tool("gcc", "gcc", _GCC_PACKAGE)

    @property
    def binutils(self) -> Tool:
        return self._gnu_tool("binutils", "as", "binutils-riscv64-unknown-elf")

    @property
    def clang(self) -> Tool:
        if self.chosen_clang:
            return Tool("clang", self.chosen_clang, "clang", chosen_by="DSE_CLANG")
        return Tool("clang", next(filter(shutil.which, _CLANG_NAMES), "clang"), "clang")

    @property
    def picolibc(self) -> Picolibc:
        return _picolibc(self.gcc)

    def program(self, name: str) -> str:
        """A GNU program such as `ld`, as it is called for RISC-V."""
        return self.prefix + name

    def picolibc_version(self) -> str:
        """It names the GCC that lends its libraries too, if that is another one."""
        found = self.picolibc
        return found.version if found.gcc == self.gcc else f"{found.version} of gcc {found.gcc.version()}"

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

    def added_versions(self, compiler: object) -> dict[str, str]:
        """What this value of the knob `cc` adds to `versions`. So Clang counts only where it compiles."""
        return {CLANG: self.clang.version()} if compiler == CLANG else {}

    def _gnu_tool(self, name: str, program: str, package: str) -> Tool:
        chosen_by = "" if self.prefix == DEFAULT_PREFIX else "DSE_RISCV_PREFIX"
        return Tool(name, self.program(program), package, chosen_by)


@cache
def _picolibc(gcc: Tool) -> Picolibc:
    """A GCC that was built with another C library borrows the libraries of the default one."""
    gcc.version()  # a missing compiler is the fault to name, and not its missing library
    if found := _own_picolibc(gcc):
        return found
    lender = Toolchain(DEFAULT_PREFIX).gcc
    if shutil.which(lender.program) and (found := _own_picolibc(lender)):
        return found
    raise MachineFault(f"{gcc.program} does not find picolibc; {_PICOLIBC_REMEDY}")


def _own_picolibc(gcc: Tool) -> Picolibc | None:
    """Every process reads the header again, because an upgrade of picolibc alone changes no program."""

    def find_header(_: Path) -> str:
        return run([gcc.program, PICOLIBC_SPECS, "-M", "-xc", "-"], stdin="#include <picolibc.h>\n")

    with suppress(PointFailure):
        rule = cached_json("version", ["picolibc.h", shutil.which(gcc.program), gcc.version()], find_header)
        path = Path(rule.split()[-1])
        version = re.search(r'PICOLIBC_VERSION_*\s+"(.*)"', path.read_text()) if path.is_file() else None
        if version is None:
            raise MachineFault(f"{path} is gone or names no version of picolibc; {_PICOLIBC_REMEDY}")
        return Picolibc(gcc, path.parent, version[1])
    return None
