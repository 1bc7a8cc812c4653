"""The hardware as one module a file, with the units' adapters."""

import re
from collections.abc import Mapping

from dse.catalog.cores import Core
from dse.catalog.reading import read_text
from dse.catalog.wrapping import PACKAGED
from dse.export.adapters import adapters_for
from dse.measure.design import Design
from dse.render.rtl import CORE_MODULE
from dse.tools.verilog_files import NAMED_FILES, SYSTEM_VERILOG, compiled

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
_MODULE = re.compile(r"\bmodule\s+(\w+)\b.*?\bendmodule\b[^\S\n]*", re.DOTALL)
_SYNTHESIS_GUARD = re.compile(r"`(ifndef SYNTHESIS|else|endif)\b")
_NETTYPE = re.compile(r"^[ \t]*`default_nettype[ \t]+(\w+)[ \t]*(?:\n|\Z)", re.MULTILINE)


def hardware_files(design: Design) -> dict[str, str]:
    """The modules, the lists of those in the whole design and in the units' block, and the adapters."""
    whole = modules(design.files)
    files = {**whole, "rtl/design.f": _file_list(whole)}
    if design.hardware.groups:
        files["rtl/units.f"] = _file_list(modules(design.unit_files | design.port_files))
        files |= {adapter.path: adapter.verilog(design) for adapter in adapters_for(design)}
    return files | _license_of(design.hardware.core)


def modules(files: Mapping[str, str]) -> dict[str, str]:
    """The files that others include or load keep their paths, since those are written in the Verilog."""
    split = {
        f"rtl/{name}": text for file in compiled(files) for name, text in _split(file, files[file]).items()
    }
    return split | {name: text for name, text in files.items() if name.startswith(NAMED_FILES)}


def _license_of(core: Core) -> dict[str, str]:
    """It goes with the copy of a packaged core's sources."""
    package = core.wrapping.package if core.wrapping else None
    if not package or not package.license:
        return {}
    return {f"{NAMED_FILES}{CORE_MODULE}/{PACKAGED}LICENSE": read_text(package.root() / package.license)}


def _file_list(files: Mapping[str, str]) -> str:
    return "".join(f"{path}\n" for path in compiled(files))


def _split(file: str, text: str) -> dict[str, str]:
    """Each module takes the comments above it. Macros and other directives hold a file together."""
    code = _COMMENT_OR_STRING.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    modules = list(_MODULE.finditer(code))
    outside = _NETTYPE.sub("", _MODULE.sub("", code))
    has_directives = "`" in _SYNTHESIS_GUARD.sub("", _NETTYPE.sub("", code))
    if len(modules) < 2 or has_directives or outside.strip() or file.endswith(SYSTEM_VERILOG):
        return {file: text}
    parts, start = {}, 0
    for module in modules:
        nettype = ["wire", *_NETTYPE.findall(code, 0, module.start())][-1]
        body = re.sub(r"\n{3,}", "\n\n", _NETTYPE.sub("", text[start : module.end()])).strip("\n") + "\n"
        wrapped = f"`default_nettype {nettype}\n\n{body}\n`default_nettype wire\n"
        parts[f"{module[1]}.v"] = body if nettype == "wire" else wrapped
        start = module.end()
    return parts
