"""A SUPERCOP or NIST LWC folder as a kernel."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dse import names, paths
from dse.catalog.files import Files
from dse.catalog.kernels import CORE_VARIABLES, VECTORS_FILE, Kernel
from dse.catalog.knobs import Value, read_knobs, read_unit_conditions
from dse.catalog.known_answers import submission_answers
from dse.catalog.operations import read_interface
from dse.catalog.primitives import Primitive, called_primitives
from dse.catalog.reading import TomlTable, read_toml
from dse.catalog.source_tree import API_HEADER, SourceTree, code_of, read_source, read_source_tree
from dse.catalog.vectors import Vector, varied_sample, vectors_json
from dse.errors import InputError, PointFailure

ENTRY_POINTS = {"aead": ("crypto_aead_encrypt", "crypto_aead_decrypt"), "hash": ("crypto_hash",)}
# For each kind, our name of each size in api.h.
SIZES = {
    "aead": {"key_bytes": "CRYPTO_KEYBYTES", "nonce_bytes": "CRYPTO_NPUBBYTES", "tag_bytes": "CRYPTO_ABYTES"},
    "hash": {"digest_bytes": "CRYPTO_BYTES"},
}
REGISTRATION_FILES = {"aead": "lwc_crypto_aead.c", "hash": "lwc_crypto_hash.c"}
MAX_SIZE = 1 << 20
_IMPLEMENTATION_NAME = re.compile(r"ref(erence)?|opt\d*|src|c", re.IGNORECASE)
_REGISTRATION = re.compile(r"\b(?:aead|hash)_ctx\s+\w+\s*=\s*\{([^{}]*)\}")


# Gives the values of the sizes that a tree's api.h defines. The files are those that dse supplies.
SizeReader = Callable[[SourceTree, Files], dict[str, int]]


@dataclass(frozen=True, kw_only=True)
class Submission(Kernel):
    """Its `files` are those of templates/supercop/, and its known answers."""

    tree: SourceTree
    kinds: tuple[str, ...]
    primitives: tuple[Primitive, ...]  # that it calls
    renamed: dict[str, str]  # the functions that it registers in place of the usual entry points

    @property
    def texts(self) -> Iterable[str]:
        trees = [self.tree, *(primitive.tree for primitive in self.primitives)]
        return [text for tree in trees for text in tree.texts.values()]


def is_submission(folder: Path) -> bool:
    has_manifest = any((folder / name).is_file() for name in ("kernel.toml", "program.toml"))
    return (folder / API_HEADER).is_file() and not has_manifest


def short_names(folder: Path) -> tuple[str, ...]:
    """What people call the folder. The first says the most: `ref` alone says nothing."""
    if _IMPLEMENTATION_NAME.fullmatch(folder.name) or folder.parent.parent.name.startswith("crypto_"):
        return f"{folder.parent.name}-{folder.name}", folder.name
    return (folder.name,)


def submission_name(folder: Path) -> str:
    """A hash of the path keeps it apart from every other kernel, whatever else the store holds."""
    words = "-".join(re.findall(r"[a-z0-9]+", short_names(folder)[0].lower()))[:48].strip("-")
    readable = words if words[:1].isalpha() else f"c-{words}".strip("-")
    return f"{readable}-{names.digest(os.fsencode(folder))[:6]}"


def read_submission(folder: Path, read_sizes: SizeReader) -> Submission:
    templates = paths.data_folder("templates")
    files = Files.read(templates / "supercop") | Files.read(templates / "supercop/include", "include/")
    renamed = _registered_names(folder)
    entry_points = {renamed.get(name, name) for group in ENTRY_POINTS.values() for name in group}
    tree = _without_registrations(read_source_tree(folder, entry_points))
    if not tree.compiled:
        raise InputError(
            f"{folder}: has an {API_HEADER}, but no source to build; only .c, .S and .s files are"
        )
    sizes = _api_sizes(folder, tree, files, read_sizes)
    kinds = _kinds(folder, tree, sizes, renamed)
    constants: dict[str, Value] = {ours: sizes[theirs] for k in kinds for ours, theirs in SIZES[k].items()}
    constants["secret_nonce_bytes"] = sizes.get("CRYPTO_NSECBYTES", 0)
    table = _manifest(templates, kinds)
    interface = read_interface(table, constants)
    answers = submission_answers(folder, interface, constants)
    vectors = [vector for file in answers for vector in file.vectors]
    constants["fixed_expansion"] = _expansions(vectors) == {constants.get("tag_bytes")}
    name, primitives = submission_name(folder), called_primitives(folder, tree)
    code = [(part.texts, part.compiled) for part in (tree, *(primitive.tree for primitive in primitives))]
    if sample := [vector for file in answers for vector in varied_sample(file.vectors)]:
        files |= Files({VECTORS_FILE: vectors_json(sample)})
    knobs = read_knobs(table.table("knobs"), CORE_VARIABLES)
    return Submission(
        name=name,
        description=f"The {' and '.join(kinds)} sources in {folder}",
        family=name,
        files=files,
        constants=constants,
        knobs=knobs,
        unit_conditions=tuple(read_unit_conditions(table.table("units"), [*CORE_VARIABLES, *knobs])),
        interface=interface,
        fingerprint=names.digest(files.digest, code, table.data, constants),
        folder=str(folder),
        tree=tree,
        kinds=kinds,
        primitives=primitives,
        renamed=renamed,
    )


def _registered_names(folder: Path) -> dict[str, str]:
    """In NIST's benchmark, lwc_crypto_KIND.c fills a structure whose last members are the entry points."""
    renamed: dict[str, str] = {}
    for kind, functions in ENTRY_POINTS.items():
        file = folder / REGISTRATION_FILES[kind]
        if file.is_file() and (registration := _REGISTRATION.search(code_of(read_source(file)))):
            members = re.findall(r"(\w+)\s*(?:,|$)", registration[1])[-len(functions) :]
            renamed |= {usual: own for usual, own in zip(functions, members, strict=False) if own != usual}
    return renamed


