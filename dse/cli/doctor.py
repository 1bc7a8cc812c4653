import importlib.metadata
from collections.abc import Callable
from functools import partial

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from typer import Exit

from dse.cli import options as flag
from dse.cli.output import emit
from dse.errors import MachineFault
from dse.report.tables import Table
from dse.tools import programs
from dse.tools.programs import Tool
from dse.tools.toolchain import Toolchain
from dse.workers.workspace import DEFAULT_RESULTS

LEAST_VERSIONS = {
    "verilator": "5.006",  # the oldest that dse is tested with
    "g++": "8",  # for C++17
    "gcc": "12",  # the first that takes the bit-manipulation and cryptography extensions in -march
    "binutils": "2.39",  # the first that takes --no-warn-rwx-segments
}
ANY_VERSION = SpecifierSet()
LIBRARIES = ("ray", "optuna", "pyverilog", "jinja2", "pandas", "plotly")
OPTIONAL = {
    Tool("make", "make", "make"): "exported designs",
    Tool("yosys (program)", "yosys", "yosys"): "`make synth` in exported designs",
    Tool("qemu", "qemu-riscv32", "qemu-user"): "the tests",
    Tool("chromium", "chromium", "chromium"): "the tests",
}


def command(output: flag.Output = None, results: flag.Results = DEFAULT_RESULTS) -> None:
    """Show each tool, its version, and what to do if it is missing or too old."""
    toolchain = Toolchain()
    required = (programs.VERILATOR, programs.HOST_COMPILER, toolchain.gcc, toolchain.binutils)
    rows = [
        *(_row(tool.name, tool.version, SpecifierSet(f">={LEAST_VERSIONS[tool.name]}")) for tool in required),
        _row("picolibc", toolchain.picolibc_version),
        _row("yosys", programs.yosys_version, _declared_versions("pyosys")),
        *(_row(name, partial(_library_version, name), _declared_versions(name)) for name in LIBRARIES),
    ]
    purposes = {toolchain.clang: "cc=clang", **OPTIONAL}
    optional = [_row(tool.name, tool.version, purpose=purpose) for tool, purpose in purposes.items()]
    emit(output, rows + optional, Table(rows + optional))
    if any(row["remedy"] for row in rows):
        raise Exit(1)


def _row(
    name: str, read_version: Callable[[], str], needs: SpecifierSet = ANY_VERSION, purpose: str = "measuring"
) -> dict[str, object]:
    version, remedy = None, None
    try:
        version = read_version()
    except MachineFault as error:
        remedy = str(error)
    if version and needs and not needs.contains(version, prereleases=True):
        remedy = f"dse needs {name} {needs}, and this is {version}; install such a version"
    return {
        "name": name,
        "version": version,
        "needs": str(needs) or None,
        "needed_for": purpose,
        "remedy": remedy,
    }


def _declared_versions(package: str) -> SpecifierSet:
    """The versions of a Python package that dse's own metadata allows."""
    requirements = map(Requirement, importlib.metadata.requires("dse") or ())
    return next((entry.specifier for entry in requirements if entry.name.lower() == package), ANY_VERSION)


def _library_version(name: str) -> str:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        raise MachineFault(f"the Python package {name} is missing; install dse again with pip") from None
