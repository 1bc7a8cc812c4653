"""Known answers."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from dse.catalog.reading import read_text
from dse.errors import InputError


@dataclass(frozen=True)
class Vector:
    op: str
    fields: dict[str, bytes]
    label: str  # how messages name it
    rejected: bool = False  # the operation must refuse it


def read_vectors(path: Path) -> tuple[Vector, ...]:
    return parse_vectors(read_text(path), str(path))


def parse_vectors(text: str, file: str) -> tuple[Vector, ...]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not valid JSON ({error.msg}); correct that line") from None
    rows = _lower_keys(document).get("vectors") if isinstance(document, dict) else document
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{file}: no list of vectors; write {{"vectors": [{{"op": ..., "input": ...}}]}}')
    return tuple(
        _vector(_lower_keys(row), f"{file}: vector {index}", f"vector {index} of {Path(file).name}")
        for index, row in enumerate(rows)
    )


def parse_hex(value: object, place: str) -> bytes:
    digits = re.sub(r"0x|[\s:]", "", value, flags=re.IGNORECASE) if isinstance(value, str) else "?"
    try:
        return bytes.fromhex(digits)
    except ValueError:
        raise InputError(f"{place} is {value!r:.40}; write two hexadecimal digits for each byte") from None


def _vector(row: dict[str, object], place: str, label: str) -> Vector:
    op, rejected = row.pop("op", None), row.pop("rejected", False)
    if not isinstance(op, str):
        raise InputError(f'{place} has no operation; add one, such as "op": "encrypt"')
    fields = {name: parse_hex(value, f"{place}: {name}") for name, value in row.items()}
    return Vector(op.strip().lower(), fields, label, bool(rejected))


def _lower_keys(row: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in row.items()}
