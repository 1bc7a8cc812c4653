"""Finds the files of known answers that belong to a folder, and reads them for a kernel's interface.

A file that is plainly known answers is used, or else refused by name. Passing over one would leave the code
to be checked against itself, while its user believes otherwise.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dse.catalog.files import Files
from dse.catalog.kat import KatEntry, is_kat, parse_kat
from dse.catalog.kernels import VECTORS_FILE
from dse.catalog.knobs import Values
from dse.catalog.operations import Interface
from dse.catalog.reading import read_text
from dse.catalog.vectors import Vector, parse_vectors, varied_sample, vectors_json
from dse.errors import InputError
from dse.text import decode

ANSWER_SUFFIXES = (".rsp", ".kat", ".fax")
# A file with one of these suffixes holds known answers if its name or its first lines say so.
DATA_SUFFIXES = ("", ".txt", ".json", ".dat", ".csv", ".gz", ".zip")
BYTES_TO_RECOGNIZE = 1 << 20
LEVELS_ABOVE = 3  # a NIST package keeps one KAT file above all the implementations of an algorithm
NIST_FILES = {"encrypt": r"LWC_AEAD_KAT.*\.txt", "hash": r"LWC_(HASH|XOF)_KAT.*\.txt"}

_ANSWERS_NAME = re.compile(
    r"^vectors$|test[\W_]?vectors?|known[\W_]?answers?|(?<![a-z])kats?(?![a-z])", re.IGNORECASE
)
_JSON_OF_ANSWERS = re.compile(r'"(vectors"\s*:\s*\[\s*\{|testGroups"\s*:)', re.IGNORECASE)


@dataclass(frozen=True)
class AnswerFile:
    path: Path
    vectors: Sequence[Vector]  # those that fit the kernel
    count: int  # of all in the file. One of NIST's may also cover other sizes of key, nonce or tag
    is_json: bool


def read_answers(path: Path, interface: Interface, constants: Values, shown_name: str = "") -> AnswerFile:
    """Reads one file, and refuses it if no vector in it fits the kernel."""
    found = _read(path, interface, constants, shown_name or path.name)
    if not found.vectors:
        raise _nothing_fits(found, constants)
    return found


def with_kernel_answers(files: Files, folder: Path, interface: Interface, constants: Values) -> Files:
    """A kernel's files, with all its JSON vectors and a sample of each other file in vectors.json."""
    paths = answer_files(folder)
    if paths in ([], [folder / VECTORS_FILE]):  # that file is read when it is needed
        return files
    found = [read_answers(path, interface, constants, os.path.relpath(path, folder)) for path in paths]
    vectors = [
        vector for file in found for vector in (file.vectors if file.is_json else varied_sample(file.vectors))
    ]
    return files | Files({VECTORS_FILE: vectors_json(vectors)})


def submission_answers(folder: Path, interface: Interface, constants: Values) -> list[AnswerFile]:
    """The folder's own files. For an operation without a KAT file there, also the nearest ones above."""
    own = [
        read_answers(path, interface, constants, os.path.relpath(path, folder))
        for path in answer_files(folder)
    ]
    answered = {vector.op for file in own if not file.is_json for vector in file.vectors}
    for op in NIST_FILES:
        if op in interface.ops and op not in answered:
            above = [
                _read(p, interface, constants, os.path.relpath(p, folder)) for p in _nearest_above(folder, op)
            ]
            if above and not any(file.vectors for file in above):
                raise _nothing_fits(above[0], constants)
            own += [file for file in above if file.vectors]
    return own


def answer_files(folder: Path) -> list[Path]:
    """The files that are plainly known answers, in the folder and in a subfolder such as `KAT`."""
    subfolders = [path for path in _entries(folder) if path.is_dir() and _ANSWERS_NAME.search(path.name)]
    return [path for place in (folder, *subfolders) for path in _entries(place) if _holds_answers(path)]


def _entries(folder: Path) -> Iterator[Path]:
    return iter(sorted(folder.glob("[!.]*")))


