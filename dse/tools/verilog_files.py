"""How Verilog reaches the tools: as texts by path, in a scratch folder that holds nothing else.

The tools are given each file in turn, except those under NAMED_FILES, which the others include or load.
"""

import posixpath
from collections.abc import Iterable, Mapping

from dse.errors import PointFailure

NAMED_FILES = "rtl/include/"
SYSTEM_VERILOG = ".sv"
MOVE_IT_IN = "move it into the unit's folder, so that a change to it is noticed"


def compiled(files: Iterable[str]) -> list[str]:
    return [name for name in files if not name.startswith(NAMED_FILES)]


def refuse_other_files(read: Iterable[str], files: Mapping[str, str]) -> None:
    """`read` is a tool's own list of what it opened. Any other file would be missing from cache keys."""
    if others := sorted(set(map(posixpath.normpath, read)) - files.keys()):
        raise PointFailure(f"{compiled(files)[0]}: this reads {others[0]}; {MOVE_IT_IN}")
