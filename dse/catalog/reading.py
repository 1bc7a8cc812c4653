"""Reading users' files: any common encoding, and TOML whose mistakes are reported with file and line."""

import datetime
import re
import reprlib
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from dse import names
from dse.errors import InputError
from dse.inputs import MIB, read_at_most
from dse.text import decode

MAX_FILE_BYTES = 64 * MIB
MAX_TOML_BYTES = 1 * MIB
MAX_DEPTH = 32  # of tables and lists within each other
MAX_KEYS = 1000  # in one table
MAX_NUMBER_BITS = 8192  # a kernel's constant may be a modulus

T = TypeVar("T")
_REQUIRED: Any = object()
# Beside `core = "pipe5"`, TOML allows `core.m = "fast"` only with its key in quotes.
_CORE_KNOB = re.compile(r"^([ \t]*)(core\.[\w-]+)(?=[ \t]*=)", re.MULTILINE | re.IGNORECASE)
_PASTED_SPACE = re.compile("^\u00a0+|\u00a0+(?==)|(?<==)\u00a0+", re.MULTILINE)
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")
_TOO_LARGE = f"is larger than the limit of {MAX_NUMBER_BITS:,} bits; give a smaller number"
_TYPE_NAMES: dict[type, str] = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


def read_bytes(path: Path) -> bytes:
    return read_at_most(path, MAX_FILE_BYTES, "split or shorten it")


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def read_toml(path: Path) -> "TomlTable":
    return parse_toml(
        decode(read_at_most(path, MAX_TOML_BYTES, "check that it is the right file")), str(path)
    )


def parse_toml(text: str, file: str) -> "TomlTable":
    too_deep = InputError(f"{file}: nested more deeply than the limit of {MAX_DEPTH} levels; flatten it")
    if _DEEP_KEY.search(text):  # the parser's time and memory grow with the square of a key's length
        raise too_deep
    try:
        data = tomllib.loads(_CORE_KNOB.sub(r'\1"\2"', _PASTED_SPACE.sub(" ", text)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: not valid TOML: {error}; correct that line") from None
    except RecursionError:
        raise too_deep from None
    except ValueError:  # Python refuses to convert thousands of digits
        raise InputError(f"{file}: a number there {_TOO_LARGE}") from None
    table = TomlTable(data, file, text)
    for depth, key, value in _nested_values(data):
        if depth > MAX_DEPTH:
            raise too_deep
        if problem := _value_problem(value):
            raise table.error(key, f"{key or 'the file'} {problem}")
    return table


def _nested_values(data: dict[str, Any]) -> Iterator[tuple[int, str, object]]:
    """Every value with its depth, and the key that it stands under."""
    waiting: list[tuple[int, str, object]] = [(0, "", data)]
    while waiting:
        depth, key, value = waiting.pop()
        yield depth, key, value
        if isinstance(value, dict):
            waiting += [(depth + 1, name, item) for name, item in value.items()]
        elif isinstance(value, list):
            waiting += [(depth + 1, key, item) for item in value]


def _value_problem(value: object) -> str | None:
    if isinstance(value, int) and value.bit_length() > MAX_NUMBER_BITS:
        return _TOO_LARGE
    if isinstance(value, dict) and len(value) > MAX_KEYS:
        return f"has more than the limit of {MAX_KEYS:,} keys; keep fewer"
    if isinstance(value, datetime.date | datetime.time):
        return "is a date or a time; put it in quotes"
    return None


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

    def bounded(self, key: str, least: int, most: int, default: int = _REQUIRED) -> int:
        value = self.get(key, int, default)
        if not least <= value <= most:
            raise self.error(key, f"{key} must lie between {least} and {most}")
        return value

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
            if abs(value) > sys.float_info.max:
                raise self.error(key, f"{key} is too large; give a smaller number")
            value = float(value)
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            raise self.error(key, f"{key} = {reprlib.repr(value)} must be {_TYPE_NAMES[kind]}")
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