def _holds_answers(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix not in (*ANSWER_SUFFIXES, *DATA_SUFFIXES):
        return False
    # A file without a suffix, such as `kat`, may well be a program.
    if suffix in ANSWER_SUFFIXES or (suffix and _ANSWERS_NAME.search(path.name.partition(".")[0])):
        return True
    if not path.is_file() or not os.access(path, os.R_OK) or path.stem.lower() == "readme":
        return False
    with path.open("rb") as file:
        start = decode(file.read(BYTES_TO_RECOGNIZE))
    return "\0" not in start and (
        bool(_JSON_OF_ANSWERS.search(start)) if suffix == ".json" else is_kat(start)
    )


def _nearest_above(folder: Path, op: str) -> list[Path]:
    for place in folder.parents[:LEVELS_ABOVE]:
        if files := [
            path for path in _entries(place) if re.fullmatch(NIST_FILES[op], path.name, re.IGNORECASE)
        ]:
            return files
    return []


def _read(path: Path, interface: Interface, constants: Values, shown_name: str) -> AnswerFile:
    text, file = read_text(path), str(path)
    if path.suffix.lower() == ".json" or re.match(r"\s*(\{|\[\s*\{)", text):
        vectors = parse_vectors(text, file, shown_name)
        interface.check(vectors, file)
        return AnswerFile(path, vectors, len(vectors), is_json=True)
    if not (entries := parse_kat(text, file)):
        raise InputError(
            f"{path}: holds no known answers in a form that dse reads; write JSON, or lines such as "
            "`Key = 00...` as NIST does, or remove the file"
        )
    named = (_in_kernel_terms(entry, interface) for entry in entries)
    fitting = [
        Vector(entry.op, entry.fields, f"the vector at {shown_name}:{entry.line}", entry.rejected)
        for entry in named
        if _fits(entry, interface, constants)
    ]
    return AnswerFile(path, fitting, len(entries), is_json=False)


def _in_kernel_terms(entry: KatEntry, interface: Interface) -> KatEntry:
    """A mode of operation calls its nonce `iv`."""
    if "nonce" in interface.fields:
        return entry
    return replace(
        entry, fields={"iv" if name == "nonce" else name: data for name, data in entry.fields.items()}
    )


def _fits(entry: KatEntry, interface: Interface, constants: Values) -> bool:
    """Whether the kernel has just the vector's fields, in those sizes."""
    vector = Vector(entry.op, entry.fields, "", entry.rejected)
    ops = [op for op in interface.ops.values() if not op.checked_by and op.takes(vector)]
    if all(interface.lacking(op, vector) for op in ops) or not entry.fields.keys() <= interface.fields.keys():
        return False
    if not entry.in_whole_bytes or entry.tag_bytes not in (None, constants.get("tag_bytes")):
        return False
    lengths = {name: len(data) for name, data in entry.fields.items()}
    sizes = {
        name: interface.fields[name].length(lengths.get("input", 0), lengths.get("ad", 0)) for name in lengths
    }
    if entry.op == "hash" and "digest_bytes" in constants:
        sizes["output"] = int(constants["digest_bytes"])
    elif entry.rejected:
        sizes["output"] = lengths["output"]
    elif any(op.returns_length for op in ops):  # the tag's size is then only an upper limit
        sizes["output"] = min(lengths["output"], lengths["input"] + int(constants.get("tag_bytes", 0)))
    in_whole_blocks = lengths.get("input", 0) % max(interface.bytes_step, 1) == 0
    return lengths == sizes and in_whole_blocks


def _nothing_fits(file: AnswerFile, constants: Values) -> InputError:
    shown = ("key_bytes", "nonce_bytes", "tag_bytes", "digest_bytes", "block_bytes")
    sizes = ", ".join(f"{name} = {constants[name]}" for name in shown if name in constants)
    return InputError(
        f"{file.path}: no vector there fits the kernel's operations and sizes ({sizes}); "
        "use the file for this algorithm, or remove this one"
    )
