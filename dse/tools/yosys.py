"""Runs Yosys, each script in a process of its own: the same text in a fresh process repeats exactly."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dse.errors import PointFailure
from dse.tools.runner import run, write_files

_MAIN = "from pyosys import libyosys as y; y.run_pass('script script.ys', y.Design())"


def run_script(commands: Sequence[str], files: Mapping[str, str], folder: Path) -> str:
    """Writes the files into `folder`, runs the commands there, and returns the log."""
    write_files(folder, {**files, "script.ys": "\n".join(commands) + "\n"})
    try:
        return run([sys.executable, "-c", _MAIN], folder)
    except PointFailure as error:
        errors = [line.strip() for line in str(error).splitlines() if "ERROR" in line]
        raise PointFailure("Yosys failed: " + ("; ".join(errors) or str(error))) from None


def read_module(path: Path, top: str) -> dict[str, Any]:
    """One module of a netlist that `write_json` wrote."""
    return dict(json.loads(path.read_text())["modules"][top])
