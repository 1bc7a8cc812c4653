"""The other primitives of a SUPERCOP tree that a submission calls, such as crypto_hashblocks/sha256."""

import re
from dataclasses import dataclass
from pathlib import Path

from dse.catalog.source_tree import API_HEADER, SourceTree, read_source_tree
from dse.errors import InputError

_IN, _OUT, _LENGTH = "const unsigned char *", "unsigned char *", "unsigned long long"
_TAG: dict[str, tuple[str, ...]] = {"": (_OUT, _IN, _LENGTH, _IN), "_verify": (_IN, _IN, _LENGTH, _IN)}
# The parameters of each function of an operation, by what its name adds to the operation's.
FUNCTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "crypto_auth": _TAG,
    "crypto_core": {"": (_OUT, _IN, _IN, _IN)},
    "crypto_hash": {"": (_OUT, _IN, _LENGTH)},
    "crypto_hashblocks": {"": (_OUT, _IN, _LENGTH)},
    "crypto_onetimeauth": _TAG,
    "crypto_stream": {"": (_OUT, _LENGTH, _IN, _IN), "_xor": (_OUT, _IN, _LENGTH, _IN, _IN)},
    "crypto_verify": {"": (_IN, _IN)},
    "crypto_xof": {"": (_OUT, "long long", _IN, "long long")},
}
SUPPLIED_VERIFY_LENGTHS = (8, 16, 32)

_HEADER = re.compile(rf"({'|'.join(FUNCTIONS)})_([a-z0-9]+)\.h")
_SIZE = re.compile(r"^\s*#\s*define\s+CRYPTO_(\w+BYTES|BYTES)\s+(.*?)\s*(?:/[/*].*)?$", re.MULTILINE)
_OTHER_LIBRARY = re.compile(r"(?!sys/|machine/)\w[\w.-]*/")  # the start of a header such as openssl/evp.h
_ONLY_FOR_SOME_MACHINES = "architectures"  # SUPERCOP's file that lists them


@dataclass(frozen=True)
class Primitive:
    operation: str  # such as crypto_hashblocks
    name: str  # such as crypto_hashblocks_sha256
    tree: SourceTree

    @property
    def sizes(self) -> dict[str, str]:
        """The sizes in its api.h as C expressions, by their names without `CRYPTO_`."""
        api = self.tree.texts[str(Path(self.tree.include_folders[0], API_HEADER))]
        found = _SIZE.findall(api)
        return {size: value.replace("CRYPTO_", f"{self.name}_") for size, value in found}


def called_primitives(folder: Path, tree: SourceTree) -> tuple[Primitive, ...]:
    """Those whose headers the tree includes and lacks, and those that they call in turn.

    `folder` lies at OPERATION/PRIMITIVE/IMPLEMENTATION of the SUPERCOP tree, or one level deeper.
    """
    top = next((up.parent for up in folder.parents[1:3] if up.name.startswith("crypto_")), None)
    found: dict[str, Primitive] = {}
    waiting = [tree]
    while top and waiting:
        for operation, primitive in _wanted(waiting.pop().missing):
            name, home = f"{operation}_{primitive}", top / operation / primitive
            if name not in found and home.is_dir() and home not in folder.parents:
                entry_points = {operation + suffix for suffix in FUNCTIONS[operation]}
                found[name] = Primitive(operation, name, _implementation(home, folder.name, entry_points))
                waiting.append(found[name].tree)
    return tuple(found.values())


def _wanted(headers: tuple[str, ...]) -> list[tuple[str, str]]:
    supplied = [f"crypto_verify_{length}.h" for length in SUPPLIED_VERIFY_LENGTHS]
    matches = (_HEADER.fullmatch(header) for header in headers if header not in supplied)
    return [(match[1], match[2]) for match in matches if match]


def _implementation(home: Path, preferred: str, entry_points: set[str]) -> SourceTree:
    """A portable one that needs no other library: one named like the caller's, or `ref`, or the first."""
    folders = sorted(header.parent for header in home.glob(f"*/{API_HEADER}"))
    for folder in sorted(folders, key=lambda folder: (folder.name != preferred, folder.name != "ref")):
        if not (folder / _ONLY_FOR_SOME_MACHINES).exists():
            tree = read_source_tree(folder, entry_points)
            if tree.compiled and not any(map(_OTHER_LIBRARY.match, tree.missing)):
                return tree
    raise InputError(f"{home}: holds no implementation in portable C; copy one there, into a folder `ref`")
