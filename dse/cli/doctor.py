import importlib.metadata
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from typer import Exit, Option

from dse import names
from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.conformance.checks import check_core
from dse.conformance.rig import Rig
from dse.design import variants
from dse.errors import InputError, MachineFault
from dse.inputs import user_path
from dse.report.tables import Table
from dse.tools import programs
from dse.tools.programs import Tool
from dse.tools.toolchain import Toolchain
from dse.workers.workspace import DEFAULT_RESULTS, Workspace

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


def command(
    core: Annotated[
        str | None, Option(metavar="NAME|FOLDER", help="Check this core's wiring, in place of the tools.")
    ] = None,
    settings: flag.Set = None,
    include: flag.Include = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Show each tool, its version, and what to do if it is missing or too old. Or check a core."""
    if core is not None:
        _check_core(core, settings, include, output, Workspace(results))
    elif settings or include:
        raise InputError("--set and --include go with --core; add it, or drop them")
    else:
        _check_tools(output)


def _check_tools(output: flag.Output) -> None:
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


def _check_core(
    core: str, flags: list[str] | None, include: list[Path] | None, output: flag.Output, workspace: Workspace
) -> None:
    catalog = workspace.catalog
    flag.include(workspace, include)
    if "/" in core or (not names.find(core, catalog.platform.cores) and Path(core).is_dir()):
        catalog.include(Path(core))
        core = user_path(core).resolve().name
    core = names.choose(core, catalog.platform.cores, "core", "--core")
    settings = flag.scope(workspace, [], [*(flags or ()), f"core={core}"]).settings
    hardware = variants.one_hardware(catalog.platform, settings).without_units()
    findings = check_core(Rig(hardware, workspace.options.toolchain))
    shown = [{"check": finding.check, "status": finding.status} for finding in findings]
    emit(output, list(map(asdict, findings)), Table(shown))
    for finding in findings:
        if finding.problem:
            remark(f"dse: {core}, {finding.check}: {finding.problem}")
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
