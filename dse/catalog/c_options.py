"""How one C file is to be compiled, as a manifest or a compiler's command line says it."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dse.catalog.reading import TomlTable

FOLDER_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
FILE_FLAGS = ("-include", "-imacros")
MACRO_FLAGS = ("-D", "-U")

_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=.*)?", re.ASCII)
_SET_BY_A_KNOB = re.compile(r"-O.*|-flto.*|-funroll-loops|-m(arch|abi|cpu|cmodel)=.*")
_KEEPS_TO_THE_SOURCES = re.compile(
    r"(?!-fplugin|-fprofile|-fauto-profile|-W[alp],)(-[fmgwW]|-std=|--param=|-ansi|-pedantic).*"
)


@dataclass(frozen=True)
class COptions:
    paths: tuple[tuple[str, Path], ...] = ()  # each include folder or forced header, after its flag
    flags: tuple[str, ...] = ()  # macros and all the rest

    def __add__(self, other: "COptions") -> "COptions":
        return COptions(self.paths + other.paths, self.flags + other.flags)

    @property
    def folders(self) -> tuple[Path, ...]:
        return tuple(path for flag, path in self.paths if flag in FOLDER_FLAGS)

    @property
    def forced_headers(self) -> tuple[Path, ...]:
        return tuple(path for flag, path in self.paths if flag in FILE_FLAGS)


def located(spelling: str, start: Path) -> Path:
    """The absolute path. Links stay as they are, since the compiler seeks an include beside the link."""
    return Path(os.path.normpath(start / Path(spelling.replace("\\", "/")).expanduser()))


def parse_flags(words: Iterable[str], start: Path) -> COptions:
    """Relative paths start from `start`."""
    paths, flags = [], []
    for flag, value in _with_values(iter(words)):
        if flag in (*FOLDER_FLAGS, *FILE_FLAGS):
            paths.append((flag, located(value, start)))
        else:
            flags.append(flag + value)
    folders = [path for flag, path in paths if flag in FOLDER_FLAGS]

    def found(header: Path) -> Path:
        """A forced header that is not where the compiler starts is sought in the include folders."""
        places = (header, *(folder / os.path.relpath(header, start) for folder in folders))
        return next(filter(Path.is_file, places), header)

    return COptions(tuple((flag, found(p) if flag in FILE_FLAGS else p) for flag, p in paths), tuple(flags))


def read_include_dirs(table: TomlTable, start: Path) -> list[Path]:
    folders = [located(spelling, start) for spelling in table.items("include_dirs", str)]
    if missing := next((folder for folder in folders if not folder.is_dir()), None):
        raise table.error("include_dirs", f"there is no folder {missing}; paths start from {start}")
    return folders


def read_defines(table: TomlTable) -> list[str]:
    """The flags for the key `defines`."""
    defines = [define.strip().removeprefix("-D") for define in table.items("defines", str)]
    if (wrong := next((define for define in defines if not _MACRO.fullmatch(define)), None)) is not None:
        raise table.error("defines", f'{wrong!r} is no definition; write each as "NAME" or "NAME=VALUE"')
    return [f"-D{define}" for define in defines]


def read_cflags(table: TomlTable, start: Path) -> COptions:
    entries = (entry.strip() for entry in table.items("cflags", str))
    words = (word for entry in entries for word in ([entry] if entry.startswith("-D") else entry.split()))
    options = parse_flags(words, start)
    for flag in options.flags:
        if _SET_BY_A_KNOB.fullmatch(flag):
            raise table.error("cflags", f"the knobs decide {flag}; remove it, and use --set to fix a knob")
        if not flag.startswith(MACRO_FLAGS) and not _KEEPS_TO_THE_SOURCES.fullmatch(flag):
            raise table.error("cflags", f"{flag} is not a flag that says how to compile C; remove it")
    if missing := next((path for _, path in options.paths if not path.exists()), None):
        raise table.error("cflags", f"there is no {missing}; paths start from {start}")
    return options


def _with_values(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """A flag's value may be joined to it, or be the next word."""
    for word in words:
        flag = next(filter(word.startswith, (*FOLDER_FLAGS, *FILE_FLAGS, *MACRO_FLAGS)), None)
        if word == "--param":
            yield "--param=", next(words, "")
        else:
            yield (flag, word.removeprefix(flag) or next(words, "")) if flag else (word, "")
