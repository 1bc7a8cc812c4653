"""Reads known answers that are written as lines of `Name = value`.

That is the form of the NIST lightweight competition's KAT files, and of the `.rsp` files of NIST's
Cryptographic Algorithm Validation Program (CAVP).
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from dse.catalog.vectors import MAX_VECTORS, parse_hex, too_many_vectors
from dse.errors import InputError

# For each of our fields, the names that files use. The first is the one that messages use.
SPELLINGS = {
    "key": ("key",),
    "nonce": ("nonce", "iv"),
    "ad": ("ad", "aad", "adata"),
    "input": ("pt", "plaintext", "payload", "msg"),
    "output": ("ct", "ciphertext", "md", "output", "mac"),
}
DIGESTS = ("md", "output", "mac")
TRIPLE_KEY = ("key1", "key2", "key3")  # TDEA's. Its files write `KEYs` where all three are the same.
# These lines give a field's length, in units of so many bits. CAVP writes an empty field as `00`.
LENGTHS = {"len": ("input", 1), "outputlen": ("output", 1), "plen": ("input", 8), "alen": ("ad", 8)}

_FIELD_OF = {spelling: field for field, spellings in SPELLINGS.items() for spelling in spellings}
_KNOWN = {*_FIELD_OF, *TRIPLE_KEY, *LENGTHS, "keys", "tag", "tlen", "count", "result"}
_OF_ONE_VECTOR = {"count", "len", "tag", *SPELLINGS["input"], *SPELLINGS["output"]}
_ENTRY = re.compile(r"\s*(\w+)\s*=(.*)")
_HEX_ENTRY = re.compile(
    r"^[^\S\n]*+(\w++)[^\S\n]*+=[^\S\n]*+(?:0x)?[\da-f :]*+\s*?$", re.MULTILINE | re.IGNORECASE
)
_MONTE_CARLO = re.compile(r"\s*#.*\b(monte|mct)\b", re.IGNORECASE)  # only its heading tells such a file


@dataclass(frozen=True)
class KatEntry:
    line: int
    op: str
    fields: dict[str, bytes]  # a tag follows its ciphertext in `output`
    rejected: bool
    tag_bytes: int | None  # if the file says so
    in_whole_bytes: bool  # CAVP also has messages of any number of bits, which no kernel can be given


def is_kat(text: str) -> bool:
    """Whether the text has lines with hexadecimal inputs and outputs."""
    names = {entry[1].lower() for entry in _HEX_ENTRY.finditer(text)}
    has_output = not names.isdisjoint((*SPELLINGS["output"], "tag"))
    return has_output and not names.isdisjoint((*SPELLINGS["input"], "key", "seed"))


def parse_kat(text: str, file: str) -> list[KatEntry]:
    entries: list[KatEntry] = []
    first_names: list[str] = []
    for line, values in _vectors(text, file):
        if len(entries) == MAX_VECTORS:
            raise too_many_vectors(file)
        first_names = first_names or [name for name in values if name in _FIELD_OF]
        entries.append(_entry(values, first_names, line, f"{file}:{line}"))
    return entries


def _vectors(text: str, file: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each vector's first line, and its values together with those that its section gives to all."""
    shared: dict[str, str] = {}
    for line, values in _paragraphs(text, file):
        if values.keys().isdisjoint(_OF_ONE_VECTOR):
            shared |= values
        else:
            yield line, shared | values


def _paragraphs(text: str, file: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A paragraph ends at a section's heading, a count or a repeated name. Blank lines may be missing."""
    start, values = 0, dict[str, str]()
    for number, line in enumerate(io.StringIO(text), 1):
        if _MONTE_CARLO.match(line):
            raise InputError(
                f"{file}:{number}: this is a Monte Carlo test, whose answers each take many chained calls; "
                "use the known-answer and message tests of the same set, and remove this file"
            )
        stripped = line.strip()
        if stripped.startswith("["):
            yield start, values
            yield number, dict(filter(None, map(_named_value, stripped.strip("[]").split(","))))
            values = {}
        elif found := _named_value("result = fail" if stripped.upper() == "FAIL" else stripped):
            name, value = found
            if name in values or name == "count":
                yield start, values
                values = {}
            start = start if values else number
            values[name] = value
    yield start, values


def _named_value(text: str) -> tuple[str, str] | None:
    entry = _ENTRY.match(text)
    return (entry[1].lower(), entry[2].strip()) if entry and entry[1].lower() in _KNOWN else None


def _entry(values: dict[str, str], first_names: list[str], line: int, place: str) -> KatEntry:
    """`first_names` are those of the file's first vector. Every other one must have those fields too."""

    def data(name: str) -> bytes:
        return parse_hex(values[name], f"{place}: {_FIELD_OF.get(name, name)}")

    def count(name: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", values[name]):
            raise InputError(f"{place}: {name.capitalize()} is {values[name]!r:.40}; write a whole number")
        return int(values[name])

    fields = {_FIELD_OF[name]: data(name) for name in values if name in _FIELD_OF}
    if key_parts := ["keys"] * 3 if "keys" in values else [name for name in TRIPLE_KEY if name in values]:
        fields["key"] = b"".join(map(data, key_parts))
    tag_bytes = count("tlen") if "tlen" in values else None
    if "tag" in values:
        fields["output"], tag_bytes = fields.get("output", b"") + data("tag"), len(data("tag"))
    rejected = values.get("result", "").lower().startswith("f")
    is_hash = "msg" in values or not values.keys().isdisjoint(DIGESTS)

    needed = [*first_names, *(("msg", "md") if is_hash else ("key", "pt", "ct"))]
    present = {*fields, "input"} if rejected else set(fields)
    if missing := {
        _FIELD_OF[name]: name.upper() for name in reversed(needed) if _FIELD_OF[name] not in present
    }:
        names = [missing[field] for field in SPELLINGS if field in missing]
        raise InputError(f"{place}: this vector has no {', '.join(names)}; complete or remove it")

    in_whole_bytes = True
    for name, (field, unit) in LENGTHS.items():
        if name in values and field in fields:
            bits = count(name) * unit
            if bits and (bits + 7) // 8 != len(fields[field]):
                raise InputError(
                    f"{place}: {name.capitalize()} says {bits} bits, but the {field} has "
                    f"{len(fields[field])} bytes; correct one of them"
                )
            fields[field] = fields[field] if bits else b""
            in_whole_bytes &= bits % 8 == 0
    return KatEntry(line, "hash" if is_hash else "encrypt", fields, rejected, tag_bytes, in_whole_bytes)
