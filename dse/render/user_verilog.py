"""Gathers a user's Verilog, and the files that it names, in a form that every tool reads alike.

The tools disagree on where to look for an `include or a $readmemh file, and two units may use one name. So
each name of a file in the unit's folder is rewritten to the path of its copy.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from dse.catalog.files import TEMPLATE, Files
from dse.errors import PointFailure
from dse.render.simulation_only import COMMENT, STRING, code_words, guard_simulation_code
from dse.tools.verilog_files import MOVE_IT_IN, NAMED_FILES, SYSTEM_VERILOG

# Generated Verilog notes its own sources in attributes and `line directives, and no tool opens those.
_NOTE = rf"{COMMENT}|\(\*(?!\s*\)).*?\*\)|`line\b[^\n]*"
# A note, or a string with the directive or system task whose first argument it is.
_STRING = re.compile(rf"{_NOTE}|(?P<taker>(?:`include|\$\w+\s*\()\s*)?(?P<string>{STRING})", re.DOTALL)
_DEFINITION = re.compile(r"(?<!\S)(module|package) (\w+) .*?\bend\1\b", re.DOTALL)
_READS_A_FILE = ("`include", "$readmem")
_LEAVES_THE_FOLDER = re.compile(r"/\w|\.\./")
# Among words that are joined by spaces: what shows that a file is SystemVerilog, even if it is named .v.
_ONLY_IN_SYSTEM_VERILOG = re.compile(
    r" (always_(ff|comb)|logic (\[ [^]]* \] )*[A-Za-z_]\w* [;,=)]|\+ \+ [);]|- - [);]|[(;] (\+ \+|- -)"
    r"|\$(bits|size|left|right|low|high|countones|countbits|onehot0?|isunknown)) "
)


class VerilogSources(Protocol):
    """The Verilog of a unit or of a wrapped core."""

    @property
    def module(self) -> str: ...
    @property
    def verilog(self) -> tuple[str, ...]: ...
    @property
    def files(self) -> Files: ...
    @property
    def include_dirs(self) -> tuple[str, ...]: ...
    @property
    def folder(self) -> str | None: ...


def gather(
    unit: VerilogSources, text_of: Callable[[str], str], *, system_verilog: bool = False
) -> dict[str, str]:
    """The one file that the tools are given, and then those that it names. `text_of` renders a file."""
    texts: dict[str, str] = {}
    unread = list(unit.verilog)
    while unread:
        name = unread.pop()
        if name not in texts:
            texts[name], named = _relocate(text_of(name), name, unit)
            unread += named
    in_system_verilog = {
        name for name, text in texts.items() if system_verilog or _is_system_verilog(name, text)
    }
    suffix = SYSTEM_VERILOG if in_system_verilog else ".v"
    for name, text in texts.items():
        is_plain = name.removesuffix(TEMPLATE).endswith(".v") and name not in in_system_verilog
        texts[name] = guard_simulation_code(text, system_verilog=bool(in_system_verilog) and not is_plain)

    cleanup = _forget_macros(texts.values())
    if len(unit.verilog) == 1:
        top = texts.pop(unit.verilog[0])
    else:
        plain = set(unit.verilog) - in_system_verilog if in_system_verilog else set()
        top = "".join(_include(copy_of(name, unit), keep_to_2005=name in plain) for name in unit.verilog)
    return {unit.module + suffix: top + cleanup, **{copy_of(n, unit): texts[n] for n in sorted(texts)}}


def copy_of(name: str, unit: VerilogSources) -> str:
    """Where the tools find a file of the unit's folder. Their commands and lists cannot hold a space."""
    return f"{NAMED_FILES}{unit.module}/{name.removesuffix(TEMPLATE).replace(' ', '_')}"


def refuse_clashing_modules(files_by_unit: Mapping[str, Mapping[str, str]]) -> None:
    """Given two modules of one name, Verilator would use the first for both. Equal copies do no harm."""
    owners: dict[str, tuple[str, set[str]]] = {}
    for unit, files in files_by_unit.items():
        definitions: dict[str, set[str]] = {}  # branches of an `ifdef may each have one
        for text in files.values():
            for found in _DEFINITION.finditer(" ".join(code_words(text))):
                definitions.setdefault(found[2], set()).add(found[0])
        for name, texts in definitions.items():
            owner, its_texts = owners.setdefault(name, (unit, texts))
            if its_texts != texts:
                raise PointFailure(f"{owner} and {unit} each have their own {name}; rename one of the two")


def _relocate(text: str, file: str, unit: VerilogSources) -> tuple[str, list[str]]:
    """The text with the paths of the copies, and the files that it names."""
    named = []

    def rewrite(found: re.Match[str]) -> str:
        taker, written = found["taker"] or "", (found["string"] or "")[1:-1]
        # A name may also reach $readmemh through a parameter or a macro. It then has to look like one.
        is_a_name = taker.startswith(_READS_A_FILE) if taker else "." in written or "/" in written
        if not is_a_name:
            return found[0]
        paths = _places_to_look(written, file, unit)
        for name in (path + suffix for path in paths for suffix in ("", TEMPLATE)):
            if name in unit.files.texts:
                named.append(name)
                return f'{taker}"{copy_of(name, unit)}"'
        if _LEAVES_THE_FOLDER.match(paths[0]):
            line = text.count("\n", 0, found.start()) + 1
            raise PointFailure(
                f"{unit.files.origin(file)}:{line}: {written} is outside the unit; {MOVE_IT_IN}"
            )
        return found[0]

    return _STRING.sub(rewrite, text), named


def _places_to_look(written: str, file: str, unit: VerilogSources) -> list[str]:
    """Beside the file that has the name, then in the unit's folder, then in its `include_dirs`."""
    folders = [posixpath.dirname(file), "", *unit.include_dirs]
    paths = [posixpath.normpath(posixpath.join(folder, written)) for folder in folders]
    return [path.removeprefix(f"{unit.folder}/") for path in paths]


def _is_system_verilog(name: str, text: str) -> bool:
    if name.removesuffix(TEMPLATE).endswith((SYSTEM_VERILOG, ".svh")):
        return True
    return bool(_ONLY_IN_SYSTEM_VERILOG.search(" ".join(code_words(text))))


def _include(path: str, *, keep_to_2005: bool) -> str:
    line = f'`include "{path}"\n'
    return f'`begin_keywords "1364-2005"\n{line}`end_keywords\n' if keep_to_2005 else line


def _forget_macros(texts: Iterable[str]) -> str:
    """A tool that reads several units would otherwise carry one's macros and include guards into the next."""
    definitions = [word.split() for text in texts for word in code_words(text) if word.startswith("`define")]
    macros = {words[1].partition("(")[0] for words in definitions if len(words) > 1} - {"SYNTHESIS"}
    lines = [f"`ifdef {macro} `undef {macro} `endif\n" for macro in sorted(macros) if macro.isidentifier()]
    return "\n" + "".join(lines) if lines else ""
