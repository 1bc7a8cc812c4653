"""Known answers in the NIST lightweight competition's `LWC_AEAD_KAT_*.txt` and `LWC_HASH_KAT_*.txt`."""

import re
from collections.abc import Iterator

from dse.errors import InputError

# For each operation, the file's names of our fields.
FIELDS = {
    "encrypt": {"key": "key", "nonce": "nonce", "pt": "input", "ad": "ad", "ct": "output"},
    "hash": {"msg": "input", "md": "output"},
}
_KNOWN = {"count", *(name for fields in FIELDS.values() for name in fields)}
_ENTRY = re.compile(r"^[^\S\n]*(\w+)[^\S\n]*=(.*)$", re.MULTILINE)


def is_kat(text: str) -> bool:
    return any(entry[1].lower() in _KNOWN for entry in _ENTRY.finditer(text))


def parse_kat(text: str, file: str) -> Iterator[tuple[int, dict[str, object]]]:
    """Each vector's line number, and the vector as a row of vectors.json."""
    for line, entries in _groups(text):
        op = "hash" if entries.keys() & FIELDS["hash"].keys() else "encrypt"
        if missing := [name.upper() for name in FIELDS[op] if name not in entries]:
            raise InputError(f"{file}:{line}: this vector has no {', '.join(missing)}; complete or remove it")
        yield line, {"op": op, **{field: entries[name] for name, field in FIELDS[op].items()}}


def _groups(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A vector ends where one of its names comes again: blank lines and counts are not always there."""
    start, entries = 0, dict[str, str]()
    for number, line in enumerate(text.split("\n"), 1):
        entry = _ENTRY.match(line)
        if entry is None or (name := entry[1].lower()) not in _KNOWN:
            continue
        if entries and (name in entries or name == "count"):
            yield start, entries
            entries = {}
        if not entries:
            start = number
        entries[name] = entry[2]
    if entries:
        yield start, entries
