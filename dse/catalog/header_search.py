"""Gathers every file that a program's sources might include, without running the preprocessor.

It follows each include whatever the `#if`s decide, into every folder that has such a file. So it finds too
much and never too little. The builder then asks the compiler which of these files it really reads.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dse.catalog.c_options import COptions
from dse.catalog.reading import read_bytes
from dse.errors import InputError
from dse.text import C_ESCAPES, decode

HEADER_SUFFIXES = (".h", ".inc", ".def")
MAX_FILES = 20_000

NAMED_FILE = re.compile(r'(?:[#.]\s*include(?:_next)?|__has_include\s*\()\s*["<]([^">\n]+)[">]')
_BINARY_FILE = re.compile(r'\.incbin\s*"([^"\n]+)"')
_INCLUDED_MACRO = re.compile(r"^[ \t]*#[ \t]*include[ \t]+([A-Za-z_]\w*)", re.MULTILINE)
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.MULTILINE)
_DEFINING_FLAG = re.compile(r"-D(\w+)=?(.*)")
_LITERAL = re.compile(r'\s*["<]([^">]+)[">]')
_DOS_END_OF_FILE = "\x1a"


@dataclass(frozen=True)
class _Directives:
    files: tuple[str, ...]
    binaries: tuple[str, ...]
    macros: frozenset[str]  # those of `#include MACRO`
    definitions: dict[str, list[str]]  # each macro's values, on either side of an #if


class HeaderSearch:
    """It keeps every file that it has come across."""

    def __init__(self) -> None:
        self.texts: dict[Path, str] = {}
        self.binaries: dict[Path, bytes] = {}
        self._directives: dict[Path, _Directives] = {}
        self._matches = cache(_matches)
        self._named_in = cache(self._find_named)
        self._headers_below = cache(_headers_below)

    def reachable(self, source: Path, options: COptions) -> set[Path]:
        """The source and all the texts that it might include."""
        reached: set[Path] = set()
        waiting, folders = {source, *options.forced_headers}, options.folders
        while waiting:
            reached |= waiting
            named = set[Path]().union(*(self._named_in(path, folders) for path in waiting))
            waiting = (named - reached) or (set(self._named_by_macros(reached, options)) - reached)
        return reached

    def _find_named(self, path: Path, folders: tuple[Path, ...]) -> set[Path]:
        directives, places = self._read(path), (path.parent, *folders)
        for spelling in directives.binaries:
            self.binaries |= {found: read_bytes(found) for found in self._matches(spelling, places)}
        return {found for spelling in directives.files for found in self._matches(spelling, places)}

    def _named_by_macros(self, files: set[Path], options: COptions) -> Iterator[Path]:
        includers = {path: macros for path in files if (macros := self._directives[path].macros)}
        if not includers:
            return
        wanted = frozenset[str]().union(*includers.values())
        places = (*sorted({path.parent for path in includers}), *options.folders)
        given = (match.groups() for match in map(_DEFINING_FLAG.fullmatch, options.flags) if match)
        written = (
            (name, value)
            for path in files
            for name in wanted
            for value in self._directives[path].definitions.get(name, ())
        )
        for value in {value for name, value in (*given, *written) if name in wanted}:
            if literal := _LITERAL.match(value):
                yield from self._matches(literal[1], places)
            else:  # the preprocessor puts the name together
                yield from (header for place in places for header in self._headers_below(place))

    def _read(self, path: Path) -> _Directives:
        if path not in self._directives:
            if len(self.texts) >= MAX_FILES:
                raise InputError(f"{path}: the program has more than {MAX_FILES} files; name fewer folders")
            text = self.texts[path] = decode(read_bytes(path), C_ESCAPES).rstrip(_DOS_END_OF_FILE)
            definitions: dict[str, list[str]] = {}
            for name, value in _DEFINITION.findall(text):
                definitions.setdefault(name, []).append(value)
            self._directives[path] = _Directives(
                tuple(NAMED_FILE.findall(text)),
                tuple(_BINARY_FILE.findall(text)),
                frozenset(_INCLUDED_MACRO.findall(text)),
                definitions,
            )
        return self._directives[path]


def _matches(spelling: str, folders: tuple[Path, ...]) -> list[Path]:
    paths = (os.path.normpath(folder / spelling) for folder in folders)
    return list(map(Path, filter(os.path.isfile, paths)))


def _headers_below(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.suffix in HEADER_SUFFIXES and path.is_file()]
