"""Known answers."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dse.catalog.kat import is_kat, parse_kat
from dse.catalog.reading import read_text
from dse.errors import InputError

SAMPLE_SIZE = 16
# Lengths of the input and the associated data, around the usual block sizes.
EDGE_LENGTHS = ((1, 1), (16, 16), (15, 17), (17, 15), (8, 7), (7, 8), (31, 0), (32, 0), (33, 0), (64, 0))


@dataclass(frozen=True)
class Vector:
    op: str
    fields: dict[str, bytes]
    label: str  # how messages name it
    rejected: bool = False  # the operation must refuse it


def read_vectors(path: Path) -> tuple[Vector, ...]:
    return parse_vectors(read_text(path), str(path))


def parse_vectors(text: str, file: str, shown_name: str = "") -> tuple[Vector, ...]:
    """JSON, or a KAT file of the NIST lightweight competition. Labels call the file `shown_name`."""
    name = shown_name or Path(file).name
    if not text.lstrip().startswith("{") and is_kat(text):
        return tuple(
            _vector(row, f"{file}:{line}", f"the vector at {name}:{line}")
            for line, row in parse_kat(text, file)
        )
    if Path(file).suffix.lower() == ".txt" and not text.lstrip().startswith(("{", "[")):
        raise InputError(f"{file}: holds no known answers; write lines such as `Key = 00...`, or remove it")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not valid JSON ({error.msg}); correct that line") from None
    rows = _lower_keys(document).get("vectors") if isinstance(document, dict) else document
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{file}: no list of vectors; write {{"vectors": [{{"op": ..., "input": ...}}]}}')
    return tuple(
        _vector(_lower_keys(row), f"{file}: vector {index}", f"vector {index} of {name}")
        for index, row in enumerate(rows)
    )


def vectors_json(vectors: Sequence[Vector]) -> str:
    """The text of a vectors.json."""
    rows = [
        {"op": vector.op, "label": vector.label, "rejected": vector.rejected}
        | {name: data.hex() for name, data in vector.fields.items()}
        for vector in vectors
    ]
    return json.dumps({"vectors": rows})


def varied_sample(vectors: Sequence[Vector]) -> list[Vector]:
    """At most SAMPLE_SIZE, shared between the operations. The same vectors always give the same sample."""
    ops = dict.fromkeys(vector.op for vector in vectors)
    groups = [[vector for vector in vectors if vector.op == op] for op in ops]
    return [vector for group in groups for vector in _varied(group, max(1, SAMPLE_SIZE // len(ops)))]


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
        raise InputError(f"{place} is {value!r:.40}; write two hexadecimal digits for each byte") from None


def _vector(row: dict[str, object], place: str, label: str) -> Vector:
    op, rejected = row.pop("op", None), row.pop("rejected", False)
    label = str(row.pop("label", label))
    if not isinstance(op, str):
        raise InputError(f'{place} has no operation; add one, such as "op": "encrypt"')
    if not isinstance(rejected, bool):
        raise InputError(f"{place}: rejected is {rejected!r}; write true or false, without quotes")
    fields = {name: parse_hex(value, f"{place}: {name}") for name, value in row.items()}
    return Vector(op.strip().lower(), fields, label, rejected)


def _lower_keys(row: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in row.items()}
