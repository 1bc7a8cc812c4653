"""A folder of C and assembly as its authors left it: its texts, and which of them to compile."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dse.catalog.reading import read_bytes
from dse.errors import InputError
from dse.text import C_ESCAPES, decode

API_HEADER = "api.h"
COMPILED = (".c", ".S", ".s")
INCLUDED = (".h", ".inc", ".macros", ".i")
MAX_FILES = 2000

_INCLUDE = re.compile(r'^\s*[#.]\s*include\s*["<]([^">\n]+)[">]', re.MULTILINE)
_COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_FUNCTION = re.compile(r"\b(\w+)\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*\{")
_VARIABLE = re.compile(r"^(?!extern|typedef)\w[^;(){}=\n]*?\b(\w+)\s*(?:\[[^\]]*\]\s*)*[=;]", re.MULTILINE)
_STATIC = re.compile(r"\bstatic\b[^;{}=(\[]*?(\w+)\s*[;=(\[]")
_GLOBAL = re.compile(r"\.globa?l\s+(\w+)")
_DOS_END_OF_FILE = "\x1a"
_KEYWORDS = {"if", "for", "while", "switch"}


@dataclass(frozen=True)
class SourceTree:
    root: str  # the folder, or the one above it that holds all that it includes
    texts: Mapping[str, str]  # by their paths from the root
    include_folders: tuple[str, ...]  # the folder itself first
    compiled: tuple[str, ...]

    def defines(self, symbol: str) -> bool:
        return any(symbol in definitions(text) for text in self.texts.values())


def read_source_tree(folder: Path, entry_points: set[str]) -> SourceTree:
    files = list(_files(folder))
    if len(files) > MAX_FILES:
        raise InputError(
            f"{folder}: holds more than {MAX_FILES} sources; name the folder of one implementation"
        )
    searched = list(dict.fromkeys([folder, *(path.parent for path in files if path.suffix in INCLUDED)]))
    texts: dict[Path, str] = {}
    includes: dict[Path, set[Path]] = {}
    visited, waiting = [folder], [(path, path) for path in files]
    while waiting:
        name, path = waiting.pop()
        if name in texts:
            continue
        texts[name], includes[name] = _read_source(path), set()
        for spelling in _INCLUDE.findall(texts[name]):
            for start in (name.parent, *searched):
                if found := _find(start, spelling):
                    # The file is kept under the name that the compiler will ask for.
                    asked = Path(os.path.normpath(start / spelling))
                    visited.append(Path(os.path.normpath(start / ("../" * spelling.count("../")))))
                    includes[name].add(asked)
                    waiting.append((asked, found))
                    break
    root = Path(os.path.commonpath([*visited, *texts]))
    sources = [path for path in files if path.suffix in COMPILED]
    return SourceTree(
        root=str(root),
        texts={str(path.relative_to(root)): texts[path] for path in sorted(texts)},
        include_folders=tuple(str(path.relative_to(root)) for path in searched),
        compiled=tuple(
            str(path.relative_to(root)) for path in _needed(sources, folder, texts, includes, entry_points)
        ),
    )


def definitions(text: str) -> set[str]:
    """The global symbols that a file seems to define, whatever its `#if`s decide."""
    code = _code(text)
    found = {*_FUNCTION.findall(code), *_VARIABLE.findall(code), *_GLOBAL.findall(code)}
    return found - {*_STATIC.findall(code), *_KEYWORDS}


def _needed(
    sources: list[Path],
    folder: Path,
    texts: Mapping[Path, str],
    includes: Mapping[Path, set[Path]],
    entry_points: set[str],
) -> list[Path]:
    """The folder's own sources. A program, or a source in a subfolder, joins if it has what is missing."""
    defined = {path: definitions(texts[path]) for path in sources}
    chosen = {path for path in sources if path.parent == folder and "main" not in defined[path]}
    while True:
        included = _reached(chosen, includes)
        present = {name for path in chosen | included for name in definitions(texts[path])}
        words = {word for path in chosen | included for word in re.findall(r"\w+", _code(texts[path]))}
        missing = (words | entry_points) - present - {"main"}
        offers = [path for path in sources if path not in chosen | included and defined[path] & missing]
        if not offers:
            return sorted(chosen - included)
        chosen.add(min(offers, key=lambda path: ("main" in defined[path], -len(defined[path] & missing))))


def _reached(files: set[Path], includes: Mapping[Path, set[Path]]) -> set[Path]:
    """All that the files include, directly or not. Including itself does not count."""
    reached: set[Path] = set()
    while more := {other for path in files | reached for other in includes[path] - {path}} - reached:
        reached |= more
    return reached


def _code(text: str) -> str:
    return _COMMENT_OR_STRING.sub(" ", text)


def _files(folder: Path) -> Iterator[Path]:
    """A subfolder with an api.h of its own is another implementation."""
    for parent, subfolders, files in os.walk(folder):
        here = Path(parent)
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and not (here / n / API_HEADER).exists())
        paths = (here / name for name in sorted(files) if name[0] != ".")
        yield from (path for path in paths if path.suffix in (*COMPILED, *INCLUDED) and path.is_file())


def _find(start: Path, spelling: str) -> Path | None:
    """An included file as Windows would find it: in any letter case, and with either slash."""
    path = start
    for part in spelling.replace("\\", "/").split("/"):
        if not part or not path.is_dir():
            return None
        alike = (entry for entry in sorted(path.iterdir()) if entry.name.lower() == part.lower())
        path = path / part if (path / part).exists() else next(alike, path / part)
    return path if path.is_file() else None


def _read_source(path: Path) -> str:
    return decode(read_bytes(path), C_ESCAPES).rstrip(_DOS_END_OF_FILE)
