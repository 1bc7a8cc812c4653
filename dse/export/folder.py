"""Writes an export's files, and touches nothing else in the folder."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from dse.errors import InputError

CHECKSUMS = "dse-export.sha256"  # as `sha256sum --check` reads it


def check_folder(folder: Path, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; give --out a folder")
    if not force and folder.is_dir() and any(folder.iterdir()):
        raise InputError(
            f"{folder}: the folder is not empty; choose another, or add --force to write into it"
        )


def write_folder(folder: Path, texts: Mapping[str, str]) -> None:
    """Replaces files of the same names, and removes those of an earlier export that nobody has edited."""
    contents = {name: text.encode() for name, text in sorted(texts.items())}
    contents[CHECKSUMS] = "".join(f"{_checksum(data)}  {name}\n" for name, data in contents.items()).encode()
    for name in contents:
        _check_place(folder, Path(name))
    leftovers = [path for path in _unedited_files(folder) if str(path.relative_to(folder)) not in contents]
    for name, data in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # never write through a link
        path.write_bytes(data)
    for path in leftovers:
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


def _unedited_files(folder: Path) -> list[Path]:
    listing = folder / CHECKSUMS
    lines = listing.read_text(errors="replace").splitlines() if listing.is_file() else []
    listed = {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}
    return [
        folder / name
        for name, checksum in listed.items()
        if (folder / name).is_file()
        and (folder / name).resolve() == folder.resolve() / name.lstrip("/")
        and _checksum((folder / name).read_bytes()) == checksum
    ]


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
