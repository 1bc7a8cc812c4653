"""Known answers, and their form in JSON."""

import json
import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dse.catalog.reading import read_text
from dse.errors import InputError

MAX_VECTORS = 100_000
VALUES_PER_VECTOR = 16  # on average, in a file of that many
SAMPLE_SIZE = 16
# Lengths of the input and the associated data, around the usual block sizes.
EDGE_LENGTHS = ((1, 1), (16, 16), (15, 17), (17, 15), (8, 7), (7, 8), (31, 0), (32, 0), (33, 0), (64, 0))


@dataclass(frozen=True)
class Vector:
    op: str
    fields: dict[str, bytes]
    label: str  # how messages name it
    rejected: bool = False  # the operation must refuse it
    # What is wrong with each value that is not hexadecimal. It matters only if the kernel has such a field.
    unreadable: dict[str, str] = field(default_factory=dict)


def read_vectors(path: Path) -> tuple[Vector, ...]:
    return parse_vectors(read_text(path), str(path))


def parse_vectors(text: str, file: str, shown_name: str = "") -> tuple[Vector, ...]:
    """The vectors of a JSON text. Their labels call the file `shown_name`."""
    name, document = shown_name or Path(file).name, _parse_json(text, file)
    rows = document.get("vectors") if isinstance(document, dict) else document
    if not rows or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        example = '{"vectors": [{"op": ..., "input": ...}]}'
        raise InputError(f"{file}: no list of vectors; write {example}, or remove the file")
    if len(rows) > MAX_VECTORS:
        raise too_many_vectors(file)
    return tuple(
        _vector(row, f"{file}: vector {index}", f"vector {index} of {name}") for index, row in enumerate(rows)
    )


def too_many_vectors(file: str) -> InputError:
    return InputError(f"{file}: holds more than the limit of {MAX_VECTORS:,} vectors; keep fewer")


def vectors_json(vectors: Sequence[Vector]) -> str:
    """The text of a vectors.json."""
    rows = [
        {"op": vector.op, "label": vector.label, "rejected": vector.rejected}
        | {name: data.hex() for name, data in vector.fields.items()}
        for vector in vectors
    ]
    return json.dumps({"vectors": rows})


def varied_sample(vectors: Sequence[Vector]) -> list[Vector]:
    """At most SAMPLE_SIZE, shared between the operations and their forgeries, and always the same."""
    groups: dict[tuple[str, bool], list[Vector]] = {}
    for vector in vectors:
        groups.setdefault((vector.op, vector.rejected), []).append(vector)
    share = max(1, SAMPLE_SIZE // max(1, len(groups)))
    return [vector for group in groups.values() for vector in _varied(group, share)]


def _varied(vectors: Sequence[Vector], count: int) -> list[Vector]:
    """First the lengths at which padding goes wrong. Then, one by one, the vector least like the others."""
    shapes = [(len(vector.fields.get("input", b"")), len(vector.fields.get("ad", b""))) for vector in vectors]
    longest, longest_ad = map(max, zip(*shapes, strict=True))
    edges = [(0, 0), (longest, longest_ad), (0, longest_ad), (longest, 0), *EDGE_LENGTHS]
    chosen = list(dict.fromkeys(shapes.index(edge) for edge in edges if edge in shapes))[:count] or [0]
    distances = dict.fromkeys(range(len(vectors)), float("inf"))
    for position in range(min(count, len(vectors))):
        if position == len(chosen):
            chosen.append(max(distances, key=distances.__getitem__))
        del distances[chosen[position]]
        length, ad_length = shapes[chosen[position]]
        for index, nearest in distances.items():
            distance = abs(shapes[index][0] - length) + abs(shapes[index][1] - ad_length)
            distances[index] = min(nearest, distance)
    return [vectors[index] for index in sorted(chosen)]


def parse_hex(value: object, place: str) -> bytes:
    digits = re.sub(r"0x|[\s:]", "", value, flags=re.IGNORECASE) if isinstance(value, str) else "?"
    try:
        return bytes.fromhex(digits)
    except ValueError:
        raise InputError(
            f"{place} is {reprlib.repr(value)}; write two hexadecimal digits for each byte"
        ) from None


def _parse_json(text: str, file: str) -> object:
    """The document, with its keys in small letters."""

    def as_dict(pairs: list[tuple[str, object]]) -> dict[str, object]:
        values: dict[str, object] = {}
        for key, value in pairs:
            if values.setdefault(key.strip().lower(), value) != value:
                raise InputError(f"{file}: {key!r:.40} has two values in one object; keep one")
        return values

    if sum(map(text.count, "[{,")) > MAX_VECTORS * VALUES_PER_VECTOR:  # before they all take up memory
        raise too_many_vectors(file)
    try:
        return json.loads(text, object_pairs_hook=as_dict, parse_int=float)  # int() refuses huge numbers
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not valid JSON ({error.msg}); correct that line") from None
    except RecursionError:
        raise InputError(f"{file}: nested too deeply; write a flat list of vectors") from None


def _vector(row: dict[str, object], place: str, label: str) -> Vector:
    op, rejected, own_label = row.pop("op", None), row.pop("rejected", False), row.pop("label", None)
    if not isinstance(op, str):
        raise InputError(f'{place} has no operation; add one, such as "op": "encrypt"')
    if not isinstance(rejected, bool):
        raise InputError(
            f"{place}: rejected is {reprlib.repr(rejected)}; write true or false, without quotes"
        )
    fields, unreadable = {}, {}
    for name, value in row.items():
        try:
            fields[name] = parse_hex(value, f"{place}: {name}")
        except InputError as error:
            unreadable[name] = str(error)
    if isinstance(own_label, str | float):
        label = own_label if isinstance(own_label, str) else f"{own_label:.15g}"
    return Vector(op.strip().lower(), fields, label, rejected, unreadable)
