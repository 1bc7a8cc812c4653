"""Writes an export's files, and loses nothing that the user has put into the folder."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from dse.errors import InputError

CHECKSUMS = "dse-export.sha256"  # as `sha256sum --check` reads it


@dataclass(frozen=True)
class KeptFile:
    """A file with the user's own contents. Both paths start from the export's folder."""

    file: str
    kept_as: str  # the same path, if the new export has no file of that name


def check_folder(folder: Path, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; give --out a folder")
    if not force and folder.is_dir() and any(folder.iterdir()):
        raise InputError(
            f"{folder}: the folder is not empty; choose another, or add --force to write into it"
        )


def write_folder(folder: Path, texts: Mapping[str, str]) -> list[KeptFile]:
    """Replaces or removes only what an earlier export wrote. Any other file in the way is moved aside."""
    contents = {name: text.encode() for name, text in sorted(texts.items())}
    for name in (*contents, CHECKSUMS):
        _check_place(folder, Path(name))
    earlier = _earlier_files(folder)
    unedited = {name for name, checksum in earlier.items() if _checksum_of(folder / name) == checksum}
    kept = [KeptFile(name, name) for name in earlier if name not in unedited and name not in contents]
    for name, data in contents.items():
        path = folder / name
        is_users_own = path.is_file() and name not in unedited and path.read_bytes() != data
        if is_users_own or path.is_symlink():
            kept.append(KeptFile(name, _move_aside(folder, name)))
        _replace(path, data)
    for name in unedited - contents.keys():
        _remove(folder, folder / name)
    listing = "".join(f"{_checksum(data)}  {name}\n" for name, data in contents.items())
    _replace(folder / CHECKSUMS, listing.encode())
    return kept


def _move_aside(folder: Path, name: str) -> str:
    """Renames a file to NAME.edited, with a number if an earlier export has taken that name."""
    candidates = (f"{name}.edited" if number == 1 else f"{name}.edited-{number}" for number in count(1))
    free = next(candidate for candidate in candidates if not os.path.lexists(folder / candidate))
    (folder / name).rename(folder / free)
    return free


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # never write through a link
    path.write_bytes(data)


def _remove(folder: Path, path: Path) -> None:
    path.unlink()
    if path.parent != folder and not any(path.parent.iterdir()):
        path.parent.rmdir()


def _check_place(folder: Path, name: Path) -> None:
    if ".." in name.parts or name.is_absolute():
        raise InputError(f"{name}: this file would lie outside {folder}; move it into its kernel's folder")
    if (folder / name).is_dir():
        raise InputError(f"{folder / name}: the export has a file of this name; move the folder away")
    for parent in (folder / part for part in name.parents[:-1]):
        if parent.is_symlink() or parent.is_file():
            raise InputError(f"{parent}: the export has a folder of this name; move the file or link away")


def _earlier_files(folder: Path) -> dict[str, str]:
    """The checksum that an earlier export gave each of its files that still lies inside the folder."""
    listing = folder / CHECKSUMS
    lines = listing.read_text(errors="replace").splitlines() if listing.is_file() else []
    return {
        name: checksum
        for checksum, _, name in (line.partition("  ") for line in lines)
        if (folder / name).is_file() and (folder / name).resolve() == folder.resolve() / name.lstrip("/")
    }


def _checksum_of(path: Path) -> str:
    return _checksum(path.read_bytes())


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
