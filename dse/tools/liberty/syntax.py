"""Liberty's syntax: groups within groups, each with attributes.

Most of a foundry's file is current and noise models. They are passed over as they are read, so that a file of
hundreds of megabytes takes seconds.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dse.errors import InputError

MAX_DEPTH = 32  # of groups within each other
UNUSED_GROUPS = (
    *("output_current_", "receiver_capacitance", "compact_ccs", "ccsn_", "input_ccb", "output_ccb", "ecsm_"),
    *("dynamic_current", "leakage_current", "intrinsic_parasitic", "ocv_", "normalized_driver_waveform"),
)

_STRING = r'"[^"]*+(?:(?<=\\)"[^"]*+)*+"'
_COMMENT = r"/\*.*?\*/|//[^\n]*+"
_GAP = rf"(?:[\s\\]++|{_COMMENT})*+"
_STATEMENT = re.compile(
    rf"""(?:[\s\\;]++|{_COMMENT})*+
    (?: (?P<close>\}})
      | (?P<key>[\w.]++) {_GAP}
        (?: : {_GAP} (?P<value>{_STRING}|(?:\\[ \t]*\n|/\*.*?\*/|(?!//)[^;\n}}])*+)
          | \( (?P<arguments>(?:[^")/]++|{_STRING}|/\*.*?\*/|//[^\n)]*+\n|/)*+) \) (?P<open>{_GAP}\{{)? )
      | (?P<end>\Z) )""",
    re.VERBOSE | re.DOTALL,
)
_FILLER = re.compile(rf"(?:[\s\\;]++|{_COMMENT})*+", re.DOTALL)
_NOISE = re.compile(r'/\*.*?\*/|(?<!\S)//[^\n]*|\\(?=\s)|"', re.DOTALL)


@dataclass(slots=True)
class LibGroup:
    kind: str
    names: list[str]
    # As written, in order. The value of `key (a, b);` is the text between its brackets.
    attributes: list[tuple[str, str]] = field(default_factory=list)
    groups: list["LibGroup"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.names[0]

    def members(self, *kinds: str) -> list["LibGroup"]:
        return [group for group in self.groups if group.kind in kinds]

    def all(self, key: str) -> list[str]:
        """The values of an attribute, without quotes, comments and continuations."""
        return [_plain(value) for name, value in self.attributes if name == key]

    def get(self, key: str, default: str = "") -> str:
        return (self.all(key) or [default])[-1]


def parse(path: Path, read: Callable[[Path], str]) -> LibGroup:
    """A group that holds all of the file, with what it includes. `read` gives a file's text."""
    top = LibGroup("file", [path.name])
    _parse_into(top, (path,), read)
    return top


def included_names(text: str) -> list[str]:
    """What the text may include, found without parsing it. A name may come from a comment."""
    return [_plain(name) for name in re.findall(rf"include_file{_GAP}\(([^)]*)\)", text, re.DOTALL)]


def _parse_into(outer: LibGroup, paths: tuple[Path, ...], read: Callable[[Path], str]) -> None:
    """`paths` has the file to parse, after those that include it."""
    text, stack, offset = read(paths[-1]), [outer], 0
    unused_depth = 0  # how many of the open groups are being passed over

    def fault(cause: str) -> InputError:
        filler = _FILLER.match(text, offset)
        line = text.count("\n", 0, filler.end() if filler else offset) + 1
        return InputError(f"{paths[-1]}:{line}: {cause}")

    remedy = "give a whole .lib file as text, not a compiled .db"
    while statement := _STATEMENT.match(text, offset):
        kind = statement.lastgroup
        if kind == "end" and len(stack) == 1:
            return
        depth = len(stack) + unused_depth
        if kind == "end" or depth > MAX_DEPTH or (kind == "close" and depth == 1):
            raise fault(f"the braces do not match; {remedy}")
        if unused_depth:
            unused_depth += (kind == "open") - (kind == "close")
        elif kind == "close":
            stack.pop()
        elif kind == "open" and statement["key"].startswith(UNUSED_GROUPS):
            unused_depth = 1
        elif kind == "open":
            group = LibGroup(statement["key"], [n.strip() for n in _plain(statement["arguments"]).split(",")])
            stack[-1].groups.append(group)
            stack.append(group)
        elif statement["key"] == "include_file":
            included = paths[-1].parent / _plain(statement[str(kind)])
            if not included.is_file():
                raise fault(f"the included file {included} is missing; put it there")
            if any(map(included.samefile, paths)):
                raise fault(f"{included} includes itself; remove this include_file")
            _parse_into(stack[-1], (*paths, included), read)
        else:
            stack[-1].attributes.append((statement["key"], statement[str(kind)]))
        offset = statement.end()
    raise fault(f"this is not Liberty syntax; {remedy}")


def _plain(text: str) -> str:
    return " ".join(_NOISE.sub(" ", text).split())
