"""Builds simulators with Verilator.

The run-time library and a precompiled header are built once, so that each design costs one small compilation.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from dse.tools.cache import cached, cached_json
from dse.tools.programs import HOST_COMPILER, VERILATOR
from dse.tools.runner import run, write_files
from dse.tools.verilog_files import NAMED_FILES, compiled

# Verilator is to see what Yosys sees: only the hardware, and in a .v file only the keywords of Verilog-2005.
# Real cores assign some fields of one structure with = and others with <=, which it would refuse.
LANGUAGE_FLAGS = ("-DSYNTHESIS", "+1364-2005ext+v", "--no-timing", "-Wno-BLKANDNBLK")
VERILATOR_FLAGS = ("--cc", "-O3", "--x-assign", "0", "--x-initial", "0", "-Wno-fatal", "-Wno-lint")
TRACE_FLAGS = ("--trace", "--trace-underscore", "--trace-max-array", "1024", "--trace-max-width", "65536")
CXX_FLAGS = ("-std=c++17", "-O1", "-fPIC", "-w", "-pipe", "-fno-semantic-interposition")
COMMON_HEADER = "".join(f"#include <{name}>\n" for name in ("verilated.h", "map", "unordered_map", "vector"))


def build_simulator(
    verilog: Mapping[str, str],
    top: str,
    harness: Mapping[str, str],
    defines: Mapping[str, int],
    waves: bool = False,
) -> Path:
    """An executable, from the design and the harness's main.cpp."""
    runtime = ["verilated", "verilated_threads"]
    options = ["--prefix", "Vtop", "--top-module", top]
    if waves:
        runtime.append("verilated_vcd_c")
        options += TRACE_FLAGS
    link = [*(str(_runtime_object(name)) for name in runtime), "-rdynamic", "-pthread", "-ldl"]
    return _build(verilog, options, harness, "main.cpp", {**defines, "VM_TRACE": int(waves)}, link)


def build_port(
    verilog: Mapping[str, str], top: str, harness: Mapping[str, str], defines: Mapping[str, int]
) -> Path:
    """A shared library for a simulator to load; it uses that simulator's run-time library."""
    return _build(
        verilog, ["--prefix", "Vport", "--top-module", top], harness, "port.cpp", defines, ["-shared"]
    )


def folder_to_run_in(verilog: Mapping[str, str]) -> Path | None:
    """A model opens its $readmemh files each time it starts. None stands for any folder."""
    named = {name: text for name, text in verilog.items() if name.startswith(NAMED_FILES)}

    def build(folder: Path) -> list[str]:
        write_files(folder, named)
        return list(named)

    return cached("verilate", named, build) if named else None


def files_read(verilog: Mapping[str, str], folder: Path) -> list[str]:
    """The files that the preprocessor opens for this Verilog, which is in `folder` already."""
    text = run([VERILATOR.program, "-E", *LANGUAGE_FLAGS, *compiled(verilog)], folder)
    return re.findall(r'^`line 1 "(.*)" 1$', text, re.MULTILINE)


def directions_of_ports(verilog: Mapping[str, str], top: str, module: str, folder: Path) -> dict[str, str]:
    """Of a module somewhere under `top`."""
    write_files(folder, verilog)
    lenient = ("-Wno-fatal", "-Wno-lint")
    output = ("--xml-only", "--xml-output", "design.xml", "--top-module", top)
    run([VERILATOR.program, *LANGUAGE_FLAGS, *lenient, *output, *compiled(verilog)], folder)
    variables = ElementTree.parse(folder / "design.xml").iterfind(
        f"netlist/module[@origName='{module}']/var[@dir]"
    )
    return {variable.attrib["name"]: variable.attrib["dir"] for variable in variables}


def _build(
    verilog: Mapping[str, str],
    options: Sequence[str],
    harness: Mapping[str, str],
    main: str,
    defines: Mapping[str, int],
    link: Sequence[str],
) -> Path:
    arguments = [*LANGUAGE_FLAGS, *options, "--Mdir", "model", *compiled(verilog)]

    def build(folder: Path) -> list[str]:
        write_files(folder, {**verilog, **harness})
        run([VERILATOR.program, *VERILATOR_FLAGS, *arguments], folder)
        parts = [*sorted(f"model/{path.name}" for path in (folder / "model").glob("*.cpp")), main]
        write_files(folder, {"all.cpp": "".join(f'#include "{part}"\n' for part in parts)})
        flags = [*_cxx_flags(), "-include", _precompiled_header(), "-Imodel"]
        macros = [f"-D{name}={value}" for name, value in defines.items()]
        run([HOST_COMPILER.program, *flags, *macros, "all.cpp", *link, "-o", "model.bin"], folder)
        return ["model.bin"]

    return cached("verilate", [verilog, arguments, harness, defines, _identity()], build) / "model.bin"


def _runtime_object(name: str) -> Path:
    def build(folder: Path) -> list[str]:
        source = _include_folder() / f"{name}.cpp"
        flags = [*_cxx_flags(), "-include", _precompiled_header()]
        run([HOST_COMPILER.program, *flags, "-c", source, "-o", "runtime.o"], folder)
        return ["runtime.o"]

    return cached("runtime", [name, _identity()], build) / "runtime.o"


def _precompiled_header() -> str:
    def build(folder: Path) -> list[str]:
        write_files(folder, {"common.h": COMMON_HEADER})
        run([HOST_COMPILER.program, *_cxx_flags(), "-x", "c++-header", "common.h"], folder)
        return ["common.h", "common.h.gch"]

    return str(cached("header", [COMMON_HEADER, _identity()], build) / "common.h")


def _cxx_flags() -> list[str]:
    return [*CXX_FLAGS, f"-I{_include_folder()}", f"-I{_include_folder() / 'vltstd'}"]


@cache
def _identity() -> object:
    return [VERILATOR_FLAGS, CXX_FLAGS, VERILATOR.version(), HOST_COMPILER.version()]


@cache
def _include_folder() -> Path:
    command = [VERILATOR.program, "--getenv", "VERILATOR_ROOT"]
    return Path(cached_json("version", [command, _identity()], lambda _: run(command).strip())) / "include"
