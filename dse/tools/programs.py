"""The external tools: their names, versions and where to get them."""

import importlib.metadata
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dse.errors import MachineFault, PointFailure
from dse.tools.cache import cached_json
from dse.tools.runner import run

TARGET = "riscv64-unknown-elf"


@dataclass(frozen=True)
class Tool:
    name: str
    program: str
    package: str  # Debian's

    @property
    def remedy(self) -> str:
        return f"install it (on Debian: apt-get install {self.package})"

    def version(self) -> str:
        found = shutil.which(self.program)
        if found is None:
            raise MachineFault(f"{self.program} is not on PATH; {self.remedy}")
        status = Path(found).stat()
        return str(cached_json("version", [found, status.st_size, status.st_mtime_ns], lambda _: self._ask()))

    def _ask(self) -> str:
        try:
            banner = run([self.program, "--version"]).strip().partition("\n")[0]
        except PointFailure as error:
            raise MachineFault(f"{error}\nThe program does not work; {self.remedy}") from None
        numbers = re.findall(r"\d+(?:\.\d+)+", re.sub(r"\(.*?\)", "", banner))
        return str(numbers[0]) if numbers else banner


VERILATOR = Tool("verilator", "verilator", "verilator")
GCC = Tool("gcc", f"{TARGET}-gcc", "gcc-riscv64-unknown-elf")
BINUTILS = Tool("binutils", f"{TARGET}-as", "binutils-riscv64-unknown-elf")
HOST_COMPILER = Tool("g++", "g++", "g++")


def yosys_version() -> str:
    try:
        return importlib.metadata.version("pyosys")
    except importlib.metadata.PackageNotFoundError:
        raise MachineFault("the Python package pyosys is missing; install dse again with pip") from None


def picolibc_version() -> str:
    """Read from its header each time: an upgrade of picolibc alone changes no program."""

    def find_header(_: Path) -> str:
        try:
            return run(
                [GCC.program, "--specs=picolibc.specs", "-M", "-xc", "-"], stdin="#include <picolibc.h>\n"
            )
        except PointFailure:
            raise MachineFault(f"{GCC.program} does not find picolibc; {remedy}") from None

    remedy = "install it (on Debian: apt-get install picolibc-riscv64-unknown-elf)"
    header = cached_json("version", ["picolibc.h", shutil.which(GCC.program), GCC.version()], find_header)
    path = Path(header.split()[-1])
    version = re.search(r'PICOLIBC_VERSION_*\s+"(.*)"', path.read_text()) if path.is_file() else None
    if version is None:
        raise MachineFault(f"{path} is gone or names no version of picolibc; {remedy}")
    return version[1]


@cache
def versions() -> dict[str, str]:
    """The tools whose versions can change a figure."""
    found = {tool.name: tool.version() for tool in (VERILATOR, GCC, BINUTILS)}
    return {**found, "picolibc": picolibc_version(), "yosys": yosys_version()}
