"""Keeps the cache within its size limit."""

import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dse import paths
from dse.errors import InputError
from dse.tools.cache import LOCKS_FOLDER, MANIFEST, WORK_FOLDER

DEFAULT_LIMIT = "2G"
IN_USE_SECONDS = 3600
ABANDONED_SECONDS = 24 * 3600
_KEY = re.compile(r"[0-9a-f]{32}")
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    used: float

    @property
    def stage(self) -> str:
        return self.path.parent.name


def parse_size(text: str, place: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", text.strip().lower())
    if match is None:
        raise InputError(f"{place}: cannot read the size {text!r}; write it like 500M or 2G")
    return int(float(match[1]) * _UNITS[match[2]])


def size_limit() -> int:
    return parse_size(os.environ.get("DSE_CACHE_LIMIT") or DEFAULT_LIMIT, "DSE_CACHE_LIMIT")


def entries() -> list[Entry]:
    """Only what the cache itself published: DSE_CACHE_DIR may name a folder that holds other things too."""
    found = []
    for manifest in paths.cache_folder().glob(f"*/*/{MANIFEST}"):
        folder = manifest.parent
        try:
            if _KEY.fullmatch(folder.name):
                size = sum(file.stat().st_size for file in folder.rglob("*"))
                found.append(Entry(folder, size, folder.stat().st_mtime))
        except FileNotFoundError:  # another command trimmed it
            continue
    return found


def trim(limit: int, *, spare_recent: bool = False) -> list[Entry]:
    """Removes the entries that were used longest ago, until the rest fit. Returns those removed."""
    now = time.time()
    for folder in (paths.cache_folder() / WORK_FOLDER).glob("dse-*"):
        if _is_abandoned(folder, now):
            shutil.rmtree(folder, ignore_errors=True)
    oldest_first = sorted(entries(), key=lambda entry: entry.used)
    excess = sum(entry.size for entry in oldest_first) - limit
    removed = []
    for entry in oldest_first:
        if excess <= 0 or (spare_recent and now - entry.used < IN_USE_SECONDS):
            break
        shutil.rmtree(entry.path, ignore_errors=True)
        excess -= entry.size
        removed.append(entry)
    return removed


def trim_if_due(limit: int) -> None:
    """At most once an hour: measuring a large cache takes longer than measuring a point."""
    stamp = paths.cache_folder() / LOCKS_FOLDER / "trimmed"
    with suppress(OSError):  # the results are stored; upkeep must not fail the command
        if not stamp.exists() or time.time() - stamp.stat().st_mtime > IN_USE_SECONDS:
            stamp.touch()
            trim(limit, spare_recent=True)


def _is_abandoned(folder: Path, now: float) -> bool:
    try:
        return now - folder.stat().st_mtime > ABANDONED_SECONDS
    except FileNotFoundError:
        return False
