"""Each stage's results, in folders named by a hash of the stage's inputs and shared by all points."""

import errno
import fcntl
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dse import names, paths
from dse.errors import MachineFault

MANIFEST = "manifest.json"
WORK_FOLDER = "work"
LOCKS_FOLDER = "locks"
FULL_DISK_BYTES = 1 << 20

_verified: dict[Path, object] = {}


def cached(stage: str, inputs: object, build: Callable[[Path], list[str]]) -> Path:
    """The entry for these inputs. If missing or damaged, `build` fills a folder and names what to keep."""
    key = names.digest(inputs)
    entry = paths.cache_folder() / stage / key
    try:
        if not _is_intact(entry):
            with _lock(f"{stage}-{key[:2]}"):
                if not _is_intact(entry):
                    _publish(entry, build)
    except OSError as error:
        raise MachineFault(
            f"cannot write to the cache in {paths.cache_folder()} ({error.strerror}); free some space, "
            "for instance with `dse cache trim`, or point DSE_CACHE_DIR elsewhere"
        ) from None
    return entry


def cached_json(stage: str, inputs: object, compute: Callable[[Path], object]) -> Any:
    """Like `cached`, for a stage whose result is JSON."""

    def build(folder: Path) -> list[str]:
        (folder / "result.json").write_text(json.dumps(compute(folder)))
        return ["result.json"]

    return json.loads((cached(stage, inputs, build) / "result.json").read_text())


@contextmanager
def work_folder() -> Iterator[Path]:
    """A scratch folder on the cache's file system, from which a rename is atomic."""
    parent = paths.cache_folder() / WORK_FOLDER
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="dse-", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _publish(entry: Path, build: Callable[[Path], list[str]]) -> None:
    with work_folder() as folder:
        try:
            kept = build(folder)
        except Exception:
            # On a full disk, tools write half a file and then fail in ways that look like the point's fault.
            if shutil.disk_usage(folder).free < FULL_DISK_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
            raise
        staged = folder / "staged"
        staged.mkdir()
        for name in kept:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(staged / name)
        (staged / MANIFEST).write_text(json.dumps({name: _checksum(staged / name) for name in kept}))
        entry.parent.mkdir(exist_ok=True)
        shutil.rmtree(entry, ignore_errors=True)
        staged.rename(entry)


def _is_intact(entry: Path) -> bool:
    try:
        checksums = json.loads((entry / MANIFEST).read_text())
        state = [(status.st_ino, status.st_ctime_ns) for status in ((entry / n).stat() for n in checksums)]
        if _verified.get(entry) != state:
            if any(_checksum(entry / name) != checksum for name, checksum in checksums.items()):
                return False
            os.utime(entry)  # trimming drops the entries that were used longest ago
            _verified[entry] = state
    except (OSError, ValueError, AttributeError, TypeError):
        return False
    return True


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


@contextmanager
def _lock(name: str) -> Iterator[None]:
    """Lets a second worker wait for an entry in place of building it again."""
    folder = paths.cache_folder() / LOCKS_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
