"""Runs Yosys, each script in a process of its own: the same text in a fresh process repeats exactly."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dse.errors import PointFailure, ToolFailure
from dse.tools.runner import run, write_files

LONGEST_LINE = 300
LAST_LINES = 5
_MAIN = "from pyosys import libyosys as y; y.run_pass('script script.ys', y.Design())"


def run_script(commands: Sequence[str], files: Mapping[str, str], folder: Path) -> str:
    """Writes the files into `folder`, runs the commands there, and returns the log."""
    write_files(folder, {**files, "script.ys": "\n".join(commands) + "\n"})
    try:
        return run([sys.executable, "-c", _MAIN], folder)
    except ToolFailure as failure:
        raise PointFailure(f"Yosys failed: {_telling_lines(failure.log)}") from None


def _telling_lines(log: str) -> str:
    """The errors that Yosys reports. A crash leaves none, so then the log's end has to do."""
    lines = [line.strip()[:LONGEST_LINE] for line in log.strip().splitlines()]
    return "; ".join([line for line in lines if "ERROR" in line] or lines[-LAST_LINES:]) or "it crashed"


def read_module(path: Path, top: str) -> dict[str, Any]:
    """One module of a netlist that `write_json` wrote."""
    return dict(json.loads(path.read_text())["modules"][top])
