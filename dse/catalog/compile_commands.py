"""Reads the compilation database that CMake, Meson and Bear write."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from dse.catalog.c_options import COptions, located, parse_flags
from dse.catalog.reading import read_text
from dse.errors import InputError

# The database may be for any target, so only the flags that change what the C means carry over.
_CHANGES_THE_MEANING = re.compile(
    r"-[DU].*|-std=.*|-ansi|-f(no-)?("
    r"(un)?signed-(char|bitfields)|short-(enums|wchar)|pack-struct.*|strict-(aliasing|overflow)|wrapv|common"
    r"|freestanding|builtin.*|gnu89-inline|ms-extensions|delete-null-pointer-checks)"
)
_HOST_HEADERS = ("/usr/include", "/usr/lib")  # picolibc takes the place of that C library


class _Entry(msgspec.Struct):
    directory: str
    file: str
    arguments: list[str] = []
    command: str = ""


def read_compile_commands(path: Path) -> dict[Path, COptions]:
    """Each file and its options. Of several commands for one file, the first counts."""
    try:
        entries = msgspec.json.decode(read_text(path), type=list[_Entry])
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: not a list of compile commands ({error}); generate it again") from None
    files: dict[Path, COptions] = {}
    for entry in entries:
        start = located(entry.directory, path.parent)
        words = entry.arguments or _split(entry.command, f"{path}: the command for {entry.file}")
        given = parse_flags(_with_response_files(words[1:], start), start)
        paths = (pair for pair in given.paths if not any(map(pair[1].is_relative_to, _HOST_HEADERS)))
        flags = filter(_CHANGES_THE_MEANING.fullmatch, given.flags)
        files.setdefault(located(entry.file, start), COptions(tuple(paths), tuple(flags)))
    return files


def _with_response_files(words: Iterable[str], start: Path) -> Iterator[str]:
    for word in words:
        if word.startswith("@"):
            file = located(word[1:], start)
            yield from _split(read_text(file), str(file))
        else:
            yield word


def _split(command: str, place: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise InputError(f"{place} cannot be split into words ({error}); generate it again") from None
