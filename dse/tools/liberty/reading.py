"""Reads a library from its files. Each may be gzipped, may include others, and has units of its own."""

import gzip
import io
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dse import names
from dse.errors import InputError
from dse.inputs import MIB, read_at_most
from dse.text import decode
from dse.tools.cache import cached
from dse.tools.liberty.cells import usable_cell
from dse.tools.liberty.model import Cell, Liberty, LibTable, lacking
from dse.tools.liberty.syntax import LibGroup, included_names, parse
from dse.tools.liberty.tables import Malformed, Tables, number, numbers

READER_VERSION = 2  # raise it when the same file would give other cells
MAX_LIBRARY_BYTES = 256 * MIB  # of each file, unpacked


@dataclass(frozen=True)
class _Part:
    """What one `library` group adds to the whole."""

    cells: list[Cell]
    voltage: float | None
    wire_load: LibTable | None


def read_library(paths: Sequence[Path]) -> Liberty:
    """The order of the files does not matter, and one that is given twice counts once."""
    found = sorted(((*_read_file(path), path) for path in paths), key=lambda each: each[0])
    files = {digest: (path, parts) for digest, parts, path in found}
    parts = [(path, part) for path, own in files.values() for part in own if part.cells]
    _refuse_mixed_corners(parts)
    cells = sorted(
        (cell for _, part in parts for cell in part.cells), key=lambda cell: (cell.area, cell.name)
    )
    if missing := lacking(cells):
        raise InputError(
            f"{', '.join(map(str, paths))}: has no usable {' and no '.join(missing)}; such a cell needs an "
            "`area` above 0, a `function` and no `dont_use`. Repeat --liberty for a library in several files"
        )
    first, *others = sorted(path.name.removesuffix(".gz").removesuffix(".lib") for path, _ in files.values())
    return Liberty(
        name=f"{first}+{len(others)}" if others else first,
        digest=names.digest(*files) if others else next(iter(files)),
        cells=tuple(cells),
        voltage=next((part.voltage for _, part in parts if part.voltage), None),
        wire_load=next((part.wire_load for _, part in parts if part.wire_load), None),
    )


def _refuse_mixed_corners(parts: Sequence[tuple[Path, _Part]]) -> None:
    remedy = "give the files of one corner only"
    homes: dict[str, Path] = {}
    for path, part in parts:
        if twice := next((cell.name for cell in part.cells if cell.name in homes), None):
            raise InputError(f"{path}: the cell {twice} is also in {homes[twice]}; {remedy}")
        homes |= {cell.name: path for cell in part.cells}
    voltages = [(part.voltage, path) for path, part in parts if part.voltage]
    for voltage, path in voltages[1:]:
        if not math.isclose(voltage, voltages[0][0]):
            other, other_path = voltages[0]
            raise InputError(f"{path}: is for {voltage:g} V, and {other_path} for {other:g} V; {remedy}")


def _read_file(path: Path) -> tuple[str, list[_Part]]:
    """A hash of the file and of all that it includes, and its contents."""
    texts = dict(_with_includes(path, set()))
    digest = names.digest(*(text.encode() for text in texts.values()))

    def build(folder: Path) -> list[str]:
        libraries = parse(path, lambda each: texts.pop(each, None) or _text(each)).members("library")
        if not any(library.members("cell") for library in libraries):
            raise InputError(f"{path}: holds no cells; give a standard-cell library in Liberty format (.lib)")
        (folder / "parts").write_bytes(msgspec.msgpack.encode([_part(each, path) for each in libraries]))
        return ["parts"]

    entry = cached("liberty", [digest, READER_VERSION], build)
    return digest, msgspec.msgpack.decode((entry / "parts").read_bytes(), type=list[_Part])


def _with_includes(path: Path, seen: set[Path]) -> Iterator[tuple[Path, str]]:
    seen.add(path.resolve())
    text = _text(path)
    yield path, text
    for included in (path.parent / name for name in included_names(text)):
        if included.is_file() and included.resolve() not in seen:
            yield from _with_includes(included, seen)


def _text(path: Path) -> str:
    remedy = "give the library's NLDM view, which is far smaller than its CCS view"
    data = read_at_most(path, MAX_LIBRARY_BYTES, remedy)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_LIBRARY_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: cannot read it ({error}); check that the file is whole") from None
    if len(data) > MAX_LIBRARY_BYTES:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_LIBRARY_BYTES // MIB} MiB; {remedy}"
        )
    return decode(data)


def _part(library: LibGroup, path: Path) -> _Part:
    place = f"the library {library.name}"
    try:
        tables = Tables(library)
        voltage, wire_load = _voltage(library) * tables.volts or None, _wire_load(library, tables)
        cells = {}
        for group in library.members("cell"):
            place = f"the cell {group.name}"
            if cell := usable_cell(group, library, tables):
                cells[cell.name] = cell
    except Malformed as error:
        raise InputError(f"{path}: in {place}, {error}; correct the file, or fetch it again") from None
    return _Part(list(cells.values()), voltage, wire_load)


def _default(library: LibGroup, kind: str) -> LibGroup | None:
    return next((each for each in library.members(kind) if each.name == library.get(f"default_{kind}")), None)


def _voltage(library: LibGroup) -> float:
    conditions = _default(library, "operating_conditions")
    return (conditions and number(conditions, "voltage")) or number(library, "nom_voltage")


def _wire_load(library: LibGroup, tables: Tables) -> LibTable | None:
    """A model lists lengths for some fan-outs, and a slope for those beyond."""
    model = _default(library, "wire_load")
    if model is None:
        return None
    rows = [row for row in map(numbers, model.all("fanout_length")) if len(row) > 1]
    lengths = {0.0: 0.0} | {row[0]: row[1] for row in rows}
    lengths[max(lengths) + 1] = lengths[max(lengths)] + number(model, "slope")
    per_length, fanouts = number(model, "capacitance") * tables.pf, tuple(sorted(lengths))
    return LibTable(fanouts, (0.0,), tuple((lengths[fanout] * per_length,) for fanout in fanouts))
