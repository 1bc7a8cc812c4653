import importlib.metadata
from collections.abc import Callable
from functools import partial

from typer import Exit

from dse.cli import options as flag
from dse.cli.output import emit
from dse.errors import MachineFault
from dse.report.tables import Table
from dse.tools import programs
from dse.tools.programs import Tool
from dse.tools.toolchain import Toolchain
from dse.workers.workspace import DEFAULT_RESULTS

LIBRARIES = ("ray", "optuna", "pyverilog", "jinja2", "pandas", "plotly")
OPTIONAL = {
    Tool("make", "make", "make"): "exported designs",
    Tool("yosys (program)", "yosys", "yosys"): "`make synth` in exported designs",
    Tool("qemu", "qemu-riscv32", "qemu-user"): "the tests",
    Tool("chromium", "chromium", "chromium"): "the tests",
}


def command(output: flag.Output = None, results: flag.Results = DEFAULT_RESULTS) -> None:
    """Show each tool, its version, and how to get it if it is missing."""
    toolchain = Toolchain()
    required = (programs.VERILATOR, programs.HOST_COMPILER, toolchain.gcc, toolchain.binutils)
    rows = [
        *(_row(tool.name, tool.version) for tool in required),
        _row("picolibc", toolchain.picolibc_version),
        _row("yosys", programs.yosys_version),
        *(_row(library, partial(_library_version, library)) for library in LIBRARIES),
    ]
    optional = [_row(tool.name, tool.version, purpose) for tool, purpose in OPTIONAL.items()]
    emit(output, rows + optional, Table(rows + optional))
    if any(row["remedy"] for row in rows):
        raise Exit(1)


def _row(name: str, version: Callable[[], str], purpose: str = "measuring") -> dict[str, object]:
    try:
        return {"name": name, "version": version(), "needed_for": purpose, "remedy": None}
    except MachineFault as error:
        return {"name": name, "version": None, "needed_for": purpose, "remedy": str(error)}


def _library_version(name: str) -> str:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        raise MachineFault(f"the Python package {name} is missing; install dse again with pip") from None
