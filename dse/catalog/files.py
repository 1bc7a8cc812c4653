"""A folder's files, held as data so that they can be hashed and sent to a worker."""

import os
import posixpath
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from dse import names
from dse.catalog.reading import read_bytes, read_text
from dse.errors import InputError
from dse.text import decode

TEMPLATE = ".j2"
SOURCE_SUFFIXES = {
    *(TEMPLATE, ".py", ".toml", ".json"),
    *(".v", ".vh", ".sv", ".svh"),
    *(".c", ".h", ".inc", ".cpp", ".S", ".s", ".ld"),
}
# Beside a definition's sources there may be anything, such as a build's output. So the rest has limits.
MAX_OTHER_FILES = 2000
MAX_OTHER_BYTES = 32 << 20
# A subfolder that has one of these is a definition of its own, a results folder or a Python environment.
_FOREIGN_MARKS = ("kernel.toml", "program.toml", "unit.toml", "core.toml", "store.sqlite", "pyvenv.cfg")


@dataclass(frozen=True)
class Files:
    texts: Mapping[str, str] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict, compare=False)  # for messages only
    data: Mapping[str, bytes] = field(default_factory=dict)  # the exact bytes of each file that is no source

    @classmethod
    def read(cls, folder: Path, prefix: str = "") -> "Files":
        """The sources that lie directly in the folder."""
        paths = sorted(path for path in folder.glob("*") if path.suffix in SOURCE_SUFFIXES and path.is_file())
        return cls(
            {prefix + path.name: read_text(path) for path in paths},
            {prefix + path.name: str(path) for path in paths},
        )

    @classmethod
    def read_whole(cls, folder: Path) -> "Files":
        """Also the folder's other files and its subfolders, nearest first, as far as the limits allow."""
        sources = cls.read(folder)
        texts, origins, data, room = dict(sources.texts), dict(sources.origins), {}, MAX_OTHER_BYTES
        for path in islice(_nearest_first(folder), MAX_OTHER_FILES):
            name, size = path.relative_to(folder).as_posix(), path.stat().st_size
            if name in texts or size > room:
                continue
            with suppress(InputError):  # a file that cannot be read is missed only if something names it
                content = read_bytes(path)
                room -= size
                origins[name] = str(path)
                if path.suffix not in SOURCE_SUFFIXES:
                    data[name] = content
                if "\0" not in (text := decode(content)):
                    texts[name] = text
        return cls(texts, origins, data)

    def __or__(self, other: "Files") -> "Files":
        return Files(
            {**self.texts, **other.texts}, {**self.origins, **other.origins}, {**self.data, **other.data}
        )

    def __hash__(self) -> int:
        return hash(self.digest)

    def __iter__(self) -> Iterator[str]:
        return iter({**self.texts, **self.data})

    @cached_property
    def digest(self) -> str:
        return names.digest(self._digests)

    def digest_of(self, short_names: Iterable[str]) -> str:
        """Covers every file with one of these short names, in whatever subfolder.

        So it also changes when a new file hides one that a tool had found further away.
        """
        return names.digest([self._digests_by_short_name.get(name) for name in sorted(short_names)])

    def content(self, name: str) -> bytes:
        return self.data[name] if name in self.data else self.texts[name].encode()

    def origin(self, name: str) -> str:
        return self.origins.get(name, name)

    def moved_to(self, prefix: str) -> "Files":
        return Files(
            {prefix + name: text for name, text in self.texts.items()},
            {prefix + name: origin for name, origin in self.origins.items()},
            {prefix + name: data for name, data in self.data.items()},
        )

    def under(self, prefix: str) -> dict[str, str]:
        """The files whose names start with `prefix`, without it."""
        return {name[len(prefix) :]: text for name, text in self.texts.items() if name.startswith(prefix)}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {name: names.digest(self.content(name)) for name in self}

    @cached_property
    def _digests_by_short_name(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for name, digest in self._digests.items():
            found.setdefault(short_name(name), {})[name] = digest
        return found


def short_name(path: str) -> str:
    """A file's name without its folder. A template goes by the name of what it renders."""
    return posixpath.basename(path).removesuffix(TEMPLATE)


def _nearest_first(folder: Path) -> Iterator[Path]:
    waiting, visited = deque([folder]), {folder.resolve()}
    while waiting:
        for path in sorted(waiting.popleft().glob("[!.]*")):
            if path.is_file():
                yield path
            elif path.is_dir() and path.resolve() not in visited and not _is_foreign(path):
                visited.add(path.resolve())  # a link may lead in a circle
                waiting.append(path)


def _is_foreign(subfolder: Path) -> bool:
    return subfolder.name == "__pycache__" or any(
        os.path.lexists(subfolder / mark) for mark in _FOREIGN_MARKS
    )
