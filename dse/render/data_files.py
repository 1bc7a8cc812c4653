"""Lets the Python modules of a kernel or unit open data files, and notes which they open.

The modules read a copy of their folder as the catalog holds it. So they read the very bytes that a record's
fingerprints cover, and they find them on a worker that lacks the folder.
"""

import io
import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dse.catalog.files import Files, short_name
from dse.errors import PointFailure
from dse.tools.cache import cached

WHOLE_FOLDER = "*"  # stands among the names of files that were read, where there is no telling which

_INSTALLED = (sys.prefix, sys.base_prefix, site.getusersitepackages(), str(Path(__file__).parents[1]))
_NOT_DATA = (*(f"{folder}/" for folder in _INSTALLED), "/dev/", "/proc/", "/sys/", "/etc/", "/usr/")
_plain_open = io.open
_watched: ContextVar["DataFiles | None"] = ContextVar("watched", default=None)


class DataFiles:
    def __init__(self, files: Files) -> None:
        self._files = files
        # It only grows, since a module may keep what it has read once.
        self.opened: set[str] = set()

    @cached_property
    def copy(self) -> Path:
        def write(folder: Path) -> list[str]:
            for name in self._files:
                (folder / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / "copy" / name).write_bytes(self._files.content(name))
            return [f"copy/{name}" for name in self._files]

        return cached("folder", self._files.digest, write) / "copy"

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Within the block, `open` finds the folder's files, and any other data file is refused."""
        _install_audit_hook()
        self.copy  # noqa: B018  (writing the copy must not be watched)
        token = _watched.set(self)
        try:
            with patch("builtins.open", _open), patch("io.open", _open):
                yield
        finally:
            _watched.reset(token)

    def find(self, spelling: str) -> Path | None:
        """The copy of a file that is named from beside the module, or by way of the user's folder."""
        path = os.path.normpath(spelling)
        tail = f"/{path.replace('../', '').lstrip('/')}"
        by_origin = (name for name in self._files if self._files.origin(name).endswith(tail))
        if path in self._files:
            return self.copy / path
        is_through_the_folder = "/" in path and (not Path(path).exists() or self._is_original(path))
        return next((self.copy / name for name in by_origin), None) if is_through_the_folder else None

    def note_opening(self, spelling: str) -> None:
        path = Path(spelling).absolute()
        if self._is_inside(path):
            self.opened.add(short_name(spelling))
        elif not str(path).startswith(_NOT_DATA) and not path.is_dir():
            if path.exists():
                raise PointFailure(
                    f"{self._module_folder}: its Python reads {path}, whose changes would go unnoticed; "
                    "put that file, or a link to it, into the folder"
                )
            self.opened.add(short_name(spelling))  # it may be put into the folder later

    def note_listing(self, spelling: str) -> None:
        path = Path(spelling).absolute()
        if self._is_inside(path) or path == self._module_folder:
            self.opened.add(WHOLE_FOLDER)

    @property
    def _module_folder(self) -> Path:
        return Path(self._files.origin([name for name in self._files if name.endswith(".py")][-1])).parent

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(self.copy) or self._is_original(str(path))

    def _is_original(self, path: str) -> bool:
        return os.path.realpath(path) in map(os.path.realpath, self._files.origins.values())


@contextmanager
def unwatched() -> Iterator[None]:
    """For the files that `dse` itself opens while a folder's Python is being watched."""
    token = _watched.set(None)
    try:
        yield
    finally:
        _watched.reset(token)


def _open(file: Any, *arguments: Any, **keywords: Any) -> Any:
    watched = _watched.get()
    if watched and isinstance(file, str | os.PathLike):
        file = watched.find(os.fspath(file)) or file
    return _plain_open(file, *arguments, **keywords)


@cache
def _install_audit_hook() -> None:
    """Python tells it of every file that is opened, also by libraries that bypass `open`."""

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if (watched := _watched.get()) is None:
            return
        is_named = bool(details) and isinstance(details[0], str | bytes | os.PathLike)
        if event == "open" and is_named and not details[2] & os.O_WRONLY:
            watched.note_opening(os.fsdecode(details[0]))
        elif event in ("os.listdir", "os.scandir") and is_named:
            watched.note_listing(os.fsdecode(details[0]))
        elif event in ("subprocess.Popen", "os.system"):
            watched.opened.add(WHOLE_FOLDER)

    sys.addaudithook(audit)
