"""Reads a module's ports: with PyVerilog, or with Yosys where the text is outside PyVerilog's subset."""

import contextlib
import io
import operator
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from dse.errors import PointFailure
from dse.tools import yosys
from dse.tools.cache import cached_json, work_folder

PortRow = tuple[str, str, int, int]  # name, direction, width, line
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "Plus": operator.add,
    "Minus": operator.sub,
    "Times": operator.mul,
    "Divide": operator.floordiv,
}


class OutsideSubset(Exception):
    """PyVerilog cannot read this text, or not reliably."""


def read_ports(file: str, text: str, top: str) -> list[PortRow]:
    def read(folder: Path) -> list[PortRow]:
        if not re.search(rf"\b{top}\b", text):
            line = len(re.split(r"(?m)^[ \t]*module\b", text)[0].split("\n"))
            raise PointFailure(f"{file}:{line}: there is no module {top}; give the top module that name")
        try:
            return ports_by_pyverilog(text, top)
        except OutsideSubset:
            return _ports_by_yosys(file, text, top, folder)

    return [tuple(row) for row in cached_json("ports", [text, top], read)]


def ports_by_pyverilog(text: str, top: str) -> list[PortRow]:
    from pyverilog.vparser.parser import ParseError

    # It keeps both branches of an `ifdef without a word.
    text = re.sub(r"`default_nettype.*", "", text)
    if "`" in re.sub(r"//.*", "", text):
        raise OutsideSubset("it has macros")
    parser = _parser()
    parser.lexer.reset_lineno()
    try:
        modules = {module.name: module for module in parser.parse(text).description.definitions}
        return list(_declared_ports(modules[top]))
    except (ParseError, KeyError, ValueError, AttributeError) as error:
        raise OutsideSubset(str(error)) from None


@cache
def _parser() -> Any:
    from pyverilog.vparser.parser import VerilogParser

    with work_folder() as folder, contextlib.redirect_stderr(io.StringIO()):
        return VerilogParser(outputdir=str(folder), debug=False)


def _declared_ports(module: Any) -> Iterator[PortRow]:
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
            yield port.name, _kind(port).lower(), width, port.lineno


def _kind(node: object) -> str:
    return type(node).__name__


def _ports_by_yosys(file: str, text: str, top: str, folder: Path) -> list[PortRow]:
    commands = [f"read_verilog {file}", f"hierarchy -check -top {top}", "proc", "write_json ports.json"]
    yosys.run_script(commands, {file: text}, folder)
    module = yosys.read_module(folder / "ports.json", top)
    rows = []
    for name, port in module["ports"].items():
        line = re.search(r":(\d+)", module["netnames"][name]["attributes"].get("src", ""))
        rows.append((name, port["direction"], len(port["bits"]), int(line[1]) if line else 1))
    return rows
