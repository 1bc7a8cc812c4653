"""The hardware as one module a file, and its adapter for PicoRV32."""

import re
from collections.abc import Mapping

from dse.catalog.instructions import Instruction
from dse.design.hardware import Hardware
from dse.export.templates import render_files
from dse.measure.design import Design
from dse.tools.verilog_files import NAMED_FILES, SYSTEM_VERILOG, compiled

PCPI_ADAPTER = "pcpi/ise_pcpi.v"
PCPI_XLEN = 32
CUSTOM_0 = 0b0001011
PICORV32_INTERRUPT_FUNCT7S = range(6)  # getq, setq, retirq, maskirq, waitirq and timer

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
_MODULE = re.compile(r"\bmodule\s+(\w+)\b.*?\bendmodule\b[^\S\n]*", re.DOTALL)
_SYNTHESIS_GUARD = re.compile(r"`(ifndef SYNTHESIS|else|endif)\b")
_NETTYPE = re.compile(r"^[ \t]*`default_nettype[ \t]+(\w+)[ \t]*(?:\n|\Z)", re.MULTILINE)


def hardware_files(design: Design) -> dict[str, str]:
    """The modules, the lists of those in the whole design and in the units' block, and the adapter."""
    whole = modules(design.files)
    files = {**whole, "rtl/design.f": _file_list(whole)}
    if design.hardware.groups:
        files["rtl/units.f"] = _file_list(modules(design.unit_files | design.port_files))
        if not what_pcpi_lacks(design):
            files |= render_files([PCPI_ADAPTER], {"wired": design.wired_units})
    return files


def what_pcpi_lacks(design: Design) -> list[str]:
    """Why PicoRV32's co-processor interface cannot carry these units, as the ends of sentences."""
    xlen, reasons = design.hardware.xlen, []
    if xlen != PCPI_XLEN:
        reasons.append(f"has {PCPI_XLEN} bits, and these units have {xlen}")
    if readers := [f"`{row.name}`" for row in design.hardware.decoded if row.third_source]:
        reasons.append(f"carries two source registers, and there is a third in {', '.join(readers)}")
    if borrowers := [f"`{unit.module}`" for unit in design.wired_units if unit.loans.multiplier]:
        reasons.append(f"has no way to the core's multiplier, which is shared by {', '.join(borrowers)}")
    return reasons


def modules(files: Mapping[str, str]) -> dict[str, str]:
    """The files that others include or load keep their paths, since those are written in the Verilog."""
    split = {
        f"rtl/{name}": text for file in compiled(files) for name, text in _split(file, files[file]).items()
    }
    return split | {name: text for name, text in files.items() if name.startswith(NAMED_FILES)}


def taken_by_picorv32(hardware: Hardware) -> list[Instruction]:
    """Those that PicoRV32 would run as its own interrupt instructions, if it is built with them."""
    words = [funct7 << 25 | CUSTOM_0 for funct7 in PICORV32_INTERRUPT_FUNCT7S]
    funct7_and_opcode = 0xFE00007F
    return [
        row
        for row in hardware.decoded
        if any(not (word ^ row.match) & row.mask & funct7_and_opcode for word in words)
    ]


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
