"""Runs Yosys, each script in a process of its own: the same text in a fresh process repeats exactly."""

import importlib.util
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dse.errors import PointFailure, ToolFailure
from dse.tools.runner import run, write_files
from dse.tools.verilog_files import SYSTEM_VERILOG, compiled

LONGEST_LINE = 300
SHOWN_LINES = 5
READ_LIST = "read.txt"
_MAIN = f"""
from pyosys import libyosys as yosys
yosys.run_pass("script script.ys", yosys.Design())
with open("{READ_LIST}", "w") as read:
    print(*yosys.Globals.yosys_input_files, sep="\\n", file=read)
"""
# The front end for SystemVerilog, set to be as lenient as commercial tools and to unroll long loops.
READ_SLANG = (
    "read_slang -j 1 -I . --compat vcs --timescale 1ns/1ps --ignore-timing --ignore-assertions "
    "--unroll-limit 100000"
)


def read_commands(files: Mapping[str, str], *, ports_only: bool = False) -> list[str]:
    """A SystemVerilog file is elaborated as it is read, from the module that has the file's name."""
    commands = []
    for name in compiled(files):
        if name.endswith(SYSTEM_VERILOG):
            top = Path(name).stem
            commands.append(f"{READ_SLANG} --top {top} {name}")
            if ports_only:
                commands.append(f"blackbox {top}")
        else:
            commands.append(f"read_verilog -lib {name}" if ports_only else f"read_verilog {name}")
    return commands


def run_script(commands: Sequence[str], files: Mapping[str, str], folder: Path) -> str:
    """Writes the files into `folder`, runs the commands there, and returns the log."""
    write_files(folder, {**files, "script.ys": "\n".join(commands) + "\n"})
    try:
        return run([sys.executable, "-c", _MAIN], folder)
    except ToolFailure as failure:
        raise PointFailure(f"Yosys failed: {_telling_lines(failure.log)}") from None


def run_abc(
    commands: Sequence[str], files: Mapping[str, str], results: Sequence[str], folder: Path
) -> list[str]:
    """Runs the ABC that comes with Yosys, and returns the texts of the files `results`."""
    package = importlib.util.find_spec("pyosys")
    assert package and package.origin
    write_files(folder, {**files, "script.abc": "\n".join(commands) + "\n"})
    log = run([Path(package.origin).with_name("yosys-abc"), "-s", "-f", "script.abc"], folder)
    if not all((folder / name).exists() for name in results):  # ABC exits with 0 after an error
        raise PointFailure(f"ABC failed: {_telling_lines(log)}")
    return [(folder / name).read_text() for name in results]


def files_read(folder: Path) -> list[str]:
    """What `read_verilog` opened for the script that ran in `folder`, includes and $readmemh files too."""
    return [name for name in (folder / READ_LIST).read_text().splitlines() if name not in ("", "script.ys")]


def _telling_lines(log: str) -> str:
    """The errors that Yosys reports. A crash leaves none, so then the log's end has to do."""
    lines = [line.strip()[:LONGEST_LINE] for line in log.strip().splitlines()]
    errors = list(dict.fromkeys(line for line in lines if "ERROR" in line))
    with_a_place = [line for line in errors if not line.startswith("ERROR")]
    return "; ".join(with_a_place[:SHOWN_LINES] or errors or lines[-SHOWN_LINES:]) or "it crashed"


def read_module(path: Path, top: str) -> dict[str, Any]:
    """One module of a netlist that `write_json` wrote."""
    return dict(json.loads(path.read_text())["modules"][top])


def proved(log: str) -> list[bool]:
    """For each `sat -prove` in the log, whether it succeeded."""
    return ["no model found: SUCCESS" in part for part in log.split("Executing SAT pass")[1:]]
