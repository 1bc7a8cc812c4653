"""Reading users' files: any common encoding, and TOML whose mistakes are reported with file and line."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from dse import names
from dse.errors import InputError
from dse.text import decode

MAX_FILE_BYTES = 64 << 20

T = TypeVar("T")
_REQUIRED: Any = object()
# Beside `core = "pipe5"`, TOML allows `core.m = "fast"` only with its key in quotes.
_CORE_KNOB = re.compile(r"^([ \t]*)(core\.[\w-]+)(?=[ \t]*=)", re.MULTILINE | re.IGNORECASE)
_PASTED_SPACE = re.compile("^\u00a0+|\u00a0+(?==)|(?<==)\u00a0+", re.MULTILINE)
_TYPE_NAMES: dict[type, str] = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}); check the path") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB; split or shorten it")
    return data


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def read_toml(path: Path) -> "TomlTable":
    return parse_toml(read_text(path), str(path))


def parse_toml(text: str, file: str) -> "TomlTable":
    try:
        plain = _CORE_KNOB.sub(r'\1"\2"', _PASTED_SPACE.sub(" ", text))
        return TomlTable(tomllib.loads(plain), file, text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}; correct that line") from None


class TomlTable:
    """A TOML table that checks types, and notes the keys asked for so that `close` can refuse the rest."""

    def __init__(self, data: dict[str, Any], file: str, text: str = "", start: int = 0) -> None:
        self.data = data
        self.file = file
        self._text = text
        self._start = start
        self._known: list[str] = []

    def __iter__(self) -> Iterator[str]:
        return iter(self.data)

    def __contains__(self, key: str) -> bool:
        return names.find(key, self.data) is not None

    def place(self, key: str = "") -> str:
        """`file:line` of a key, or of the table itself."""
        offset = self._offset(names.find(key, self.data) or key, self._start) if key else self._start
        if not self._text or (offset == 0 and not key):
            return self.file
        return f"{self.file}:{self._text.count(chr(10), 0, offset) + 1}"

    def error(self, key: str, message: str) -> InputError:
        return InputError(f"{self.place(key)}: {message}")

    def get(self, key: str, kind: type[T], default: T = _REQUIRED) -> T:
        self._known.append(key)
        spellings = [found for found in self.data if names.canonical(found) == names.canonical(key)]
        if len(spellings) > 1:
            raise self.error(spellings[1], f"{key} is given twice; keep one")
        if not spellings:
            if default is _REQUIRED:
                raise self.error("", f"the key {key!r} is missing; add it")
            return default
        return self._checked(key, self.data[spellings[0]], kind)

    def optional(self, key: str, kind: type[T]) -> T | None:
        value = self.get(key, object, None)
        return None if value is None else self._checked(key, value, kind)

    def items(self, key: str, kind: type[T], default: list[T] | None = None) -> list[T]:
        """A list, for which a single value may stand."""
        value = self.get(key, object, default or [])
        return [self._checked(key, item, kind) for item in (value if isinstance(value, list) else [value])]

    def table(self, key: str) -> "TomlTable":
        return TomlTable(self.get(key, dict, {}), self.file, self._text, self._offset(key, self._start))

    def tables(self, key: str) -> list["TomlTable"]:
        """An array of tables."""
        tables, offset = [], self._start
        for data in self.items(key, dict):
            offset = self._offset(next(iter(data), key), offset + 1)
            tables.append(TomlTable(data, self.file, self._text, offset))
        return tables

    def flattened(self) -> "TomlTable":
        """`core.xlen = 64` is a nested table to TOML, and one dotted key to its writer."""
        flat: dict[str, Any] = {}
        for key, value in self.data.items():
            inner = TomlTable(value, self.file).flattened().data if isinstance(value, dict) else None
            flat |= {key: value} if inner is None else {f"{key}.{name}": item for name, item in inner.items()}
        return TomlTable(flat, self.file, self._text, self._start)

    def over(self, base: "TomlTable") -> "TomlTable":
        """This table laid over `base`: tables merge key by key, and `rules` add up."""
        return TomlTable(_merge(base.data, self.data), self.file, self._text)

    def close(self) -> None:
        for key in self.data:
            if names.find(key, self._known) is None:
                raise names.unknown(key, self._known, "key", self.place(key))

    def _checked(self, key: str, value: Any, kind: type[T]) -> T:
        if kind is float and type(value) is int:
            value = float(value)
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            raise self.error(key, f"{key} = {value!r} must be {_TYPE_NAMES[kind]}")
        return value

    def _offset(self, key: str, start: int) -> int:
        pattern = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*[=\].]""", re.IGNORECASE)
        match = pattern.search(self._text, start)
        return match.start() if match else start


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            value = _merge(base[key], value)
        elif key == "rules" and isinstance(value, list):
            value = [*base.get(key, []), *value]
        merged[key] = value
    return merged
