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
from dse.tools import yosys
from dse.tools.cache import cached_json, work_folder
from dse.tools.programs import yosys_version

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
    line: int


def generated_ports(text: str, top: str) -> list[DeclaredPort]:
    """The text must stay within PyVerilog's subset of Verilog-2005, which has no macros."""

    def read(_: Path) -> list[DeclaredPort]:
        parser = _parser()
        parser.lexer.reset_lineno()
        source = parser.parse(re.sub(r"`default_nettype.*", "", text))
        modules = {module.name: module for module in source.description.definitions}
        return list(_declared_ports(modules[top]))

    return [DeclaredPort(*row) for row in cached_json("ports", [text, top], read)]


def users_ports(file: str, text: str, top: str) -> list[DeclaredPort]:
    commands = [f"read_verilog {file}", f"hierarchy -check -top {top}", "proc", "write_json ports.json"]

    def read(folder: Path) -> list[DeclaredPort]:
        if not re.search(rf"\b{top}\b", text):
            line = len(re.split(r"(?m)^[ \t]*module\b", text)[0].split("\n"))
            raise PointFailure(f"{file}:{line}: there is no module {top}; give the top module that name")
        yosys.run_script(commands, {file: text}, folder)
        module = yosys.read_module(folder / "ports.json", top)
        ports = [
            DeclaredPort(name, port["direction"], len(port["bits"]), _line(module["netnames"][name]))
            for name, port in module["ports"].items()
        ]
        return sorted(ports, key=lambda port: port.line)

    return [DeclaredPort(*row) for row in cached_json("ports", [text, commands, yosys_version()], read)]


def _line(wire: Mapping[str, Any]) -> int:
    found = re.search(r":(\d+)", wire["attributes"].get("src", ""))
    return int(found[1]) if found else 1


@cache
def _parser() -> Any:
    from pyverilog.vparser.parser import VerilogParser

    with work_folder() as folder, contextlib.redirect_stderr(io.StringIO()):
        return VerilogParser(outputdir=str(folder), debug=False)


def _declared_ports(module: Any) -> Iterator[DeclaredPort]:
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
            yield DeclaredPort(port.name, _kind(port).lower(), width, port.lineno)


def _kind(node: object) -> str:
    return type(node).__name__