def _without_registrations(tree: SourceTree) -> SourceTree:
    """They are the benchmark's, and must count in no size, unless they also hold code that is needed."""
    unneeded = {name for name in tree.spare if Path(name).name in REGISTRATION_FILES.values()}
    return replace(tree, compiled=tuple(name for name in tree.compiled if name not in unneeded))


def _api_sizes(folder: Path, tree: SourceTree, files: Files, read_sizes: SizeReader) -> dict[str, int]:
    try:
        sizes = read_sizes(tree, files)
    except PointFailure as error:
        raise InputError(
            f"{folder / API_HEADER}: cannot read the sizes from it; correct it. {error}"
        ) from None
    for name, size in sizes.items():
        if not 0 <= size <= MAX_SIZE:
            raise InputError(f"{folder / API_HEADER}: {name} is {size}; it must lie between 0 and {MAX_SIZE}")
    return sizes


def _kinds(folder: Path, tree: SourceTree, sizes: dict[str, int], renamed: dict[str, str]) -> tuple[str, ...]:
    """Many an api.h has the sizes of both kinds, so the sources decide where they can."""
    written = [kind for kind, (first, *_) in ENTRY_POINTS.items() if first in renamed or tree.defines(first)]
    sized = [kind for kind in SIZES if sizes.keys() >= set(SIZES[kind].values())]
    if kinds := [kind for kind in written if kind in sized] or ([] if written else sized[:1]):
        return tuple(kinds)
    wanted = ([name for name in SIZES[kind].values() if name not in sizes] for kind in written or SIZES)
    raise InputError(
        f"{folder / API_HEADER}: sizes are missing; define {', or '.join(map(' and '.join, wanted))}"
    )


def _manifest(templates: Path, kinds: Sequence[str]) -> TomlTable:
    table = read_toml(templates / "supercop/kernel.toml")
    for kind in reversed(kinds):
        for file in (f"kinds/{kind}.toml", f"supercop/{kind}.toml"):
            table = read_toml(templates / file).over(table)
    if len(kinds) > 1:  # room for either output; each function returns the length of its own
        table = TomlTable({"fields": {"output": {"bytes": "bytes + tag_bytes + digest_bytes"}}}, "").over(
            table
        )
    return table


def _expansions(vectors: Sequence[Vector]) -> set[int]:
    """By how much ciphertexts are longer than their messages. CRYPTO_ABYTES is only the most."""
    genuine = (vector.fields for vector in vectors if vector.op == "encrypt" and not vector.rejected)
    return {len(fields.get("output", b"")) - len(fields.get("input", b"")) for fields in genuine}
