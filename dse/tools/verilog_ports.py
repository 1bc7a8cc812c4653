"""Reads a module's ports: with PyVerilog from the Verilog that we generate, and with Yosys from a user's."""

import contextlib
import io
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from dse.errors import PointFailure
from dse.tools import verilator, yosys
from dse.tools.cache import cached_json, work_folder
from dse.tools.netlist import place_of
from dse.tools.programs import VERILATOR, yosys_version
from dse.tools.verilog_files import compiled, refuse_other_files

WHAT_IS_READ = (
    "unit.toml lists all sources under `verilog`; the files that they name must be in the unit's folder; "
    "SystemVerilog belongs in .sv files"
)
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "Plus": operator.add,
    "Minus": operator.sub,
    "Times": operator.mul,
    "Divide": operator.floordiv,
}


class DeclaredPort(NamedTuple):
    name: str
    direction: str
    width: int
    place: str  # file:line


def generated_ports(files: Mapping[str, str], top: str) -> list[DeclaredPort]:
    """The one file must stay within PyVerilog's subset of Verilog-2005, which has no macros."""
    [(file, text)] = files.items()

    def read(_: Path) -> list[DeclaredPort]:
        parser = _parser()
        parser.lexer.reset_lineno()
        source = parser.parse(re.sub(r"`default_nettype.*", "", text))
        modules = {module.name: module for module in source.description.definitions}
        return list(_declared_ports(modules[top], file))

    return [DeclaredPort(*row) for row in cached_json("ports", [files, top], read)]


def users_ports(files: Mapping[str, str], top: str) -> list[DeclaredPort]:
    """Also refuses Verilog that reads more than `files`, by the tools' own lists of what they opened."""
    commands = [*yosys.read_commands(files), f"hierarchy -check -top {top}", "proc", "write_json ports.json"]

    def read(folder: Path) -> list[DeclaredPort]:
        _require_module(files, top)
        try:
            yosys.run_script(commands, files, folder)
        except PointFailure as error:
            raise PointFailure(f"{error}\n  while reading {compiled(files)[0]} ({WHAT_IS_READ})") from None
        refuse_other_files([*yosys.files_read(folder), *verilator.files_read(files, folder)], files)
        module = yosys.read_module(folder / "ports.json", top)
        return [
            DeclaredPort(name, port["direction"], len(port["bits"]), place_of(module["netnames"][name]))
            for name, port in module["ports"].items()
        ]

    tools = [yosys_version(), VERILATOR.version()]
    return [DeclaredPort(*row) for row in cached_json("ports", [files, commands, tools], read)]


def _require_module(files: Mapping[str, str], top: str) -> None:
    if not any(re.search(rf"(?<![\w/]){top}\b", text) for text in files.values()):
        file = compiled(files)[0]
        line = len(re.split(r"(?m)^[ \t]*module\b", files[file])[0].split("\n"))
        raise PointFailure(f"{file}:{line}: there is no module {top}; give the top module that name")


@cache
def _parser() -> Any:
    from pyverilog.vparser.parser import VerilogParser

    with work_folder() as folder, contextlib.redirect_stderr(io.StringIO()):
        return VerilogParser(outputdir=str(folder), debug=False)


def _declared_ports(module: Any, file: str) -> Iterator[DeclaredPort]:
    declarations = [*module.paramlist.params, *module.items]
    declared = [entry for item in declarations for entry in getattr(item, "list", ()) or ()]
    parameters = {
        entry.name: entry.value.var for entry in declared if _kind(entry) in ("Parameter", "Localparam")
    }

    def value(node: Any) -> int:
        if _kind(node) == "Identifier":
            return value(parameters[node.name])
        if _kind(node) == "IntConst":
            return int(node.value)
        return _OPERATORS[_kind(node)](value(node.left), value(node.right))

    in_header = [port.first for port in module.portlist.ports if _kind(port) == "Ioport"]
    for port in [*in_header, *declared]:
        if _kind(port) in ("Input", "Output", "Inout"):
            width = abs(value(port.width.msb) - value(port.width.lsb)) + 1 if port.width else 1
            yield DeclaredPort(port.name, _kind(port).lower(), width, f"{file}:{port.lineno}")


def _kind(node: object) -> str:
    return type(node).__name__
