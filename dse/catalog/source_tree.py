"""A folder of C and assembly as its authors left it: its texts, and which of them to compile."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dse.catalog.reading import read_bytes
from dse.errors import InputError
from dse.text import C_ESCAPES, decode

API_HEADER = "api.h"
COMPILED = (".c", ".S", ".s")
INCLUDED = (".h", ".inc", ".macros", ".i")
MAX_FILES = 2000
HEADERS_BESIDE = ("include", "inc")  # where a package keeps the headers of the sources in a sibling folder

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
    spare: tuple[str, ...]  # those of them that the entry points do not seem to need
    missing: tuple[str, ...]  # the includes that it does not hold, as they are spelled

    def defines(self, symbol: str) -> bool:
        return any(symbol in definitions(text) for text in self.texts.values())


def read_source_tree(folder: Path, entry_points: set[str]) -> SourceTree:
    files = list(_files(folder))
    if len(files) > MAX_FILES:
        raise InputError(
            f"{folder}: holds more than {MAX_FILES} sources; name the folder of one implementation"
        )
    searched = list(dict.fromkeys([folder, *(path.parent for path in files if path.suffix in INCLUDED)]))
    further = _further_include_folders(folder, searched)
    texts: dict[Path, str] = {}
    includes: dict[Path, set[Path]] = {}
    missing: set[str] = set()
    visited, waiting = [folder], [(path, path) for path in files]
    while waiting:
        name, path = waiting.pop()
        if name in texts:
            continue
        texts[name], includes[name] = read_source(path), set()
        for spelling in _INCLUDE.findall(texts[name]):
            for start in (name.parent, *searched, *further):
                if found := _find(start, spelling):
                    # The file is kept under the name that the compiler will ask for.
                    asked = Path(os.path.normpath(start / spelling))
                    visited.append(Path(os.path.normpath(start / ("../" * spelling.count("../")))))
                    includes[name].add(asked)
                    waiting.append((asked, found))
                    if start in further and start not in (name.parent, *searched):
                        searched.append(start)
                    break
            else:
                missing.add(spelling)
    root = Path(os.path.commonpath([*visited, *texts]))
    selection = _Selection([path for path in files if path.suffix in COMPILED], texts, includes)
    compiled = selection.completed(selection.libraries_in(folder), entry_points)
    needed = selection.completed(set(), entry_points) or compiled  # a macro may spell the entry points

    def relative(paths: Iterable[Path]) -> tuple[str, ...]:
        return tuple(str(path.relative_to(root)) for path in paths)

    return SourceTree(
        root=str(root),
        texts={str(path.relative_to(root)): texts[path] for path in sorted(texts)},
        include_folders=relative(searched),
        compiled=relative(sorted(compiled)),
        spare=relative(sorted(compiled - needed)),
        missing=tuple(sorted(missing)),
    )


def definitions(text: str) -> set[str]:
    """The global symbols that a file seems to define, whatever its `#if`s decide."""
    code = code_of(text)
    found = {*_FUNCTION.findall(code), *_VARIABLE.findall(code), *_GLOBAL.findall(code)}
    return found - {*_STATIC.findall(code), *_KEYWORDS}


class _Selection:
    """Chooses sources by the words in them, which needs no compiler."""

    def __init__(
        self, sources: list[Path], texts: Mapping[Path, str], includes: Mapping[Path, set[Path]]
    ) -> None:
        self._sources, self._includes = sources, includes
        self._defined = {path: definitions(text) for path, text in texts.items()}
        self._words = {path: set(re.findall(r"\w+", code_of(text))) for path, text in texts.items()}

    def libraries_in(self, folder: Path) -> set[Path]:
        """The folder's own sources, but for programs."""
        return {path for path in self._sources if path.parent == folder and "main" not in self._defined[path]}

    def completed(self, start: set[Path], entry_points: set[str]) -> set[Path]:
        """Adds sources while one has what is missing. A source that another includes is not compiled."""
        chosen, defined = set(start), self._defined
        while True:
            included = _reached(chosen, self._includes)
            read = chosen | included
            missing = entry_points.union(*(self._words[path] for path in read))
            missing = missing.difference(["main"], *(defined[path] for path in read))
            offers = [path for path in self._sources if path not in read and defined[path] & missing]
            if not offers:
                return chosen - included
            chosen.add(min(offers, key=partial(self._rank, missing)))

    def _rank(self, missing: set[str], path: Path) -> tuple[bool, int, bool]:
        """A program comes last, and assembly after C that offers as much: it may be another processor's."""
        return "main" in self._defined[path], -len(self._defined[path] & missing), path.suffix != ".c"


def _further_include_folders(folder: Path, searched: Sequence[Path]) -> list[Path]:
    """Those from which an include such as <lib/name.h> may start."""
    above = [parent for path in searched for parent in path.parents if folder in parent.parents]
    return list(dict.fromkeys([*above, *(folder.parent / name for name in HEADERS_BESIDE)]))


def _reached(files: set[Path], includes: Mapping[Path, set[Path]]) -> set[Path]:
    """All that the files include, directly or not. Including itself does not count."""
    reached: set[Path] = set()
    while more := {other for path in files | reached for other in includes[path] - {path}} - reached:
        reached |= more
    return reached


def code_of(text: str) -> str:
    """The text without its comments and strings."""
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


def read_source(path: Path) -> str:
    return decode(read_bytes(path), C_ESCAPES).rstrip(_DOS_END_OF_FILE)
