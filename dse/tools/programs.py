"""The external programs: their names, their versions and where to get them."""

import importlib.metadata
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dse.errors import MachineFault, PointFailure
from dse.tools.cache import cached_json
from dse.tools.runner import run


@dataclass(frozen=True)
class Tool:
    name: str
    program: str
    package: str  # Debian's
    chosen_by: str = ""  # the environment variable that named the program, if one did

    @property
    def remedy(self) -> str:
        if self.chosen_by:
            return f"correct {self.chosen_by}, or unset it"
        return f"install it (on Debian: apt-get install {self.package})"

    def version(self) -> str:
        return _version(self)


VERILATOR = Tool("verilator", "verilator", "verilator")
HOST_COMPILER = Tool("g++", "g++", "g++")


@cache
def yosys_version() -> str:
    try:
        return importlib.metadata.version("pyosys")
    except importlib.metadata.PackageNotFoundError:
        raise MachineFault("the Python package pyosys is missing; install dse again with pip") from None


@cache
def _version(tool: Tool) -> str:
    """Starts the program only when its file has changed since it was last asked."""
    found = shutil.which(tool.program)
    if found is None:
        raise MachineFault(f"{tool.program} is not on PATH; {tool.remedy}")
    status = Path(found).stat()
    return str(cached_json("version", [found, status.st_size, status.st_mtime_ns], lambda _: _ask(tool)))


def _ask(tool: Tool) -> str:
    try:
        banner = run([tool.program, "--version"]).strip().partition("\n")[0]
    except PointFailure as error:
        raise MachineFault(f"{error}\nThe program does not work; {tool.remedy}") from None
    numbers = re.findall(r"\d+(?:\.\d+)+", re.sub(r"\(.*?\)", "", banner))
    return str(numbers[0]) if numbers else banner
